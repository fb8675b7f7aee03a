"""A project's transitions between draft, running, paused, stopping and finished."""

from sqlalchemy.orm import Session

from perc.simulation.workers import SimulatedCrowd
from service import providers
from service.annotation import annotators
from service.context import Context
from service.datasets import embeddings, truth
from service.errors import ConflictError
from service.models import Project, ProjectState, ReasonCode, Step
from service.money import format_price
from service.projects import model_setup, options, reasons, upload_queue
from service.questions import model_queue, queue
from service.questions.events import EventData
from service.resolution import rounds
from service.scheduling import jobs

LOOP_STEPS: tuple[Step, ...] = ("decide", "publish", "collect", "pay", "rehearse", "ask_model")


def start_project(context: Context, project_id: str, confirmed: bool = False) -> None:
    _transition_to_running(context, project_id, "start", ("draft",), confirmed)


def resume_project(context: Context, project_id: str) -> None:
    """Resume a paused project, or a finished one that has more budget or more records."""
    _transition_to_running(context, project_id, "resume", ("paused", "finished"), confirmed=True)


def request_pause(context: Context, project_id: str) -> None:
    with context.lock_project(project_id) as (session, project):
        _require_state(project, "pause", ("running", "paused"))
        pause_project(session, project, "owner_paused")


def stop_project(context: Context, project_id: str) -> None:
    with context.lock_project(project_id) as (session, project):
        _require_state(project, "stop", ("running", "paused", "stopping", "finished"))
        begin_stop(session, project, "owner_stopped")
        jobs.reset_and_schedule_steps(session, project_id, *LOOP_STEPS)


def delete_project(context: Context, project_id: str) -> None:
    """Mark the project deleted and stop it. The erase step removes its data once every slot is settled."""
    with context.lock_project(project_id) as (session, project):
        project.deleted = True
        begin_stop(session, project, "deleted")
        jobs.reset_and_schedule_steps(
            session, project_id, "erase", *(() if project.state == "draft" else LOOP_STEPS)
        )


def request_recluster(context: Context, project_id: str) -> tuple[int, int | None]:
    """Schedule a round, also after an engine failure. Return its event number and the last round's number."""
    with context.lock_project(project_id) as (session, project):
        if not project.record_count:
            raise ConflictError("Upload records first.", "records")
        project.engine_error = None
        jobs.reset_and_schedule_steps(session, project_id, "decide")
        queue.log_owner_changes(session, project, [EventData("recluster")])
        last_round = rounds.get_latest_round(session, project_id)
        return project.event_count, last_round.number if last_round else None


def pause_project(session: Session, project: Project, code: ReasonCode, message: str | None = None) -> None:
    """Pause a running project with reason `code`. Leased work is still collected and paid."""
    if project.state == "running":
        project.state = "paused"
        reasons.set_reason(project, code, message)
        jobs.schedule_steps(session, project.id, "publish")


def begin_stop(session: Session, project: Project, code: ReasonCode, message: str | None = None) -> None:
    """Stop a running or paused project. A later round finishes it, once every slot is settled."""
    if project.state in ("running", "paused"):
        project.state = "stopping"
        reasons.set_reason(project, code, message)
        queue.release_unleased(session, project)
        if model_queue.is_model_active(session, project):
            model_queue.stop_model(session, project, "project_stopped")
        jobs.schedule_steps(session, project.id, "publish", "decide")


def _transition_to_running(
    context: Context, project_id: str, verb: str, allowed: tuple[ProjectState, ...], confirmed: bool
) -> None:
    snapshot = context.get_project(project_id)
    _require_state(snapshot, verb, (*allowed, "running"))
    provider = providers.create_provider(context, snapshot)
    provider.check_ready()
    model_quote = model_setup.compute_quote(context, snapshot)
    reward, price = (
        provider.reward,
        snapshot.price if snapshot.price is not None else provider.compute_price(),
    )
    with context.lock_project(project_id) as (session, project):
        if project.state == "running":
            return
        _require_state(project, verb, allowed)
        if _get_quoted_options(project) != _get_quoted_options(snapshot):
            raise ConflictError("The project was changed meanwhile. Check it and try again.")
        _check_ready(session, project, price)
        model_setup.check_start(project, model_quote, confirmed)
        if provider.needs_confirmation and not confirmed:
            raise ConflictError(
                f"This can spend up to {format_price(project.budget or 0, project.currency)}, "
                f"at {format_price(price, project.currency)} a session, "
                f"and shows strangers these columns: {', '.join(project.visible_columns) or 'none'}. "
                "Start it with confirm=true to agree.",
                "confirm",
            )
        if project.state == "draft" and provider.simulated:
            for name in SimulatedCrowd(project.simulated_crowd, project.seed).workers:
                annotators.add_invited_worker(session, project, name)
        project.state, project.engine_error, project.questions_exhausted = "running", None, False
        reasons.set_reason(project, None)
        model_setup.start_model(session, project)
        project.reward, project.price = reward, price
        project.crowd_state = provider.build_resumed_state(project.crowd_state)
        jobs.reset_and_schedule_steps(session, project_id, *LOOP_STEPS)
        embeddings.request_embedding(session, project_id)


def _get_quoted_options(project: Project) -> tuple[object, ...]:
    return (
        project.crowd,
        project.reward,
        project.pairs_per_hit,
        project.shown_columns,
        project.columns,
        project.model,
    )


def _check_ready(session: Session, project: Project, price: int) -> None:
    provider_class = providers.get_provider_class(project)
    if upload_queue.get_next_upload(session, project.id):
        raise ConflictError("A file is still being imported. Start when it is done.", "records")
    if not project.record_count:
        raise ConflictError("Upload records first.", "records")
    if unknown := options.find_unknown_column(project):
        raise ConflictError(*unknown)
    if (
        provider_class.asks_people
        and not provider_class.simulated
        and project.columns
        and not project.visible_columns
    ):
        raise ConflictError("Workers would see nothing. Choose at least one column to show.", "shown_columns")
    if project.source_column and project.source_column not in project.columns:
        raise ConflictError(f"The records have no column named {project.source_column!r}.", "source_column")
    if provider_class.simulated and (
        missing := project.record_count - truth.count_labelled_records(session, project)
    ):
        raise ConflictError(
            f"Simulated workers answer from the ground truth, and it lacks {missing:,} of the records.",
            "truth",
        )
    if project.budget is not None and project.budget - project.spent < price:
        remaining = format_price(project.budget - project.spent, project.currency)
        cost = format_price(price, project.currency)
        raise ConflictError(
            f"The budget has {remaining} left and one task costs {cost}, fees included.", "budget"
        )
    if project.max_answers is not None and 0 < project.max_answers <= project.answer_count:
        raise ConflictError(f"The project already has its {project.max_answers:,} answers.", "max_answers")


def _require_state(project: Project, verb: str, allowed: tuple[ProjectState, ...]) -> None:
    if project.state not in allowed or project.deleted:
        raise ConflictError(
            f"Cannot {verb} a project that is {'a ' * (project.state == 'draft')}{project.state}.", "state"
        )
