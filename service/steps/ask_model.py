"""Send queued pairs to the language model. Each call is reserved before it is sent and settled after."""

from functools import partial
from typing import TYPE_CHECKING

from perc.llm.batch import NOTHING_TO_SHOW, BatchResult, run_batch
from perc.llm.replies import ModelError, PermanentModelError, Reply
from perc.model.inputs import Pair
from service.annotation import model_answers
from service.context import Context
from service.models import ModelOptions, ModelRun
from service.projects import lifecycle
from service.providers import language_model
from service.questions import model_queue
from service.scheduling import jobs

if TYPE_CHECKING:
    from perc.llm.client import ModelClient

CALLS_PER_THREAD = 8  # in one run of the step, after which other projects get the worker
EXPIRY_MARGIN_SECONDS = 30
IDLE_RETRY_SECONDS = 2
OVERRUN_MESSAGE = "the endpoint billed more tokens than were reserved; it may ignore max_completion_tokens"


def ask_model(context: Context, project_id: str) -> float | None:
    with context.lock_project(project_id) as (session, project):
        options, run = project.model, model_queue.get_run(session, project)
        if options is None or run is None:
            return None
        max_call_age = context.settings.model_timeout + EXPIRY_MARGIN_SECONDS
        expiry_delay = model_answers.expire_calls(session, project, max_call_age)
        pairs = model_queue.list_queued_pairs(session, project_id, CALLS_PER_THREAD * options.concurrency)
        if not pairs or project.state != "running":
            jobs.schedule_steps(session, project_id, "decide")
            return expiry_delay
        if run.retry_at > context.now():
            return run.retry_at - context.now()

    try:
        with language_model.create_client(context, options) as client:
            ask_pair = partial(_ask_pair, context, project_id, options, client)
            return _schedule_retry(context, project_id, run_batch(pairs, ask_pair, options.concurrency))
    except PermanentModelError as error:
        with context.lock_project(project_id) as (session, project):
            lifecycle.pause_project(session, project, "failure", f"The language model failed: {error}")
        return 0


def _ask_pair(
    context: Context, project_id: str, options: ModelOptions, client: "ModelClient", pair: Pair
) -> Reply | None:
    snapshot = context.get_project(project_id)
    if snapshot.model != options:
        return None
    [prompt] = language_model.build_prompts(context, snapshot, [pair])

    with context.lock_project(project_id) as (session, project):
        question = model_answers.get_queued_question(session, project, pair)
        if question is None or project.visible_columns != snapshot.visible_columns:
            return None
        if prompt is None:
            model_answers.store_answer(session, project, question, NOTHING_TO_SHOW)
            return NOTHING_TO_SHOW
        max_cost = options.compute_cost(prompt.max_input_tokens, options.max_output_tokens)
        call_id = model_answers.begin_call(session, project, question, max_cost)
    if call_id is None:
        return None

    try:
        reply = client.send_prompt(prompt)
    except ModelError as error:
        with context.lock_project(project_id) as (session, project):
            model_answers.fail_call(session, project, call_id, error)
        raise
    with context.lock_project(project_id) as (session, project):
        is_within_reservation = model_answers.complete_call(session, project, call_id, reply, options)
    if not is_within_reservation:
        raise PermanentModelError(OVERRUN_MESSAGE)
    return reply


def _schedule_retry(context: Context, project_id: str, result: BatchResult[Pair]) -> float:
    """The due time is stored too, because a round or a restart may run the step earlier."""
    if not result.replies and not result.errors:
        return IDLE_RETRY_SECONDS
    with context.lock_project(project_id) as (session, _):
        run = session.get_one(ModelRun, project_id)
        run.failed_batch_count = run.failed_batch_count + 1 if result.has_failed else 0
        run.error = (
            str(next(iter(result.errors.values()))) if result.has_failed and not run.stop_reason else None
        )
        delay = result.get_retry_delay(run.failed_batch_count)
        run.retry_at = context.now() + delay
    return delay
