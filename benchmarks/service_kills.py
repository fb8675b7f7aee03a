"""Kill parts of a scaled-out service at random moments, and check the four invariants.

python -m benchmarks.service_kills --kills 200
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from perc.examples import generate
from tests.support.deployment import run_composed
from tests.support.external_workers import create_context
from tests.support.invariants import assert_final_invariants
from tests.support.servers import Postgres, Redis, wait_until

PROJECT_COUNT = 6


def count_answers(projects):
    return sum(project.get()["answers"] for project in projects)


def wait_for_recovery(stack, projects):
    """Wait for new answers, so that the next kills interrupt work. Return how many projects had paused."""
    stack.wait_until_serving()
    paused = [project for project in projects if project.get()["state"] == "paused"]
    for project in paused:
        print(f"resuming after: {project.get()['reason']}", flush=True)
        project.post("resume")
    initial_count = count_answers(projects)
    wait_until(lambda: count_answers(projects) > initial_count, timeout=600, interval=2)
    return len(paused)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--gap", type=float, default=3, help="mean seconds between kills")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, example, fault_counts = random.Random(args.seed), generate(300), Counter()
    with (
        TemporaryDirectory() as directory,
        Postgres(durable=True) as postgres,
        Redis() as redis,
        postgres.database() as url,
        run_composed(url, redis.url, Path(directory), workers=2) as stack,
    ):
        options = {"crowd": "simulated", "strategy": "random", "reward": "0.50", "budget": "3000.00"}
        projects = [
            stack.api.create_project(example.records, example.truth, seed=n, **options)
            for n in range(PROJECT_COUNT)
        ]
        for project in projects:
            project.post("start")
        kills = {name: process.kill_and_restart for name, process in stack.processes.items()}
        outages = {
            "redis flushed": redis.client.flushall,
            "redis restarted": redis.restart,
            "postgres restarted": postgres.restart,
        }
        for number in range(1, args.kills + 1):
            time.sleep(rng.uniform(0, 2 * args.gap))
            for faults in (kills, outages) if number % 10 == 0 else (kills,):
                name = rng.choice(sorted(faults))
                faults[name]()
                fault_counts[name.rstrip("0123456789")] += 1
            if number % 10 == 0 or number == args.kills:
                fault_counts["projects resumed"] += wait_for_recovery(stack, projects)
                print(f"{number} kills, {count_answers(projects):,} answers", flush=True)
        print(dict(fault_counts), dict(Counter(project.get()["state"] for project in projects)), flush=True)
        for project in projects:
            project.post("stop")
        spent = sum(float(project.wait_for_state("finished", 600)["budget"]["spent"]) for project in projects)
        answers = sum(assert_final_invariants(create_context(stack), project.id) for project in projects)
        print(f"the four invariants hold for {answers:,} answers and {spent:.2f} spent")


if __name__ == "__main__":
    main()
