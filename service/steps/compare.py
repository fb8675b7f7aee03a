"""Run strategies side by side on a project's data, one a turn, so that a restart loses only one."""

from collections import defaultdict
from random import Random
from typing import Any

import structlog
from sqlalchemy import select, update

from perc import comparison
from perc.errors import InvalidInput
from service.context import Context
from service.datasets import records
from service.models import Project, TruthLabel
from service.models.comparisons import Comparison
from service.resolution import engine_cache

STRATEGY_TIMEOUT_SECONDS = 120
PROGRESS_INTERVAL_SECONDS = 1

log = structlog.get_logger()


class ComparisonCancelled(Exception):
    """The run is out of time, or was replaced or deleted."""


def run_comparison(context: Context, project_id: str) -> float | None:
    with context.read() as session:
        request = session.get(Comparison, project_id)
    if request is None or request.running is None:
        return None
    project, finished_count = context.get_project(project_id), len(request.results)
    trial = _build_trial(context, project, request)
    started_at = reported_at = context.now()

    def store_progress(share: float, **values: Any) -> bool:
        statement = (
            update(Comparison).filter_by(project_id=project_id, id=request.id).returning(Comparison.id)
        )
        values["progress"] = (finished_count + share) / len(request.strategies)
        with context.write() as session:
            return session.scalar(statement.values(values)) is not None

    def report_progress(_strategy: str, share: float) -> None:
        nonlocal reported_at
        if share < 1 and context.now() - reported_at >= PROGRESS_INTERVAL_SECONDS:
            reported_at = context.now()
            if reported_at - started_at > STRATEGY_TIMEOUT_SECONDS or not store_progress(share):
                raise ComparisonCancelled(
                    f"It did not finish in {STRATEGY_TIMEOUT_SECONDS} seconds. Allow fewer answers."
                )

    points, error = [], None
    try:
        [run] = comparison.compare(trial, [request.running], [project.seed], report_progress)
        points = [{"answers": p.answers, "cost": p.cents, **p.pairwise._asdict()} for p in run.points]
    except (ComparisonCancelled, InvalidInput) as cause:
        error = str(cause)
    except Exception:
        # The same seed would fail the same way, so trying again would only hold up the other strategies.
        log.exception("comparison failed", project=project_id, strategy=request.running)
        error = "It failed; see the worker's log."
    store_progress(
        1, results=[*request.results, {"strategy": request.running, "points": points, "error": error}]
    )
    return 0


def _build_trial(context: Context, project: Project, request: Comparison) -> comparison.Trial:
    linked = bool(project.tables) and all(project.tables.values())
    with context.read() as session:
        select_truth = (
            select(TruthLabel.record, TruthLabel.entity)
            .filter_by(project_id=project.id)
            .order_by(TruthLabel.record)
        )
        truth = _sample_entities(dict(session.execute(select_truth).all()), request.sample, project.seed)
        sampled = records.get_records_by_number(session, project.id, truth)
    return comparison.Trial(
        records=[
            records.build_fields(project, record.cells)
            | {"id": str(number)}
            | ({engine_cache.TABLE_FIELD: record.table_name or ""} if linked else {})
            for number, record in sorted(sampled.items())
        ],
        truth={str(number): str(entity) for number, entity in truth.items()},
        answers=request.answers,
        crowd=request.crowd,
        cents_per_answer=(project.price or 0) / project.pairs_per_hit,
        clusterer=project.clusterer,
        source=engine_cache.TABLE_FIELD if linked else project.source_column,
    )


def _sample_entities(truth: dict[int, int], size: int, seed: int) -> dict[int, int]:
    """Sample whole entities, since records drawn one by one from a large table would hardly ever match."""
    members = defaultdict(list)
    for record, entity in truth.items():
        members[entity].append(record)
    shuffled = Random(seed).sample(list(members.values()), len(members))
    return {record: truth[record] for record in [r for entity in shuffled for r in entity][:size]}
