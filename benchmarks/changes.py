"""Lookup latency and accuracy, the cost of changing records, and matcher reuse.

    python -m benchmarks.changes lookup updates --data DATA/historical_50k
    python -m benchmarks.changes reuse --data DATA/crm_by_household

--data is a directory with records.csv and truth.csv. Without it, --records are generated.
Times are CPU time in the library. `benchmarks.service_changes` measures the same over REST.
"""

import time
from argparse import ArgumentParser, RawTextHelpFormatter
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean, median, quantiles

from benchmarks.datasets import load_dataset, score_clusters
from perc import Resolver
from perc.examples import generate

Record = dict[str, str]
Truth = dict[str, str]

CHANGE_SIZE = 100
TRAINING_ANSWERS, BATCH_SIZE = 300, 25
FALSE_NEGATIVE_RATE, FALSE_POSITIVE_RATE = 0.03, 0.02  # of the one simulated annotator


def measure_lookup(records: list[Record], truth: Truth, rng: Random, query_count: int) -> None:
    """Hold out single rows, and separately whole entities, then look up each held-out row."""
    sample_size = min(query_count, len(records) // 10)
    absent_entities = {truth[record["id"]] for record in rng.sample(records, sample_size // 4)}
    other_records = [record for record in records if truth[record["id"]] not in absent_entities]
    rng.shuffle(other_records)
    queries, indexed_records = other_records[:sample_size], other_records[sample_size:]
    queries += [record for record in records if truth[record["id"]] in absent_entities][:sample_size]
    indexed_entities = {truth[record["id"]] for record in indexed_records}

    latencies, top_results, false_alarms = [], [], []
    resolver = Resolver(indexed_records)
    entity_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for id, cluster in resolver.clusters().items():
        entity_counts[cluster][truth[id]] += 1
    for query in queries:
        start_time = time.process_time()
        matches = resolver.match_record({column: cell for column, cell in query.items() if column != "id"})
        latencies.append(1000 * (time.process_time() - start_time))
        entity = truth[query["id"]]
        if entity in indexed_entities:
            # A cluster stands for the true entity that most of its records have.
            top_results.append(
                bool(matches) and entity_counts[matches[0].entity].most_common(1)[0][0] == entity
            )
        else:
            false_alarms.append(any(match.probability > 0.5 for match in matches))
    print(
        f"Lookup among {len(indexed_records):,} records: first {latencies[0]:.0f} ms, "
        f"median {median(latencies):.1f} ms, 95th percentile {quantiles(latencies, n=20)[-1]:.1f} ms\n"
        f"  first result correct: {mean(top_results):.1%} of {len(top_results):,} rows with a known entity\n"
        f"  a result above 0.5: {mean(false_alarms):.1%} of {len(false_alarms):,} rows with an absent entity"
    )


def measure_updates(records: list[Record], truth: Truth, rng: Random, cycle_count: int) -> None:
    """Update, add and erase rows in cycles, then compare the result with a fresh build."""
    reserve = rng.sample(records, len(records))
    truth = dict(truth)
    change_size = min(CHANGE_SIZE, len(records) // (4 * cycle_count))
    current = {record["id"]: record for record in reserve[2 * cycle_count * change_size :]}
    durations = defaultdict(list)

    def time_change(name: str, change: Callable[[], None]) -> None:
        start_time = time.process_time()
        change()
        resolver.labels()
        durations[name].append(time.process_time() - start_time)

    resolver = Resolver(list(current.values()))
    resolver.labels()
    for cycle in range(cycle_count):
        batch = reserve[2 * cycle * change_size :][: 2 * change_size]
        added, replacements = batch[:change_size], batch[change_size:]
        ids = rng.sample(sorted(current), 2 * change_size)
        updated_ids, erased_ids = ids[:change_size], ids[change_size:]
        # An update gives a row another record's values, so that it has to change entity.
        updated = [record | {"id": id} for id, record in zip(updated_ids, replacements, strict=True)]
        truth |= {id: truth[record["id"]] for id, record in zip(updated_ids, replacements, strict=True)}
        time_change("update", partial(resolver.upsert_records, updated))
        time_change("add", partial(resolver.upsert_records, added))
        time_change("erase", partial(resolver.delete_records, erased_ids))
        current |= {record["id"]: record for record in updated + added}
        for id in erased_ids:
            del current[id]
    changed_f1 = score_clusters(resolver.clusters(), truth).f1
    timings = ", ".join(f"{name} {median(seconds):.2f} s" for name, seconds in durations.items())
    fresh_f1 = score_clusters(Resolver(list(current.values())).clusters(), truth).f1
    print(
        f"Changing {change_size} of {len(current):,} rows, median: {timings}\n"
        f"  F1 after {3 * cycle_count} changes: {changed_f1:.3f}; of a fresh build: {fresh_f1:.3f}"
    )


def measure_reuse(records: list[Record], truth: Truth, rng: Random) -> None:
    """Train on half of the entities, and resolve the other half with and without the exported matcher."""
    entities = sorted(set(truth.values()))
    training_entities = set(rng.sample(entities, len(entities) // 2))
    resolver = Resolver(
        [record for record in records if truth[record["id"]] in training_entities], max_votes=1
    )
    answer_count = 0
    while pairs := resolver.ask(min(BATCH_SIZE, TRAINING_ANSWERS - answer_count)):
        for left, right in pairs:
            same = truth[left] == truth[right]
            is_wrong = rng.random() < (FALSE_NEGATIVE_RATE if same else FALSE_POSITIVE_RATE)
            resolver.tell(left, right, worker="annotator", same=same != is_wrong)
        answer_count += len(pairs)
    matcher = resolver.export_matcher()
    test_records = [record for record in records if truth[record["id"]] not in training_entities]
    print(
        f"Matcher of {len(matcher):,} bytes from {answer_count} answers, on {len(test_records):,} records\n"
        f"  F1 with it: {score_clusters(Resolver(test_records, matcher=matcher).clusters(), truth).f1:.3f}; "
        f"without it: {score_clusters(Resolver(test_records).clusters(), truth).f1:.3f}"
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawTextHelpFormatter)
    parser.add_argument("measurements", nargs="+", choices=["lookup", "updates", "reuse"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--records", type=int, default=50_000)
    parser.add_argument("--queries", type=int, default=1000, help="rows of each kind to look up")
    parser.add_argument("--cycles", type=int, default=5, help="repetitions of update, add and erase")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    example = load_dataset(args.data) if args.data else generate(args.records, args.seed)
    records, truth = example.records, example.truth
    if "lookup" in args.measurements:
        measure_lookup(records, truth, Random(args.seed), args.queries)
    if "updates" in args.measurements:
        measure_updates(records, truth, Random(args.seed), args.cycles)
    if "reuse" in args.measurements:
        measure_reuse(records, truth, Random(args.seed))


if __name__ == "__main__":
    main()
