"""What the next amount of money, or number of answers, is likely to buy."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from perc import lineage
from perc.audit import forecast
from service.errors import ConflictError, InvalidRequestError
from service.models import Event, Project, Round
from service.models.quality import Audit
from service.projects import reasons
from service.quality import audits
from service.questions import events
from service.resolution import rounds

MIN_HISTORY_ANSWERS = 100


@dataclass(frozen=True)
class Forecast:
    answers: int
    cost: int
    basis: str
    f1: float | None = None
    gain: float | None = None
    most_gain: float | None = None


def compute_forecast(session: Session, project: Project, amount: int | None, answers: int | None) -> Forecast:
    """Forecast the gain in F1 from `amount` cents, or from `answers` more answers."""
    last_round = rounds.get_latest_round(session, project.id)
    if last_round is None or project.price is None:
        raise ConflictError(
            "Start the project first: a forecast rests on what its answers have done.", "state"
        )
    answers = _resolve_answer_count(project, project.price, amount, answers)
    cost = -(-answers // project.pairs_per_hit) * project.price
    audit = audits.get_latest_measured_audit(session, project.id)
    audited_f1 = audit.quality["f1"]["estimate"] if audit else None
    if project.state == "finished" and project.reason_code in reasons.ENGINE_CODES:
        return Forecast(answers, cost, reasons.MESSAGES[project.reason_code], audited_f1, 0, 0)

    answer_events = _list_answer_events(session, project, last_round)
    answer_count = len(answer_events)
    baseline = (
        _find_baseline_round(session, project, answer_events) if answer_count >= MIN_HISTORY_ANSWERS else None
    )
    if baseline is None:
        basis = (
            f"There is nothing to go on until {MIN_HISTORY_ANSWERS} answers have come in over several rounds."
        )
        return Forecast(answers, cost, basis, audited_f1)
    baseline_count = bisect_right(answer_events, baseline.seen_events)
    change = _measure_change(session, project, baseline, last_round)
    f1, source = _estimate_current_f1(last_round, audit)
    basis = (
        f"The last {answer_count - baseline_count:,} answers moved the result by {change:.3f} "
        "on the scale of F1. This carries that trend on, with falling returns; "
        f"the higher figure takes every change for a correction. {source}"
    )
    gain = forecast.estimate_gain(change, baseline_count, answer_count, answers, f1)
    return Forecast(answers, cost, basis, audited_f1, *gain)


def _estimate_current_f1(last_round: Round, audit: Audit | None) -> tuple[float | None, str]:
    """Return the F1 that bounds the gain, the higher if there are two, and a sentence on its source."""
    if audit and audit.quality["f1"]["estimate"] >= (last_round.f1 or 0):
        source = f"Audit {audit.number}, of round {audit.round}, says how much is left to correct."
        return audit.quality["f1"]["estimate"], source
    if last_round.f1 is not None:
        return last_round.f1, "The ground truth says how much is left to correct."
    return None, "No audit says how much is left to correct, so the gain may be much smaller."


def _measure_change(session: Session, project: Project, baseline: Round, last_round: Round) -> float:
    before = rounds.get_entity_labels(session, project.id, baseline.number)
    after = rounds.get_entity_labels(session, project.id, last_round.number)
    numbers = np.flatnonzero(before != lineage.NEW)
    return forecast.compute_cluster_change(before[numbers], after[numbers])


def _resolve_answer_count(project: Project, price: int, amount: int | None, answers: int | None) -> int:
    if amount is None:
        return project.answer_count if answers is None else answers
    if answers is not None:
        raise InvalidRequestError("Give an amount or a number of answers, not both.", "amount")
    if not price:
        raise InvalidRequestError("This project's tasks cost nothing. Give a number of answers.", "amount")
    return amount // price * project.pairs_per_hit


def _list_answer_events(session: Session, project: Project, last_round: Round) -> Sequence[int]:
    """Return the event numbers of the bought answers that `last_round` reflects, without an audit's."""
    bought = select(Event.number).where(events.build_answer_filter(project.id), Event.reason.is_(None))
    return session.scalars(bought.where(Event.number <= last_round.seen_events).order_by(Event.number)).all()


def _find_baseline_round(session: Session, project: Project, answer_events: Sequence[int]) -> Round | None:
    """Return the round nearest to half of `answer_events`, of those that reflect some and not all."""
    halfway = answer_events[len(answer_events) // 2]
    partial = select(Round).where(
        Round.project_id == project.id, Round.seen_events.between(answer_events[0], answer_events[-1] - 1)
    )
    return session.scalar(partial.order_by(func.abs(Round.seen_events - halfway), Round.number).limit(1))
