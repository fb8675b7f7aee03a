"""Fees and balances. Funds are held while a slot could still be paid, and charged on approval."""

from decimal import Decimal

from sqlalchemy import bindparam, update

from marketplace.config import Account
from marketplace.errors import InvalidParameter, RequestError
from marketplace.models import Assignment, Funds, Hit
from marketplace.transaction import Transaction

SURCHARGE_MIN_ASSIGNMENTS = 10  # from this many assignments, the fee doubles
_FEE_PERCENT = 20
_MAX_AMOUNT = 1_000_000
# The API must state a balance, so an account without a limit counts down from a trillion dollars.
_UNLIMITED_BALANCE_CENTS = 10**14
_MAX_BIGINT = 2**63 - 1

_UPDATE_FUNDS = (
    update(Funds)
    .where(Funds.account == bindparam("name"), Funds.spent_cents + Funds.held_cents <= bindparam("max_total"))
    .values(
        spent_cents=Funds.spent_cents + bindparam("spent"), held_cents=Funds.held_cents + bindparam("held")
    )
    .returning(Funds.account)
    .execution_options(dml_strategy="core_only")
)


def to_cents(amount: str) -> int:
    if Decimal(amount) > _MAX_AMOUNT:
        raise InvalidParameter(f"An amount can be at most {_MAX_AMOUNT}.00.")
    return int(Decimal(amount) * 100)


def to_dollars(cents: int) -> str:
    return f"{Decimal(cents) / 100:.2f}"


def add_fee(account: Account, cents: int, max_assignments: int = 1) -> int:
    """Return `cents` plus the account's fee, which is rounded half up and is at least one cent."""
    if not account.charges_fees:
        return cents
    percent = _FEE_PERCENT * (2 if max_assignments >= SURCHARGE_MIN_ASSIGNMENTS else 1)
    return cents + max(1, (cents * percent + 50) // 100)


def compute_charge(account: Account, hit: Hit, assignment: Assignment) -> int:
    """Return the cents, fee included, that an approved `assignment` of `hit` costs `account`."""
    if assignment.partial_reward_cents is None:
        return hit.cost_cents
    return add_fee(account, assignment.partial_reward_cents, hit.max_assignments)


def format_amount(cents: int, currency: str) -> str:
    return f"${to_dollars(cents)}" if currency == "USD" else f"{to_dollars(cents)} {currency}"


def get_opening_balance(account: Account) -> int:
    return _UNLIMITED_BALANCE_CENTS if account.balance_cents is None else account.balance_cents


def update_funds(tx: Transaction, account_name: str, *, spent: int = 0, held: int = 0) -> None:
    """Add `spent` and `held` cents to the account's totals; raise InsufficientFunds on an overdraft.

    The check and the update are one statement, so concurrent callers cannot overdraw together.
    """
    if not spent and not held:
        return
    required_cents = spent + held
    # Funds that are already held stay payable if the opening balance is lowered.
    limit = get_opening_balance(tx.config.get_account(account_name)) if required_cents > 0 else _MAX_BIGINT
    parameters = {
        "name": account_name,
        "spent": spent,
        "held": held,
        "max_total": limit - max(required_cents, 0),
    }
    if tx.session.scalar(_UPDATE_FUNDS, parameters) is None:
        raise RequestError(
            "InsufficientFunds",
            f"This Requester has insufficient funds in their account: {to_dollars(required_cents)} needed.",
        )
