"""Why records are together or apart, computed from stored rows without the engine."""

from typing import Any, NamedTuple

from sqlalchemy import and_, select
from sqlalchemy.orm import Session

from perc.model.arrays import canonicalize_labels
from perc.model.evidence import Answer
from perc.results.explanation import EntityExplanation, Explainer, PairExplanation
from service.datasets import records
from service.errors import InvalidRequestError, NotFoundError
from service.models import Event, Membership, ModelQuestion, Project, Worker
from service.questions import events
from service.resolution import active_constraints, match_probabilities, rounds


class ExplanationScope(NamedTuple):
    """The records and evidence of one or two entities."""

    explainer: Explainer
    entities: list[int | None]  # of each record in `explainer.ids`
    round: int | None  # that the probabilities are from
    names: dict[str, str]  # of the workers
    model_reasons: dict[frozenset[str], str]  # by the ids of a pair


def explain_entity(
    session: Session, project: Project, entity: int
) -> tuple[ExplanationScope, EntityExplanation]:
    members = select(Membership.record).where(
        rounds.build_membership_filter(project.id), Membership.entity == entity
    )
    member = session.scalar(members.limit(1))
    if member is None:
        raise NotFoundError("No entity has this id now. The list of entity changes says what became of it.")
    scope = _load_scope(session, project, [member])
    return scope, scope.explainer.explain_entity(0)


def explain_pair(
    session: Session, project: Project, left: str, right: str
) -> tuple[ExplanationScope, PairExplanation]:
    if left == right:
        raise InvalidRequestError("A pair needs two different records.", "right")
    [left_number], [right_number] = (
        records.get_record_numbers(session, project.id, [id], side)
        for id, side in ((left, "left"), (right, "right"))
    )
    scope = _load_scope(session, project, [left_number, right_number])
    return scope, scope.explainer.explain_pair(*map(scope.explainer.ids.index, (left, right)))


def _load_scope(session: Session, project: Project, seed_numbers: list[int]) -> ExplanationScope:
    entity_of: dict[int, int | None] = {
        **dict.fromkeys(seed_numbers),
        **rounds.get_entity_members(session, project.id, seed_numbers),
    }
    numbers = sorted(entity_of)
    index_of = {number: index for index, number in enumerate(numbers)}
    rows = list(records.iterate_rows_by_number(session, project.id, numbers))
    fields = [records.build_fields(project, row.cells) for row in rows]
    answers = [answer for answer in _load_answers(session, project, numbers) if answer.right in index_of]
    round, probabilities = match_probabilities.load_probabilities(session, project, numbers)
    entities = [entity_of[number] for number in numbers]
    explainer = Explainer(
        ids=[row.id for row in rows],
        fields={column: [cells.get(column, "") for cells in fields] for column in project.columns},
        labels=canonicalize_labels(
            [-1 - index if entity is None else entity for index, entity in enumerate(entities)]
        ),
        probabilities=probabilities,
        answers=[Answer((index_of[row.left], index_of[row.right]), row.worker, row.same) for row in answers],
        excluded_workers={answer.worker for answer in answers if answer.excluded},
        constraints={
            (index_of[left], index_of[right]): same
            for (left, right), (same, _) in active_constraints.load_incident(
                session, project.id, numbers
            ).items()
            if left in index_of and right in index_of
        },
    )
    names = {answer.worker: answer.name for answer in answers}
    model_reasons = {
        frozenset((rows[index_of[answer.left]].id, rows[index_of[answer.right]].id)): answer.model_reason
        for answer in answers
        if answer.model_reason
    }
    return ExplanationScope(explainer, entities, round, names, model_reasons)


def _load_answers(session: Session, project: Project, numbers: list[int]) -> list[Any]:
    is_same_pair = and_(
        ModelQuestion.project_id == project.id,
        ModelQuestion.left == Event.left,
        ModelQuestion.right == Event.right,
    )
    answers = (
        select(Event.number, Event.left, Event.right, Event.worker, Event.same, Worker.name, Worker.excluded)
        .add_columns(ModelQuestion.reason.label("model_reason"))
        .join(Worker, (Worker.project_id == project.id) & (Worker.id == Event.worker))
        .outerjoin(ModelQuestion, is_same_pair & (Event.reason == events.MODEL))
        .where(events.build_answer_filter(project.id), events.IS_ENGINE_EVENT)
    )
    batches = records.iterate_batches(numbers)
    return sorted(row for batch in batches for row in session.execute(answers.where(Event.left.in_(batch))))
