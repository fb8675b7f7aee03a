"""One round: apply new events, recluster, queue the next questions, and stop the project if it is complete.

The plan is read under the project's lock, and the output is stored under it. The computation in between is
slow and holds no lock, so answers keep arriving meanwhile.
"""

from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from perc.llm import MODEL_WORKER
from perc.model.arrays import canonicalize_labels
from perc.model.executor import TaskRunner
from perc.model.inputs import Labels, Pair
from perc.model.strategy import StopReason
from service import providers
from service.annotation import annotators, throttling
from service.billing import model_calls, slots
from service.context import Context
from service.datasets import embeddings
from service.models import UNSETTLED_STATES, Project, ReasonCode, Round
from service.projects import lifecycle, reasons
from service.quality import audits, targets
from service.questions import model_queue, queue
from service.questions.events import EventData
from service.resolution import engine_cache, match_probabilities, rounds
from service.resolution.engine_cache import Engine
from service.scheduling import jobs
from service.scheduling.progress import ProgressReporter
from service.sharding.executor import CeleryExecutor

_STOP_REASONS: dict[StopReason | None, ReasonCode] = {
    None: "nothing_to_ask",
    StopReason.SETTLED: "nothing_to_ask",
    StopReason.EXHAUSTED: "answers_exhausted",
    StopReason.UNINFORMATIVE: "answers_uninformative",
}


@dataclass(frozen=True)
class RoundPlan:
    project: Project  # as it was when the round began
    last_round: Round | None
    needs_upgrade: bool  # from a result of another engine version
    needs_clustering: bool
    capacity: int  # how many questions the queue can take
    audit: audits.AuditProgress | None
    probability_refresh_delay: float | None
    model_capacity: int  # how many pairs to select for the language model
    postpones_questions: bool  # to a second round, so that the result shows sooner

    @property
    def round_number(self) -> int:
        """The number of the latest round, once this plan's output is stored."""
        return (self.last_round.number if self.last_round else -1) + self.needs_clustering

    @property
    def engine_capacity(self) -> int:
        """An audit takes the whole capacity, unless a worker is waiting for whom it has no pair."""
        if self.audit is None:
            return self.capacity
        return (
            min(self.capacity, self.audit.count_spare_answers(self.project)) if self.project.shortfall else 0
        )

    @property
    def needs_audit_sample(self) -> bool:
        return self.audit is not None and self.audit.strata is None and self.capacity > 0

    @property
    def needs_probabilities(self) -> bool:
        return self.probability_refresh_delay == 0

    @property
    def needs_engine(self) -> bool:
        needs_questions = self.engine_capacity > 0 or self.model_capacity > 0 or self.needs_audit_sample
        return self.needs_clustering or self.needs_probabilities or needs_questions


@dataclass
class RoundOutput:
    result: rounds.RoundResult | None = None
    probability_chunks: match_probabilities.ChunkUpdate | None = None
    engine_questions: list[EventData] = field(default_factory=list)
    audit_questions: list[EventData] = field(default_factory=list)
    stop_reason: ReasonCode = "nothing_to_ask"  # applies if the engine had capacity and no question
    model_pairs: list[Pair] = field(default_factory=list)
    model_stop_reason: str | None = None


def run_round(context: Context, project_id: str) -> float | None:
    with context.lock_project(project_id) as (session, project):
        if project.state == "draft" and not _has_preview(project):
            return None
        _prune_queue(session, project)
        if project.engine_error:
            if project.state == "stopping":
                _finish_if_settled(session, project, up_to_date=True)
            return None
        if (delay := throttling.compute_round_delay(session, project)) > 0:
            jobs.schedule_steps(session, project_id, "publish")
            return delay
        plan = _plan_round(session, project)

    runner = TaskRunner(CeleryExecutor(context, project_id), ProgressReporter(context, project_id, "decide"))
    engine = engine_cache.acquire_engine(context, plan.project, runner) if plan.needs_engine else None
    output = _compute_round(context, plan, engine)

    with context.lock_project(project_id) as (session, project):
        if _is_stale(plan, project):
            jobs.schedule_steps(session, project_id, "decide")
            # Rebuilding would cost a whole fit. Questions that were not stored must not stay pending.
            if engine and plan.project.state != "draft" and not project.deleted:
                for question in output.engine_questions:
                    engine.resolver.release(str(question.left), str(question.right))
                engine_cache.release_engine(context, project, engine)
            return None
        own_events = _store_round(session, project, plan, output)

    if project.deleted:
        engine_cache.evict_engine(context, project_id)
    elif engine and plan.project.state != "draft":  # a draft's options may still change
        engine.own_events = own_events
        if output.result:
            engine.round, engine.lineage = plan.round_number, output.result.lineage
        engine_cache.release_engine(context, project, engine)
    return plan.probability_refresh_delay or None


