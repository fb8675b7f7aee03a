"""The transactions around one language model call. Callers hold the project's lock."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from perc.llm import MODEL_WORKER
from perc.llm.batch import build_final_reply
from perc.llm.replies import ModelError, Reply, ReplyLost, RequestRejected
from perc.model.inputs import Pair
from service.billing import model_calls
from service.context import get_transaction_time
from service.models import Event, ModelCall, ModelOptions, ModelQuestion, ModelRun, Project, Worker
from service.questions import events, model_queue
from service.questions.events import EventData


def get_queued_question(session: Session, project: Project, pair: Pair) -> ModelQuestion | None:
    question = session.get(ModelQuestion, (project.id, *pair))
    return question if question and question.state == "queued" and project.state == "running" else None


def begin_call(session: Session, project: Project, question: ModelQuestion, max_cost: int) -> int | None:
    """Reserve `max_cost` and return the call's id, or None if the budget does not cover it."""
    run = session.get_one(ModelRun, project.id)
    call = model_calls.reserve_call(session, project, run, max_cost)
    if call is None:
        if not run.reserved:  # otherwise a call in flight may yet release enough
            model_queue.stop_model(session, project, "budget")
        return None
    question.state, question.call_id = "sent", call.id
    return call.id


def complete_call(
    session: Session, project: Project, call_id: int, reply: Reply, prices: ModelOptions
) -> bool:
    """Charge the call and store its answer. Return whether its cost was within its reservation."""
    run, call = session.get_one(ModelRun, project.id), session.get_one(ModelCall, call_id)
    cost = call.max_cost
    if reply.usage:
        call.input_tokens, call.output_tokens = reply.usage.prompt_tokens, reply.usage.output_tokens
        cost = prices.compute_cost(call.input_tokens, call.output_tokens)
    model_calls.settle_call(session, project, run, call, "answered", cost)
    if question := _find_question(session, call):
        store_answer(session, project, question, reply)
    return cost <= call.max_cost


def fail_call(session: Session, project: Project, call_id: int, error: ModelError) -> None:
    """Charge a lost reply at its worst case, or release the reservation. Queue the pair again."""
    run, call = session.get_one(ModelRun, project.id), session.get_one(ModelCall, call_id)
    if call.state != "reserved":
        return
    if isinstance(error, ReplyLost):
        model_calls.settle_call(session, project, run, call, "lost", call.max_cost)
    else:
        model_calls.settle_call(session, project, run, call, "released", 0)
    if question := _find_question(session, call):
        question.state = "queued"
        question.attempt_count += isinstance(error, ReplyLost | RequestRejected)
        if reply := build_final_reply(error, question.attempt_count, run.answer_count):
            store_answer(session, project, question, reply)


def expire_calls(session: Session, project: Project, max_age: float) -> float | None:
    """Fail the calls of killed processes. Return the seconds until the next open call expires."""
    delays = []
    for call in model_calls.list_open_calls(session, project.id):
        if (delay := call.at + max_age - get_transaction_time(session)) > 0:
            delays.append(delay)
        else:
            fail_call(session, project, call.id, ReplyLost("the call was interrupted"))
    return min(delays, default=None)


def store_answer(session: Session, project: Project, question: ModelQuestion, reply: Reply) -> None:
    question.state = "answered"
    earlier_answer = select(Event.number).filter_by(
        left=question.left, right=question.right, worker=MODEL_WORKER
    )
    if session.scalar(earlier_answer.where(events.build_answer_filter(project.id))):
        return  # imported while the call was in flight
    question.reason = reply.reason
    answer = EventData("answer", question.left, question.right, MODEL_WORKER, reply.same, events.MODEL)
    events.append_events(session, project, [answer])
    session.get_one(ModelRun, project.id).answer_count += 1
    model_worker = update(Worker).filter_by(project_id=project.id, id=MODEL_WORKER)
    session.execute(model_worker.values(answers=Worker.answers + 1))


def _find_question(session: Session, call: ModelCall) -> ModelQuestion | None:
    """Return None if the pair was since dropped, answered or sent again."""
    query = select(ModelQuestion).filter_by(project_id=call.project_id, call_id=call.id)
    return session.scalar(query.where(ModelQuestion.state.in_(("queued", "sent"))))
