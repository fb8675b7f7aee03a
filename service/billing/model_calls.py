"""Reserve and settle language model calls. Callers hold the project's lock.

A call costs a fraction of a cent, so calls are accounted in nanos. `Project.spent` and `Project.reserved`
include the model's totals rounded up to whole cents, which puts them under the budget's check constraint.
"""

from typing import Literal

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from service.context import get_transaction_time
from service.models import LedgerEntry, ModelCall, ModelRun, Project
from service.money import NANOS_PER_CENT, round_up_to_cents


def reserve_call(session: Session, project: Project, run: ModelRun, max_cost: int) -> ModelCall | None:
    """Return None if the budget does not cover `max_cost`."""
    if _limit_to_budget(project, run, max_cost) < max_cost:
        return None
    call = ModelCall(project_id=project.id, at=get_transaction_time(session), max_cost=max_cost)
    session.add(call)
    _add_to_totals(session, project, run, spent=0, reserved=max_cost)
    session.flush()
    return call


def settle_call(
    session: Session,
    project: Project,
    run: ModelRun,
    call: ModelCall,
    state: Literal["answered", "lost", "released"],
    cost: int,
) -> None:
    """Replace the call's reservation by `cost`, up to the budget. A settled call is left unchanged."""
    if call.state == "reserved":
        call.state, call.cost = state, call.max_cost + _limit_to_budget(project, run, cost - call.max_cost)
        run.lost_call_count += state == "lost"
        _add_to_totals(session, project, run, spent=call.cost, reserved=-call.max_cost)


def list_open_calls(session: Session, project_id: str) -> list[ModelCall]:
    return list(session.scalars(select(ModelCall).filter_by(project_id=project_id, state="reserved")))


def sum_calls(session: Session, project_id: str) -> tuple[int, int]:
    """Return the model's (spent, reserved) cents, summed from its calls."""
    reserved_nanos = case((ModelCall.state == "reserved", ModelCall.max_cost), else_=0)
    sums = select(func.sum(ModelCall.cost), func.sum(reserved_nanos)).filter_by(project_id=project_id)
    spent, reserved = (int(total or 0) for total in session.execute(sums).one())
    return _convert_to_cents(spent, reserved)


def _convert_to_cents(spent: int, reserved: int) -> tuple[int, int]:
    return round_up_to_cents(spent), round_up_to_cents(spent + reserved) - round_up_to_cents(spent)


def _limit_to_budget(project: Project, run: ModelRun, nanos: int) -> int:
    if project.remaining_cents is None:
        return nanos
    rest_of_last_cent = -(run.spent + run.reserved) % NANOS_PER_CENT
    return min(nanos, project.remaining_cents * NANOS_PER_CENT + rest_of_last_cent)


def _add_to_totals(session: Session, project: Project, run: ModelRun, spent: int, reserved: int) -> None:
    old_spent_cents, old_reserved_cents = _convert_to_cents(run.spent, run.reserved)
    run.spent, run.reserved = run.spent + spent, run.reserved + reserved
    spent_cents, reserved_cents = _convert_to_cents(run.spent, run.reserved)
    project.reserved += reserved_cents - old_reserved_cents
    if cents := spent_cents - old_spent_cents:
        project.spent += cents
        now = get_transaction_time(session)
        session.add(LedgerEntry(project_id=project.id, at=now, kind="model", closes=True, cents=cents))
