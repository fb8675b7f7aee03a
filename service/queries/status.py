"""A project's status: its latest round, backlog and throughput, and why it is stalled if it is."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, String, bindparam, func, select
from sqlalchemy.orm import Session

from perc_db import Database, disk
from service import providers
from service.context import Context
from service.datasets.upload_files import FileOptions
from service.errors import DISK_FULL_MESSAGE
from service.models import UNFILLED_STATES, EmbeddingRun, Job, ModelRun, Project, Round, Slot, Worker
from service.projects import lifecycle, quotes, upload_queue
from service.quality import targets
from service.questions import model_queue, queue
from service.resolution import rounds
from service.scheduling import jobs
from service.scheduling.progress import StepProgress

THROUGHPUT_WINDOW_SECONDS = 15 * 60
OVERDUE_SECONDS = 60

NO_PROCESS_MESSAGE = (
    "No process is taking this project's steps. Check that `perc worker` and `perc sweep` run."
)
ENGINE_SUSPENDED_MESSAGE = "The result is not being updated. Fix the cause, then resume or recluster."
IDLE_TEAM_MESSAGE = (
    "Nobody has answered lately. Some pairs may need a second person: "
    "remind the team, or revoke whoever has left."
)
IDLE_CROWD_MESSAGE = (
    "Nobody has taken a task lately. Check the reward, and that workers can reach PERC_PUBLIC_URL."
)

# Dashboards ask every second or two, and building these takes longer than running them.
_PROJECT = bindparam("project", type_=String)
_NEVER_PAID = (Slot.state == "released") & (Slot.answers > 0)
_SLOT_COUNTS = select(
    *(
        select(func.count()).where(Slot.project_id == _PROJECT, kind).scalar_subquery()
        for kind in (Slot.state.in_(UNFILLED_STATES), Slot.state == "submitted", _NEVER_PAID)
    )
)
_TOTAL_ANSWERS = select(func.coalesce(func.sum(Worker.answers), 0)).where(Worker.project_id == _PROJECT)
_RECENT = (
    select(Round.at, Round.answers).filter_by(project_id=_PROJECT).order_by(Round.number.desc()).limit(30)
)
_JOBS = select(Job.error, func.coalesce(Job.claimed_until, Job.due_at).label("runnable_at")).where(
    Job.project_id == _PROJECT, Job.step.in_([*lifecycle.LOOP_STEPS, "import"])
)
_PROGRESS = (
    select(Job.progress).where(Job.project_id == _PROJECT, Job.progress.is_not(None)).order_by(Job.step)
)


@dataclass(frozen=True)
class ProjectStatus:
    round: Round | None
    open_hits: int
    unpaid_hits: int
    backlog: queue.Backlog
    answers_per_hour: float | None
    seconds_left: float | None  # at the present pace, until the budget or the answer limit ends it
    problem: str | None
    target_problem: str | None
    total_answers: int
    overruled_answers: int
    model_status: ModelRun | None
    photos: EmbeddingRun | None
    progress: StepProgress | None
    upload: dict[str, Any] | None


def get_status(context: Context, session: Session, project: Project) -> ProjectStatus:
    now = context.now()
    last_round, backlog = rounds.get_latest_round(session, project.id), queue.get_backlog(session, project)
    answers_per_second = _compute_throughput(session, project, now) if project.state == "running" else None
    remaining = quotes.count_remaining_answers(project, project.price)
    open_hits, unpaid_hits, never_paid_count = session.execute(_SLOT_COUNTS, {"project": project.id}).one()
    problem = _diagnose_stall(
        context.database, session, project, backlog, last_round, now
    ) or providers.create_provider(context, project).get_warning(session)
    return ProjectStatus(
        round=last_round,
        model_status=model_queue.get_run(session, project),
        photos=session.get(EmbeddingRun, project.id),
        progress=_get_progress(session, project, now),
        upload=_describe_upload(session, project),
        target_problem=targets.get_target_problem(session, project),
        total_answers=session.execute(_TOTAL_ANSWERS, {"project": project.id}).scalar_one(),
        overruled_answers=last_round.overruled_answers if last_round else 0,
        open_hits=open_hits,
        unpaid_hits=unpaid_hits,
        backlog=backlog,
        answers_per_hour=answers_per_second and answers_per_second * 3600,
        seconds_left=remaining / answers_per_second if answers_per_second and remaining is not None else None,
        problem=problem or (_describe_unpaid_work(session, project) if never_paid_count else None),
    )


def _get_progress(session: Session, project: Project, now: float) -> StepProgress | None:
    stored = session.scalar(_PROGRESS, {"project": project.id})
    return StepProgress.from_stored(stored, now) if stored else None


def _describe_upload(session: Session, project: Project) -> dict[str, Any] | None:
    if (upload := upload_queue.get_latest_upload(session, project.id)) is None:
        return None
    error = upload.error["message"] if upload.error else None
    return {
        "name": FileOptions(*upload.options).name,
        "state": upload.state,
        "error": error,
        **(upload.result or {}),
    }


def _compute_throughput(session: Session, project: Project, now: float) -> float | None:
    recent = session.execute(_RECENT, {"project": project.id})
    points = [(at, answers) for at, answers in recent if at > now - THROUGHPUT_WINDOW_SECONDS]
    if len(points) < 2 or now <= points[-1][0]:
        return None
    at, answers = points[-1]
    return (project.answer_count - answers) / (now - at) or None


def _diagnose_stall(
    database: Database,
    session: Session,
    project: Project,
    backlog: queue.Backlog,
    last_round: Round | None,
    now: float,
) -> str | None:
    """Return why the project makes no progress and what the owner can do, or None."""
    if project.engine_error:
        return f"{project.engine_error} {ENGINE_SUSPENDED_MESSAGE}"
    for job in session.execute(_JOBS, {"project": project.id}):
        is_failing = job.error and project.state != "finished" and job.error != project.reason
        delay = now - (job.runnable_at or now)
        if (is_failing or delay > jobs.RESEND_SECONDS) and disk.is_disk_full(database):
            return DISK_FULL_MESSAGE
        if is_failing:
            return f"{job.error} It is being tried again."
        if delay > OVERDUE_SECONDS:
            return NO_PROCESS_MESSAGE
    if project.state == "stopping" and backlog.leases:
        return "People are finishing the tasks they hold. It ends when they submit or run out of time."
    if project.state != "running" or backlog.leases:
        return None
    if (run := model_queue.get_run(session, project)) and not run.stop_reason and run.error:
        return f"The language model failed: {run.error}. It is being tried again."
    by_invitation = providers.get_provider_class(project).by_invitation
    members = select(func.count()).where(Worker.project_id == project.id, Worker.invited, Worker.is_eligible)
    if by_invitation and not session.scalar(members):
        return "Nobody can answer yet. Invite someone."
    if last_round and backlog.queued and last_round.at < now - THROUGHPUT_WINDOW_SECONDS:
        return IDLE_TEAM_MESSAGE if by_invitation else IDLE_CROWD_MESSAGE
    return None


def select_unpaid_slots(project: Project) -> Select[Slot]:
    """Select the completed slots that the provider did not pay: timed out, returned or rejected."""
    return select(Slot).filter_by(project_id=project.id).where(_NEVER_PAID).order_by(Slot.created_at, Slot.id)


def _describe_unpaid_work(session: Session, project: Project) -> str:
    unpaid = session.scalars(select_unpaid_slots(project).limit(4)).all()
    names = ", ".join(f"{slot.worker} ({slot.assignment_id})" for slot in unpaid[:3])
    others = " and others" if len(unpaid) > 3 else ""
    return f"Work was finished but not paid, by {names}{others}. Settle it with the provider."
