"""Price quotes: the cost of a HIT, and how many answers the limits allow."""

from dataclasses import dataclass

from service import providers
from service.context import Context
from service.models import Project
from service.projects import model_setup


@dataclass(frozen=True)
class Quote:
    reward: int
    price: int
    pairs_per_hit: int
    pay_per_hour: int
    most_answers: int | None
    expected_cost: int | None
    shown_columns: list[str]
    real_money: bool
    needs_confirmation: bool
    model: model_setup.ModelQuote | None


def compute_quote(context: Context, project: Project) -> Quote:
    provider = providers.create_provider(context, project)
    price = provider.compute_price() if project.price is None else project.price
    answers = count_remaining_answers(project, price)
    # A HIT may be submitted part full, so only the budget is a true limit on cost.
    full_hits = None if answers is None else -(-answers // project.pairs_per_hit)
    return Quote(
        reward=provider.reward,
        price=price,
        pairs_per_hit=project.pairs_per_hit,
        pay_per_hour=provider.reward * 3600 // (project.pairs_per_hit * project.seconds_per_pair),
        most_answers=answers,
        expected_cost=None if full_hits is None else full_hits * price,
        shown_columns=project.visible_columns,
        real_money=provider.real_money,
        needs_confirmation=provider.needs_confirmation or project.model is not None,
        model=model_setup.compute_quote(context, project),
    )


def count_remaining_answers(project: Project, price: int | None) -> int | None:
    """Return how many more answers `max_answers` and the budget allow at `price` a HIT; None if unlimited."""
    limits = []
    if project.max_answers is not None:
        limits.append(max(0, project.max_answers - project.answer_count))
    if project.budget is not None and price:
        limits.append((project.budget - project.spent) // price * project.pairs_per_hit)
    return min(limits, default=None)
