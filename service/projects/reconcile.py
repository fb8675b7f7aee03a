"""Checking the ledger against each provider's own account."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service import providers
from service.billing import model_calls
from service.context import Context
from service.models import LedgerEntry, Project, Slot
from service.providers import AccountStatement, ProviderError


class Reconciliation(NamedTuple):
    project: Project
    ledger: AccountStatement
    provider: AccountStatement | ProviderError
    model_cents: tuple[int, int]  # spent on and reserved for a language model, which has no statement

    @property
    def agrees(self) -> bool:
        model_spent, model_reserved = self.model_cents
        crowd_cents = self.project.spent - model_spent, self.project.reserved - model_reserved
        return self.ledger == self.provider == crowd_cents


def reconcile_projects(context: Context) -> Iterator[Reconciliation]:
    """Yield a comparison for each project that its provider knows. Unsettled work may differ."""
    with context.read() as session:
        projects = [p for p in session.scalars(select(Project).order_by(Project.created_at)) if p.crowd_state]
        ledgers = [sum_ledger(session, project.id) for project in projects]
        model_sums = [model_calls.sum_calls(session, project.id) for project in projects]
    for project, ledger, model_cents in zip(projects, ledgers, model_sums, strict=True):
        try:
            statement = providers.create_provider(context, project).fetch_statement()
            yield Reconciliation(project, ledger, statement, model_cents)
        except ProviderError as error:
            yield Reconciliation(project, ledger, error, model_cents)


def sum_ledger(session: Session, project_id: str) -> AccountStatement:
    """Return the spent and reserved cents, summed from the entries and not read from the project's totals."""
    sums = (
        select(LedgerEntry.kind, func.sum(LedgerEntry.cents), func.sum(Slot.price))
        .join(Slot)
        .where(LedgerEntry.project_id == project_id)
        .group_by(LedgerEntry.kind)
    )
    spent = held = 0
    for kind, cents, prices in session.execute(sums):
        spent += int(cents) if kind == "pay" else 0
        held += int(cents) if kind == "reserve" else -int(prices)
    return AccountStatement(spent, held)