def _has_preview(draft: Project) -> bool:
    """A draft is clustered once its owner has made a decision, imported answers or asked for pairs."""
    has_input = draft.event_count > 0 or draft.shortfall > 0
    return has_input and draft.record_count > 0 and draft.source_column in (None, *draft.columns)


def _prune_queue(session: Session, project: Project) -> None:
    if project.state == "stopping":
        queue.release_unleased(session, project)
    elif providers.get_provider_class(project).by_invitation:
        queue.retire_unanswerable_pairs(session, project)


def _plan_round(session: Session, project: Project) -> RoundPlan:
    targets.check_target(session, project)  # first, since stopping or starting an audit empties the queue
    audit = audits.load_progress(session, project)
    backlog, last_round = queue.get_backlog(session, project), rounds.get_latest_round(session, project.id)
    prefetch_count = throttling.compute_prefetch_count(session, project, backlog, last_round)
    is_asking = project.state == "running" and providers.get_provider_class(project).asks_people
    is_embedding = embeddings.is_embedding_pending(session, project.id)
    model_capacity = 0 if audit or is_embedding else model_queue.plan_batch(session, project)
    is_asking = is_asking and (audit is not None or not _waits_for_machines(session, project))
    capacity = queue.compute_capacity(project, backlog, prefetch_count) if is_asking else 0
    has_no_crowd = project.state == "running" and not providers.get_provider_class(project).asks_people
    if (has_no_crowd or project.state in ("draft", "paused", "finished")) and not project.deleted:
        capacity = project.shortfall  # the owner may be waiting for pairs
    # A new engine version changes no result, unless the project is buying answers to improve it.
    needs_upgrade = project.state == "running" and audit is None and rounds.is_outdated(last_round)
    needs_clustering = needs_upgrade or _has_new_events(session, project, last_round)
    postpones_questions = (
        needs_clustering
        and capacity > 0
        and not audit
        and throttling.can_postpone_questions(project, last_round)
    )
    min_interval = (
        throttling.BUSY_PROBABILITY_REFRESH_SECONDS
        if throttling.is_busy(project, backlog.leases)
        else throttling.PROBABILITY_REFRESH_SECONDS
    )
    refresh_delay = match_probabilities.compute_refresh_delay(
        session, project, last_round, needs_clustering, min_interval
    )
    return RoundPlan(
        project,
        last_round,
        needs_upgrade,
        needs_clustering,
        0 if postpones_questions else capacity,
        audit,
        refresh_delay,
        model_capacity,
        postpones_questions,
    )


def _waits_for_machines(session: Session, project: Project) -> bool:
    """Images are embedded, and then the language model is asked, before any person is."""
    return embeddings.is_embedding_pending(session, project.id) or model_queue.is_model_active(
        session, project
    )


def _has_new_events(session: Session, project: Project, last_round: Round | None) -> bool:
    if project.deleted:
        return False
    just_started = last_round is not None and last_round.draft and project.state != "draft"
    return just_started or not rounds.is_event_applied(session, project.id, last_round, project.event_count)


def _compute_round(context: Context, plan: RoundPlan, engine: Engine | None) -> RoundOutput:
    output = RoundOutput()
    if engine and plan.needs_clustering:
        output.result = rounds.compute_result(
            context, plan.project, engine, plan.last_round, plan.needs_upgrade
        )
    if engine and plan.needs_probabilities:
        labels = _get_labels(context, plan, engine, output)
        output.probability_chunks = match_probabilities.pack_chunks(engine, labels)
    elif engine and output.result:
        output.probability_chunks = match_probabilities.patch_chunks(
            context, plan.project, engine, plan.last_round, output.result
        )
    if plan.audit:
        if engine and plan.needs_audit_sample:
            labels = _get_labels(context, plan, engine, output)
            plan.audit.draw_sample(engine, labels, plan.round_number)
        output.audit_questions = plan.audit.select_questions(plan.capacity)
    question_count = min(plan.engine_capacity, plan.capacity - len(output.audit_questions))
    if engine and question_count > 0:
        output.engine_questions = engine.select_questions(question_count)
        if not output.engine_questions:
            output.stop_reason = _STOP_REASONS[engine.resolver.get_stop_reason()]
    if engine and plan.model_capacity:
        output.model_pairs = engine.select_model_pairs(plan.model_capacity)
        if not output.model_pairs:
            output.model_stop_reason = engine.resolver.get_stop_reason(MODEL_WORKER) or StopReason.EXHAUSTED
    return output


