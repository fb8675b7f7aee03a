"""The data that an answering page receives: the visible columns of the viewer's own pairs, and no more."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rapidfuzz import fuzz

from service.annotation import annotators, leases, revisions
from service.context import Context
from service.datasets import media, records
from service.models import Lease, Project, Worker

SAMPLE_PAIRS, SAMPLE_RECORDS = 3, 300

_PLACEHOLDER_COLUMNS = ["name", "address", "phone"]
_PLACEHOLDER_PAIRS = [
    (
        ["Harbour Lane Bakery", "12 Harbour Lane, Eastwick", "555-0142"],
        ["Harbor Lane Bakery Ltd", "12 Harbour Ln, Eastwick", ""],
    ),
    (
        ["Maple Dental Care", "80 Station Road, Norbury", "555-0177"],
        ["Maple Car Care", "418 Mill Street, Norbury", "555-0109"],
    ),
]


class Viewer(NamedTuple):
    """The worker that a page is built for."""

    id: str
    name: str
    link_version: int
    is_new: bool  # so the instructions are shown in full
    is_eligible: bool
    notice: str | None  # why they get no new pairs


def get_viewer(context: Context, project: Project, worker_id: str) -> Viewer:
    with context.read() as session:
        worker = session.get(Worker, (project.id, worker_id)) or Worker(
            name=worker_id, link_version=0, answers=0
        )
        is_eligible = annotators.is_eligible(session, project, worker_id)
        has_access = annotators.has_access(session, project, worker_id)
    notice = annotators.INELIGIBLE_NOTICE if has_access else annotators.REVOKED_NOTICE
    return Viewer(
        worker_id,
        worker.name,
        worker.link_version,
        not worker.answers,
        is_eligible,
        None if is_eligible else notice,
    )


def require_viewer(context: Context, project: Project, worker_id: str, link_version: int) -> None:
    """Raise ForbiddenError unless the worker has access with this `link_version`."""
    with context.read() as session:
        annotators.require_access(session, project, worker_id, link_version)


def build_lease_task(
    context: Context, project: Project, lease: Lease | None, viewer: Viewer, unanswered_only: bool = False
) -> dict[str, Any]:
    pairs, drafts = (lease.pairs, lease.drafts) if lease else ({}, {})
    sent = {field: pair for field, pair in pairs.items() if not (unanswered_only and field in drafts)}
    can_grow = lease is not None and lease.expires_at is not None and len(pairs) < project.pairs_per_hit
    return {
        "columns": project.visible_columns if pairs else [],
        "pairs": serialize_pairs(context, project, sent, (viewer.id, viewer.link_version)),
        "drafts": drafts,
        "size": project.pairs_per_hit,
        "more": can_grow and viewer.is_eligible and leases.expects_more_questions(project),
    }


def build_history(
    context: Context, project: Project, worker_id: str, before: int | None, viewer: tuple[str, int] | None
) -> dict[str, Any]:
    """Return a page of the worker's answers before event `before`. Each pair's field is its event number."""
    with context.read() as session:
        answers = revisions.list_recent_answers(session, project, worker_id, before)
    page = answers[: revisions.HISTORY_PAGE_SIZE]
    verdicts = {same: verdict for verdict, same in leases.VERDICTS.items()}
    pairs: dict[str, Any] = {str(answer.number): (answer.left, answer.right) for answer in page}
    return {
        "columns": project.visible_columns,
        "pairs": serialize_pairs(context, project, pairs, viewer),
        "answers": {str(answer.number): verdicts[answer.same] for answer in page},
        "next_before": page[-1].number if len(answers) > len(page) else None,
    }


def build_placeholder_task() -> dict[str, Any]:
    """Return made-up pairs for someone who has not accepted the task, and so may see no record."""
    pairs = [{"field": f"pair_{n}", "left": a, "right": b} for n, (a, b) in enumerate(_PLACEHOLDER_PAIRS)]
    return _build_preview_task(_PLACEHOLDER_COLUMNS, pairs)


def build_sample_task(context: Context, project: Project) -> dict[str, Any]:
    """Return the owner's preview: a few sampled records, each paired with its most similar one."""
    with context.read() as session:
        sampled = records.sample_numbers(session, project, SAMPLE_RECORDS)
    cells = records.load_visible_cells(context, project, sampled)
    texts = {number: " ".join(cells[number])[:300] for number in sampled}
    pairs: dict[str, Sequence[int]] = {}
    while len(texts) > 1 and len(pairs) < SAMPLE_PAIRS:
        left, text = texts.popitem()
        right = max(texts, key=lambda other: fuzz.token_sort_ratio(text, texts[other]))
        del texts[right]
        pairs[f"pair_{len(pairs)}"] = left, right
    if not pairs:
        return build_placeholder_task()
    return _build_preview_task(project.visible_columns, serialize_pairs(context, project, pairs))


def _build_preview_task(columns: list[str], pairs: list[dict[str, Any]]) -> dict[str, Any]:
    return {"columns": columns, "pairs": pairs, "drafts": {}, "size": len(pairs), "more": False}


def serialize_pairs(
    context: Context,
    project: Project,
    pairs: Mapping[str, Sequence[int]],
    viewer: tuple[str, int] | None = None,
) -> list[dict[str, Any]]:
    """Return `pairs` with their visible cells. A media cell becomes a link, signed for `viewer` if given."""
    cells = records.load_visible_cells(
        context, project, (number for pair in pairs.values() for number in pair)
    )
    links = media.resolve_media_links(
        context, project.id, (cell for row in cells.values() for cell in row), viewer
    )
    rows = {number: [links.get(cell, cell) for cell in row] for number, row in cells.items()}
    return [
        {"field": field, "left": rows[left], "right": rows[right]}
        for field, (left, right) in pairs.items()
        if left in rows and right in rows
    ]
