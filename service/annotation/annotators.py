"""A project's workers: invitations, access, blocking and exclusion."""

import secrets
from collections.abc import Mapping, Set

from sqlalchemy import select
from sqlalchemy.orm import Session

from perc.model.strategy import WorkerRates
from service import providers
from service.context import Context
from service.errors import ConflictError, ForbiddenError, InvalidRequestError, NotFoundError
from service.models import Lease, Project, Worker, WorkerStatus
from service.questions import queue
from service.questions.events import EventData
from service.scheduling import jobs

MIN_ANSWERS_TO_BLOCK = 40
SPAMMER_ERROR_RATE = 0.85  # miss rate plus false-yes rate; someone who ignores the records scores 1

REVOKED_NOTICE = "You no longer have access to this project."
INELIGIBLE_NOTICE = "This project is giving you no more tasks."


def invite_worker(context: Context, project_id: str, name: str) -> Worker:
    with context.lock_project(project_id) as (session, project):
        if not providers.get_provider_class(project).by_invitation:
            raise ConflictError(
                f"The {project.crowd} crowd recruits its own workers; only a team takes invitations."
            )
        worker = add_invited_worker(session, project, _validate_name(session, project, name))
        _schedule_worker_sync(session, project)
        return worker


def generate_worker_id() -> str:
    return "A" + secrets.token_hex(10).upper()  # unguessable, because it authenticates the answering page


def add_invited_worker(session: Session, project: Project, name: str) -> Worker:
    worker = Worker(project_id=project.id, id=generate_worker_id(), name=name, invited=True, synced=False)
    session.add(worker)
    return worker


def get_or_create_workers(session: Session, project: Project, ids: Set[str]) -> dict[str, Worker]:
    """Return the workers with `ids` by id, inserting a row for each unknown id."""
    rows = session.scalars(select(Worker).where(Worker.project_id == project.id, Worker.id.in_(ids)))
    workers = {worker.id: worker for worker in rows}
    created = {id: Worker(project_id=project.id, id=id, name=id) for id in ids - workers.keys()}
    if created:
        session.add_all(created.values())
        session.flush()
    return workers | created


def has_access(session: Session, project: Project, worker_id: str) -> bool:
    """Return whether `worker_id` may see the pairs that they hold or have answered."""
    worker = session.get(Worker, (project.id, worker_id))
    if providers.get_provider_class(project).by_invitation:
        return worker is not None and worker.invited and worker.status != "revoked"
    return worker is None or worker.status != "revoked"


def require_access(session: Session, project: Project, worker_id: str, link_version: int) -> None:
    """Raise ForbiddenError if `worker_id` has no access, or if `link_version` has been replaced."""
    worker = session.get(Worker, (project.id, worker_id))
    is_replaced = worker is not None and link_version < worker.link_version
    if is_replaced or not has_access(session, project, worker_id):
        raise ForbiddenError(REVOKED_NOTICE)


def is_eligible(session: Session, project: Project, worker_id: str) -> bool:
    """Return whether `worker_id` may be given new pairs."""
    worker = session.get(Worker, (project.id, worker_id))
    return has_access(session, project, worker_id) and (worker is None or worker.is_eligible)


def update_worker(
    context: Context,
    project_id: str,
    worker_id: str,
    status: WorkerStatus | None = None,
    excluded: bool | None = None,
    name: str | None = None,
) -> Worker:
    """Apply the arguments that are not None, and return the worker."""
    with context.lock_project(project_id) as (session, project):
        worker = _get_worker(session, project, worker_id)
        if name is not None and name != worker.name:
            worker.name = _validate_name(session, project, name, worker_id)
        if status is not None and status != worker.status:
            worker.trusted = status == "active"
            _set_status(session, project, worker, status)
        if excluded is not None and excluded != worker.excluded:
            worker.excluded, worker.synced = excluded, False
            event = EventData("exclude" if excluded else "include", worker=worker_id)
            queue.log_owner_changes(session, project, [event])
        _schedule_worker_sync(session, project)
        return worker


def replace_link(context: Context, project_id: str, worker_id: str) -> Worker:
    """Invalidate the worker's link, sessions and media links. Their answers and earnings stay."""
    with context.lock_project(project_id) as (session, project):
        worker = _get_worker(session, project, worker_id)
        if not worker.invited or project.crowd != "team":
            raise ConflictError("Only an invited member of a team has a link to replace.")
        worker.link_version += 1
        _schedule_worker_sync(session, project)
        return worker


def _get_worker(session: Session, project: Project, worker_id: str) -> Worker:
    worker = session.get(Worker, (project.id, worker_id))
    if worker is None:
        raise NotFoundError("This project has no such worker.")
    return worker


def _validate_name(session: Session, project: Project, name: str, worker_id: str | None = None) -> str:
    """Return `name` with its whitespace collapsed. It must not be blank, or another worker's in any case."""
    name = " ".join(name.split())
    if not any(character.isprintable() and not character.isspace() for character in name):
        raise InvalidRequestError("The name cannot be blank.", "name")
    others = select(Worker.name).where(Worker.project_id == project.id, Worker.id != (worker_id or ""))
    if name.casefold() in {other.casefold() for other in session.scalars(others)}:
        raise InvalidRequestError(f"This project already has a worker named {name}.", "name")
    return name


def block_spammers(session: Session, project: Project, rates: Mapping[str, WorkerRates]) -> None:
    """Block the workers whose error `rates` show uninformative answers. Their past work is still paid."""
    spammer_ids = {
        worker for worker, rate in rates.items() if rate.miss + rate.false_yes >= SPAMMER_ERROR_RATE
    }
    if not spammer_ids:
        return
    active = session.scalars(select(Worker).filter_by(project_id=project.id, status="active")).all()
    spammers = [
        w for w in active if w.id in spammer_ids and w.answers >= MIN_ANSWERS_TO_BLOCK and not w.trusted
    ]
    # If most workers look like spammers, the estimate or the task is more likely at fault.
    if 2 * len(spammers) < len(active):
        for worker in spammers:
            _set_status(session, project, worker, "blocked")


def block_if_idle(session: Session, project: Project, worker: Worker) -> None:
    """Block `worker` if their slots outnumber their answers, because empty submissions can be paid."""
    if worker.status == "active" and worker.slots > worker.answers + 1 and not worker.trusted:
        _set_status(session, project, worker, "blocked")


def _set_status(session: Session, project: Project, worker: Worker, status: WorkerStatus) -> None:
    worker.status, worker.synced = status, False
    if status == "revoked":
        leases = select(Lease).filter_by(project_id=project.id, worker=worker.id)
        queue.requeue_leases(session, *session.scalars(leases))
    _schedule_worker_sync(session, project)


def _schedule_worker_sync(session: Session, project: Project) -> None:
    if project.state != "draft":
        jobs.schedule_steps(session, project.id, "publish", "decide")