def _get_labels(context: Context, plan: RoundPlan, engine: Engine, output: RoundOutput) -> Labels:
    """Return the labels of round `plan.round_number`, indexed by record number."""
    if output.result:
        return canonicalize_labels(output.result.lineage.entities)
    assert plan.last_round is not None
    return rounds.get_stored_labels(context, plan.project, engine, plan.last_round)


def _is_stale(plan: RoundPlan, project: Project) -> bool:
    return project.lock_version != plan.project.lock_version or project.deleted != plan.project.deleted


def _store_round(session: Session, project: Project, plan: RoundPlan, output: RoundOutput) -> range:
    """Store `output`, and return the event numbers of the engine's questions."""
    project.lock_version += 1
    up_to_date = project.event_count == plan.project.event_count
    if output.result:
        rounds.store_result(session, project, output.result)
        annotators.block_spammers(session, project, output.result.diagnostics.worker_rates)
    if output.probability_chunks is not None:
        match_probabilities.store_chunks(session, project, plan.round_number, output.probability_chunks)

    first_event = project.event_count + 1
    _add_questions(session, project, plan, output.engine_questions + output.audit_questions)
    if plan.audit:
        audits.store_progress(session, project, plan.audit)
        _update_round_totals(session, project)

    is_selection_current = up_to_date and project.state == "running" and project.model == plan.project.model
    if is_selection_current:
        model_queue.store_selection(session, project, output.model_pairs, output.model_stop_reason)
    if plan.model_capacity and not is_selection_current:
        jobs.schedule_steps(session, project.id, "decide")
    elif plan.postpones_questions:
        jobs.schedule_steps(session, project.id, "decide", after=throttling.POSTPONING_SECONDS)

    if project.state == "running" and not _waits_for_machines(session, project):
        is_exhausted = plan.capacity > 0 and not output.engine_questions and not plan.audit
        _stop_if_complete(session, project, output.stop_reason if is_exhausted and up_to_date else None)
    elif project.state == "stopping":
        _finish_if_settled(session, project, up_to_date)
    elif plan.project.state == "finished" and output.result and project.reason_code in reasons.ENGINE_CODES:
        reasons.set_reason(project, "inputs_changed")
    jobs.schedule_steps(session, project.id, "publish")
    return range(first_event, first_event + len(output.engine_questions))


def _add_questions(session: Session, project: Project, plan: RoundPlan, questions: list[EventData]) -> None:
    queue.enqueue_questions(session, project, questions)
    if plan.capacity or plan.project.shortfall:
        project.questions_exhausted, project.shortfall = not questions, 0
    elif plan.needs_clustering:
        project.questions_exhausted = False


def _stop_if_complete(session: Session, project: Project, engine_stop_reason: ReasonCode | None) -> None:
    if project.max_answers is not None and project.answer_count >= project.max_answers:
        lifecycle.begin_stop(session, project, "answer_limit")
    elif not providers.get_provider_class(project).asks_people:
        lifecycle.begin_stop(session, project, "no_crowd")
    elif engine_stop_reason and not queue.get_backlog(session, project).total:
        lifecycle.begin_stop(session, project, engine_stop_reason)


def _finish_if_settled(session: Session, project: Project, up_to_date: bool) -> None:
    if slots.count_slots(session, project.id, *UNSETTLED_STATES) or model_calls.list_open_calls(
        session, project.id
    ):
        return
    if up_to_date and not queue.get_backlog(session, project).total:
        project.state = "finished"
        audits.close_open_audit(session, project)
        _update_round_totals(session, project)
    jobs.schedule_steps(session, project.id, "erase" if project.state == "finished" else "decide")


def _update_round_totals(session: Session, project: Project) -> None:
    if last_round := rounds.get_latest_round(session, project.id):
        rounds.update_totals(session, project, last_round)
