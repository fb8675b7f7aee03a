"""The tables that can be downloaded. Their rows are streamed from the database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Executable, Row, and_, select

from perc.results.survivorship import Member, build_merged_header, merge_rows, uses_date_rule
from perc.tables import build_clusters_header, deduplicate_names
from service.context import Context
from service.datasets import records
from service.errors import InvalidRequestError
from service.models import Event, Membership, Project, Record, Worker
from service.money import format_cents
from service.queries import confidence, lists, timeline
from service.queries.workers import get_worker_names, sum_earnings
from service.questions import events
from service.resolution import rounds

ANSWER_TEXT = {True: "1", False: "0", None: "unsure"}


class Export(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Sequence[object]]
    round: int | None = None  # that the rows are from, if they depend on a round
    may_fail: bool = False  # iterating the rows may raise InvalidInput


def export_clusters(
    context: Context, project: Project, round: int | None, with_confidence: bool, min_confidence: float | None
) -> Export:
    """Return each record with its entity as of `round`, by default the latest."""
    with context.read() as session:
        last_round = rounds.get_latest_round(session, project.id)
        latest = last_round.number if last_round else None
        assignments = {}
        if with_confidence or min_confidence is not None:
            if round is not None and round != latest:
                raise InvalidRequestError("Confidences are stored only for the latest round.", "round")
            assignments = confidence.assign_records(session, project, min_confidence)
    if round is None or latest is None or round > latest:
        round = latest
    header = build_clusters_header(project.columns)
    if with_confidence:
        header = [*deduplicate_names(header, reserved=["confidence"]), "confidence"]

    def iterate_rows() -> Iterator[list[object]]:
        for number, member in _iterate_members(context, project, round, Record.number):
            entity, record_confidence = assignments.get(number, (member.entity, None))
            yield [member.id, entity, *member.cells, *[record_confidence] * with_confidence]

    return Export(header, iterate_rows(), round)


def export_merged(
    context: Context, project: Project, rules: Mapping[str, str], min_confidence: float | None
) -> Export:
    """Return one row per entity, with each column's value chosen by `rules`."""
    with context.read() as session:
        last_round = rounds.get_latest_round(session, project.id)
        assignments = (
            {} if min_confidence is None else confidence.assign_records(session, project, min_confidence)
        )
    round = last_round.number if last_round else None

    def iterate_members() -> Iterator[Member]:
        numbered = _iterate_members(context, project, round, Membership.entity.nulls_last(), Record.number)
        for _, group in groupby(numbered, key=lambda item: item[1].entity):
            members = (
                member._replace(entity=assignments[number].entity) if number in assignments else member
                for number, member in group
            )
            yield from sorted(members, key=attrgetter("entity"))

    rows = merge_rows(project.columns, iterate_members(), rules, list(project.tables))
    return Export(
        build_merged_header(project.columns), (row.to_row() for row in rows), round, uses_date_rule(rules)
    )


def export_questions(context: Context, project: Project, round: int | None) -> Export:
    """Return the pairs that were selected after `round`, or by default those that are queued."""
    with context.read() as session:
        snapshot = timeline.get_snapshot(session, project, round)
    pairs = records.join_record_ids(project.id, snapshot.select_questions(), "first")
    rows = (row[:4] for row in stream_rows(context, pairs))
    return Export(
        ["left", "right", "reason", "answers_wanted"], rows, snapshot.round.number if snapshot.round else None
    )


def export_ledger(context: Context, project: Project) -> Export:
    rows = (
        [_format_time(at), slot_id, kind, format_cents(cents), project.currency]
        for at, slot_id, kind, cents in stream_rows(context, lists.select_ledger(project.id))
    )
    return Export(["at", "slot_id", "kind", "amount", "currency"], rows)


def _format_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")


def _iterate_members(
    context: Context, project: Project, round: int | None, *order: Any
) -> Iterator[tuple[int, Member]]:
    """Yield (record number, member). A record that no round has clustered is an entity of its own."""
    is_member = and_(rounds.build_membership_filter(project.id, round), Membership.record == Record.number)
    query = (
        select(Record.id, Record.number, Membership.entity, Record.cells, Record.table_name)
        .outerjoin(Membership, is_member)
        .where(Record.project_id == project.id, Record.number < project.next_record_number)
        .order_by(*order)
    )
    for id, number, entity, cells, table in stream_rows(context, query):
        name = f"new-{number + 1}" if entity is None else str(entity)
        yield number, Member(name, id, records.pad_cells(project, cells), table or "")


def export_answers(context: Context, project: Project) -> Export:
    with context.read() as session:
        names = get_worker_names(session, project.id)
    rows = (
        [
            left,
            right,
            worker,
            ANSWER_TEXT[same],
            seconds,
            _format_time(at),
            origin or "asked",
            names.get(worker, worker),
        ]
        for left, right, worker, same, seconds, at, origin, _ in stream_rows(
            context, select_answer_rows(project)
        )
    )
    return Export(["left", "right", "worker", "answer", "seconds", "at", "origin", "worker_name"], rows)


def export_payments(context: Context, project: Project) -> Export:
    """Return a row for each worker who has submitted a slot."""
    with context.read() as session:
        earnings = sum_earnings(session, project)
        workers = session.scalars(
            select(Worker).filter_by(project_id=project.id).order_by(Worker.name, Worker.id)
        ).all()
    rows = (
        [
            worker.id,
            worker.name,
            worker.answers,
            worker.slots,
            format_cents(earnings.get(worker.id, 0)),
            project.currency,
        ]
        for worker in workers
        if worker.slots
    )
    return Export(["worker", "name", "answers", "tasks", "earned", "currency"], rows)


def select_answer_rows(project: Project) -> Any:
    answer_columns = Event.left, Event.right, Event.worker, Event.same
    answers = select(*answer_columns, Event.seconds, Event.at, Event.reason.label("origin"), Event.number)
    return records.join_record_ids(
        project.id, answers.where(events.build_answer_filter(project.id)), "number"
    )


def stream_rows(context: Context, query: Executable) -> Iterator[Row[*tuple[Any, ...]]]:
    with context.read(streaming=True) as session:
        yield from session.connection().execute(query, execution_options={"yield_per": 5000})
