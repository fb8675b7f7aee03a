"""How long the paper's selectors take to choose 100 pairs, in CPU seconds.

    python -m benchmarks.paper_speed DATA/cora --edges 20000

The directory holds truth.csv. Each selector starts from imported answers of the `good` simulated crowd,
five on each edge. Half of the edges lie inside entities and half are random. The first batch is chosen
with nothing cached, and the next after the first has been answered.

With --separate the run first goes on until every two clusters share an edge. Only from then on does
`perc` score the pairs inside clusters, which is its costliest work.
"""

from argparse import ArgumentParser
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from random import Random
from resource import RUSAGE_SELF, getrusage
from time import process_time

from perc import Resolver
from perc.options import SELECTORS
from perc.simulation.oracles import SimulatedOracle
from perc.tables import read_truth

VOTES_PER_PAIR, BATCH_SIZE = 5, 100


def sample_edges(truth: dict[str, str], edge_count: int) -> list[tuple[str, str]]:
    rng, records, entities = Random(0), list(truth), defaultdict(list)
    for record, entity in truth.items():
        entities[entity].append(record)
    within_entity_pairs = [pair for members in entities.values() for pair in combinations(members, 2)]
    edges = dict.fromkeys(rng.sample(within_entity_pairs, min(edge_count // 2, len(within_entity_pairs))))
    while len(edges) < edge_count:
        a, b = sorted(rng.sample(range(len(records)), 2))
        edges[records[a], records[b]] = None
    return list(edges)


def answer_questions(resolver: Resolver, oracle: SimulatedOracle, questions: list[tuple[str, str]]) -> None:
    for left, right in questions:
        if response := oracle.get_answer(left, right):
            resolver.tell(left, right, worker=response[0], same=response[1])


def time_batch(resolver: Resolver, oracle: SimulatedOracle) -> tuple[float, str]:
    start = process_time()
    questions = resolver.questions(BATCH_SIZE * VOTES_PER_PAIR)
    seconds = process_time() - start
    answer_questions(resolver, oracle, [(left, right) for left, right, _ in questions])
    return (
        seconds,
        f"{len(questions) // VOTES_PER_PAIR} pairs: {', '.join(sorted({q.reason for q in questions}))}",
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--edges", type=int, default=20_000)
    parser.add_argument("--selectors", nargs="+", choices=SELECTORS, default=SELECTORS)
    parser.add_argument("--separate", action="store_true")
    args = parser.parse_args()
    truth = read_truth((args.directory / "truth.csv").read_bytes(), "truth.csv")
    edges = sample_edges(truth, args.edges)
    for selector in args.selectors:
        resolver = Resolver([{"id": record} for record in truth], strategy=selector, max_votes=VOTES_PER_PAIR)
        oracle = SimulatedOracle("good", truth, seed=0)
        answer_questions(resolver, oracle, edges * VOTES_PER_PAIR)
        if args.separate:
            while resolver.reliability().unseparated and (questions := resolver.ask(1000 * VOTES_PER_PAIR)):
                answer_questions(resolver, oracle, questions)
            print(f"{selector:10} all separated at {len(set(resolver.labels()))} clusters")
            resolver = Resolver.restore(resolver.save())
        (cold_seconds, _), (warm_seconds, batch) = time_batch(resolver, oracle), time_batch(resolver, oracle)
        start = process_time()
        resolver.reliability()
        print(
            f"{selector:10} first batch {cold_seconds:.2f} s, next {warm_seconds:.2f} s ({batch}), "
            f"reliability {process_time() - start:.2f} s, peak {getrusage(RUSAGE_SELF).ru_maxrss // 1024} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
