"""Twenty projects and 200 simultaneous workers on Postgres and Redis.

python -m benchmarks.service_load

The workers run on the same machine, so they use http.client, which has the least overhead.
"""

import argparse
import html
import json
import random
import re
import statistics
import threading
import time
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

from sqlalchemy import func, select

from perc.examples import generate
from service.models import Project
from tests.support.deployment import run_composed
from tests.support.external_workers import create_context
from tests.support.invariants import assert_final_invariants
from tests.support.servers import Postgres, Redis, wait_until

PROJECT_COUNT, WORKERS_PER_PROJECT, PAIRS_PER_HIT = 20, 10, 10


class HttpSession:
    def __init__(self, **headers):
        self.connections, self.headers = {}, headers

    def send_request(self, method, url, form=None, **headers):
        address = urlsplit(url)
        if address.netloc not in self.connections:
            self.connections[address.netloc] = HTTPConnection(address.netloc, timeout=120)
        connection = self.connections[address.netloc]
        headers |= self.headers | ({"Content-Type": "application/x-www-form-urlencoded"} if form else {})
        connection.request(method, f"{address.path}?{address.query}", form and urlencode(form), headers)
        response = connection.getresponse()
        body = response.read().decode()
        assert response.status < 400, f"{response.status} from {address.path}"
        return response, body


def run_worker(marketplace_url, link, hit_type, get_verdict, seconds_per_hit, stop_event):
    http_session = HttpSession()
    http_session.headers["Cookie"] = (
        http_session.send_request("GET", link)[0].getheader("Set-Cookie").partition(";")[0]
    )
    stop_event.wait(random.uniform(0, seconds_per_hit))
    while not stop_event.is_set():
        response, page = http_session.send_request(
            "POST", f"{marketplace_url}/tasks/{hit_type}/accept", Prefer="return=representation"
        )
        assignment = response.getheader("Content-Location")
        if "/assignments/" not in assignment:
            stop_event.wait(3)  # as the waiting page does
            continue
        frame = re.search(r'<iframe[^>]*\ssrc="([^"]+)"', page)
        task = json.loads(
            http_session.send_request("GET", html.unescape(frame[1]), Accept="application/json")[1]
        )
        time.sleep(seconds_per_hit * random.uniform(0.5, 1.5))
        verdicts = {pair["field"]: get_verdict(pair) for pair in task["pairs"]}
        if verdicts:
            http_session.send_request("POST", task["submit_url"], task["submit_fields"] | verdicts)
        else:
            http_session.send_request("POST", f"{marketplace_url}{assignment}/return")


def build_oracle(example):
    """Return a function that judges a displayed pair from `example`'s truth, with a 5% error rate."""
    entity = {tuple(row.values())[1:]: example.truth[row["id"]] for row in example.records}

    def get_verdict(pair):
        same = entity[tuple(pair["left"])] == entity[tuple(pair["right"])]
        return "same" if same != (random.random() < 0.05) else "different"

    return get_verdict


def measure_throughput(stack, args):
    context, stop_event, threads = create_context(stack), threading.Event(), []
    options = {
        "crowd": "team",
        "strategy": args.strategy,
        "reward": "0.10",
        "budget": "1000.00",
        "pairs_per_hit": PAIRS_PER_HIT,
    }
    examples = [generate(args.records, seed) for seed in range(PROJECT_COUNT)]
    projects = [stack.api.create_project(example.records, **options) for example in examples]
    for project, get_verdict in zip(projects, map(build_oracle, examples), strict=True):
        links = [project.post("workers", name=f"Worker {n}")["link"] for n in range(WORKERS_PER_PROJECT)]
        project.post("start")
        wait_until(lambda: project.get()["open_hits"], 300)  # noqa: B023
        hit_type = context.get_project(project.id).crowd_state["hit_type"]
        for link in links:
            arguments = stack.marketplace_url, link, hit_type, get_verdict, args.think, stop_event
            threads.append(threading.Thread(target=run_worker, args=arguments))

    def count_hits_and_answers():
        with context.read() as session:
            return session.execute(select(func.sum(Project.spent) / 10, func.sum(Project.answer_count))).one()

    for thread in threads:
        thread.start()
    time.sleep(args.warm_up)
    owner, latencies = HttpSession(Authorization=f"Bearer {stack.api.token}"), []
    start_time, before = time.perf_counter(), count_hits_and_answers()
    while (request_time := time.perf_counter()) < start_time + args.seconds:
        owner.send_request("GET", f"{stack.url}/api/v1{random.choice(projects).path}")
        latencies.append(1000 * (time.perf_counter() - request_time))
        time.sleep(0.2)
    hits, answers = (
        float(after - start) for start, after in zip(before, count_hits_and_answers(), strict=True)
    )
    seconds, worker_count = time.perf_counter() - start_time, sum(thread.is_alive() for thread in threads)
    print(
        f"{worker_count} workers: {hits / seconds:.1f} HITs paid and {answers / seconds:.0f} answers a second"
    )
    median, p95 = statistics.median(latencies), statistics.quantiles(latencies, n=20)[-1]
    print(f"status: median {median:.0f} ms, 95th percentile {p95:.0f} ms", flush=True)
    stop_event.set()
    for thread in threads:
        thread.join()
    for project in projects:
        project.post("stop")
    for project in projects:
        project.wait_for_state("finished", 900)
    answers = sum(assert_final_invariants(context, project.id) for project in projects)
    print(f"the four invariants hold for {answers:,} answers")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--records", type=int, default=2000, help="in each project")
    parser.add_argument("--think", type=float, default=7, help="seconds that a worker spends on a HIT")
    parser.add_argument("--warm-up", type=float, default=30)
    parser.add_argument("--seconds", type=float, default=40)
    args = parser.parse_args()
    with (
        TemporaryDirectory() as directory,
        Postgres(durable=True) as postgres,
        Redis() as redis,
        postgres.database() as url,
        run_composed(url, redis.url, Path(directory)) as stack,
    ):
        measure_throughput(stack, args)


if __name__ == "__main__":
    main()
