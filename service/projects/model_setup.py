"""Validate, quote and start a project's language model."""

from dataclasses import dataclass
from statistics import fmean

from sqlalchemy import select
from sqlalchemy.orm import Session

from perc.llm import MODEL_WORKER
from service.context import Context
from service.errors import ConflictError, InvalidRequestError
from service.models import ModelOptions, ModelRun, Project, Record, Worker
from service.money import format_price, round_up_to_cents
from service.providers import language_model
from service.questions import model_queue

SAMPLE_RECORD_COUNT = 20
EXPECTED_OUTPUT_TOKENS = 40  # a one-sentence reason, without reasoning tokens


@dataclass(frozen=True)
class ModelQuote:
    name: str
    host: str | None
    images: bool
    max_answers: int  # that remain
    expected_cost: int  # cents
    max_cost: int
    has_content: bool  # some sampled record has text or images to send


def validate_options(project: Project) -> None:
    if project.model and project.strategy != "auto":
        raise InvalidRequestError("A language model requires the auto strategy.", "strategy")
    if project.model and project.model.compute_cost(1, 1) and project.budget is None:
        raise InvalidRequestError("A language model with a price requires a budget.", "budget")


def apply_change(session: Session, project: Project, options: ModelOptions | None) -> None:
    """Check a new value of the `model` option, and have the next round use it."""
    if project.state != "draft" and (project.model is None or options is None):
        raise ConflictError(
            "A model cannot be added or removed once people are asked. To stop it, lower its answer limit.",
            "model",
        )
    run = session.get(ModelRun, project.id)
    if options and run:
        worker = session.get_one(Worker, (project.id, MODEL_WORKER))
        if run.answer_count and options.name != worker.name:
            raise ConflictError("The model's name cannot be changed once it has answered.", "model")
        worker.name = options.name
        model_queue.restart_model(session, project)


def compute_quote(context: Context, project: Project) -> ModelQuote | None:
    """Estimate the cost of the remaining answers by pairing each of the first records with itself."""
    if (options := project.model) is None:
        return None
    with context.read() as session:
        run = model_queue.get_run(session, project)
        first_records = select(Record.number).filter_by(project_id=project.id).order_by(Record.number)
        numbers = session.scalars(first_records.limit(SAMPLE_RECORD_COUNT)).all()
    answer_count = max(0, options.max_answers - (run.answer_count if run else 0))
    prompts = list(
        filter(None, language_model.build_prompts(context, project, zip(numbers, numbers, strict=True)))
    )
    input_tokens = round(fmean([prompt.expected_input_tokens for prompt in prompts] or [0]))
    call_cost = options.compute_cost(input_tokens, min(EXPECTED_OUTPUT_TOKENS, options.max_output_tokens))
    # Lost replies are charged too, so only the budget is a true limit.
    max_cost = (project.budget or 0) - project.spent if call_cost else 0
    return ModelQuote(
        name=options.name,
        host=language_model.get_host(context),
        images=options.images,
        max_answers=answer_count,
        expected_cost=min(max_cost, round_up_to_cents(answer_count * call_cost)),
        max_cost=max_cost,
        has_content=bool(prompts) or not numbers,
    )


def check_start(project: Project, quote: ModelQuote | None, confirmed: bool) -> None:
    if quote is None:
        return
    if quote.host is None:
        raise ConflictError(language_model.MISSING_URL_MESSAGE, "model")
    if not quote.has_content:
        raise ConflictError(
            "The shown columns hold no text for the model. "
            "Show another column, or upload images and have them sent to the model.",
            "model",
        )
    if not confirmed:
        raise ConflictError(
            f"This sends these columns{' and their images' * quote.images} to {quote.name} at {quote.host}: "
            f"{', '.join(project.visible_columns)}. {quote.max_answers:,} answers are expected to cost "
            f"{format_price(quote.expected_cost, project.currency)}, "
            f"and can cost at most {format_price(quote.max_cost, project.currency)}. "
            "Start it with confirm=true to agree.",
            "confirm",
        )


def start_model(session: Session, project: Project) -> None:
    """Called at the start and at each resume."""
    if project.model is None:
        return
    session.merge(ModelRun(project_id=project.id, failed_batch_count=0, error=None))
    # Not "active", since no team may wait for it and no provider need hear of it.
    session.merge(Worker(project_id=project.id, id=MODEL_WORKER, name=project.model.name, status="revoked"))
    model_queue.restart_model(session, project)
