"""One data set over REST, crowdsourced to the end, in each way of running the service.

python -m benchmarks.service_loop DIRECTORY '{"strategy": "perc", "reward": "0.50", "budget": "1000.00"}'

DIRECTORY holds records.csv and truth.csv. With --library, the same crowd also answers a plain Resolver.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from perc import Resolver
from perc.metrics import pairwise
from perc.simulation.workers import SimulatedCrowd
from perc.tables import read_records, read_truth
from tests.support.deployment import run_composed, run_embedded
from tests.support.external_workers import ExternalWorkers
from tests.support.servers import Postgres, Redis

SETUPS = ("embedded", "scaled-out", "mturk")


def run_over_rest(setup, records, truth, options):
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory()))
        if setup == "embedded":
            service = stack.enter_context(run_embedded(directory / "data"))
        else:
            database = stack.enter_context(stack.enter_context(Postgres(durable=True)).database())
            service = stack.enter_context(run_composed(database, stack.enter_context(Redis()).url, directory))
        project = service.api.create_project(
            records, truth, crowd="mturk" if setup == "mturk" else "simulated", **options
        )
        if setup == "mturk":
            stack.enter_context(ExternalWorkers(service).work_in_background(project.id))
        start_time = time.perf_counter()
        project.post("start")
        status = project.wait_for_state("finished", 3600)
        seconds = time.perf_counter() - start_time
        hit_count = sum(entry["kind"] == "pay" for entry in project.list_items("ledger"))
        results = {"f1": round(project.compute_f1(truth), 4), "answers": status["answers"], "hits": hit_count}
        return results | status["budget"] | {"seconds": round(seconds, 1), "reason": status["reason"]}


def run_in_library(records, truth, options):
    seed = options.get("seed", 0)
    resolver = Resolver(records, strategy=options.get("strategy", "auto"), seed=seed)
    crowd, rng = SimulatedCrowd(options.get("simulated_crowd", "good"), seed), random.Random(seed)
    record_numbers = {id: str(index) for index, id in enumerate(resolver.ids)}  # as the service names them
    remaining_workers, remaining_answers = (
        defaultdict(lambda: rng.sample(crowd.workers, len(crowd.workers))),
        options["max_answers"],
    )
    while pairs := resolver.ask(min(25, remaining_answers)):
        for left, right in pairs:
            worker = remaining_workers[left, right].pop()
            same = crowd.answer(
                worker, record_numbers[left], record_numbers[right], truth[left] == truth[right]
            )
            resolver.tell(left, right, worker=worker, same=same)
        remaining_answers -= len(pairs)
    f1 = pairwise(resolver.labels(), [truth[id] for id in resolver.ids]).f1
    return {"f1": round(f1, 4), "answers": options["max_answers"] - remaining_answers}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("options", type=json.loads, help="the project's options, as JSON")
    parser.add_argument("--setups", nargs="*", choices=SETUPS, default=SETUPS)
    parser.add_argument("--library", action="store_true")
    args = parser.parse_args()
    records = read_records((args.directory / "records.csv").read_bytes(), "records.csv").mappings()
    truth = read_truth((args.directory / "truth.csv").read_bytes(), "truth.csv")
    for setup in args.setups:
        print(setup, json.dumps(run_over_rest(setup, records, truth, args.options)), flush=True)
    if args.library:
        print("library", json.dumps(run_in_library(records, truth, args.options)))


if __name__ == "__main__":
    main()
