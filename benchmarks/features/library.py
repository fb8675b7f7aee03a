"""The features of `perc` as a library."""

from collections import Counter, deque
from functools import partial
from pathlib import Path

from benchmarks.features.inputs import FORMATS
from benchmarks.features.measurement import Measurements, Meter
from perc import Resolver
from perc.audit import Audit
from perc.examples import generate
from perc.results.survivorship import Member, build_merged_header, merge_rows
from perc.tables import Records, build_clusters_header, read_records, read_truth, write_csv

ANSWERS_PER_ROUND = 100


def measure_features(directory: Path) -> Measurements:
    meter = Meter()
    for name, extension in FORMATS.items():
        meter.measure_once(f"Import {name}", partial(_read_records, directory / f"records.{extension}"))
    table, truth = (
        _read_records(directory / "records.csv"),
        read_truth((directory / "truth.csv").read_bytes(), "truth.csv"),
    )
    Resolver(generate(100).records).ask(1)  # loads the libraries, which the command's start-up covers

    def build_resolver() -> Resolver:
        resolver = Resolver(table.mappings())
        resolver.labels()
        return resolver

    def run_round() -> None:
        for left, right in resolver.ask(ANSWERS_PER_ROUND):
            resolver.tell(left, right, worker="ann", same=truth[left] == truth[right])
        resolver.labels()

    resolver = meter.measure_once("Start, to the first clusters", build_resolver)
    meter.measure_median(f"A round of {ANSWERS_PER_ROUND} answers", run_round, repeat_count=3)
    _measure_results(meter, resolver, table)
    _measure_changes(meter, resolver, _read_records(directory / "more.csv"))
    return meter.measurements


def _measure_results(meter: Meter, resolver: Resolver, table: Records) -> None:
    clusters = resolver.clusters()
    [(largest, _)] = Counter(clusters.values()).most_common(1)
    members = [Member(clusters[id], id, row) for id, row in zip(table.ids, table.rows, strict=True)]

    def export_clusters() -> None:
        deque(
            write_csv(build_clusters_header(table.columns), ([m.id, m.entity, *m.cells] for m in members)), 0
        )

    def export_merged_rows() -> None:
        rows = merge_rows(table.columns, sorted(members))
        deque(write_csv(build_merged_header(table.columns), (row.to_row() for row in rows)), 0)

    meter.measure_median("Review list", resolver.doubts, repeat_count=3)
    meter.measure_median(
        "Explain the largest entity", partial(resolver.explain_entity, largest), repeat_count=3
    )
    meter.measure_once("Export clusters", export_clusters)
    meter.measure_once("Export merged rows", export_merged_rows)
    meter.measure_once("Audit, to its first questions", lambda: Audit(resolver).ask(30))
    meter.measure_once("Confidences", resolver.get_confidences)
    meter.measure_median("Look up a record", partial(resolver.match_record, _get_fields(table, 0)))
    meter.measure_once("Export the matcher", resolver.export_matcher)
    saved = meter.measure_once("Save", resolver.save)
    meter.measure_once("Restore", lambda: Resolver.restore(saved).labels())


def _measure_changes(meter: Meter, resolver: Resolver, extra_records: Records) -> None:
    def add_override() -> None:
        resolver.bind(*resolver.ids[:2], same=True)
        resolver.labels()

    def update_record() -> None:
        resolver.upsert_records([_get_fields(extra_records, 0) | {"id": resolver.ids[2]}])
        resolver.labels()

    def erase_record() -> None:
        resolver.delete_records([resolver.ids[3]])
        resolver.labels()

    def append_records() -> None:
        resolver.append(extra_records.mappings())
        resolver.labels()

    meter.measure_once("Override, to the new clusters", add_override)
    meter.measure_once("Update a record, to the new clusters", update_record)
    meter.measure_once("Erase a record, to the new clusters", erase_record)
    meter.measure_once("Append a tenth, to the new clusters", append_records)


def _get_fields(table: Records, index: int) -> dict[str, str]:
    return dict(zip(table.columns, table.rows[index], strict=True))


def _read_records(path: Path) -> Records:
    return read_records(path.read_bytes(), path.name)
