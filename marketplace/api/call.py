"""One API call, with the helpers that handlers share: ownership checks, pagination and request tokens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import InstrumentedAttribute

from marketplace.config import Account
from marketplace.errors import DoesNotExist, InvalidParameter, RequestError, Unsupported
from marketplace.lifecycle import DAY_SECONDS, LockedHit, select_hit_for_update, update_hit
from marketplace.models import AccountScoped, Base, Hit, RequestToken
from marketplace.transaction import Transaction

Json = dict[str, Any]
Row = TypeVar("Row", bound=Base)
AccountScopedRow = TypeVar("AccountScopedRow", bound=AccountScoped)

_DEFAULT_PAGE_SIZE = 10
_PAGE_TOKEN_PREFIX = "after:"
_LOCK_HIT = select_hit_for_update(Hit.id == bindparam("id"), Hit.account == bindparam("account"))


@dataclass(frozen=True)
class ApiCall:
    tx: Transaction
    account: Account
    params: Json

    def get_owned_row(self, table: type[AccountScopedRow], parameter: str) -> AccountScopedRow:
        """Return the row of `table` whose id is in `parameter`. Another account's row raises DoesNotExist."""
        row = self.tx.session.get(table, self.params[parameter])
        if row is None or row.account != self.account.name:
            raise self.build_not_found_error(parameter)
        return row

    def build_not_found_error(self, parameter: str) -> DoesNotExist:
        return DoesNotExist(parameter.removesuffix("Id"), self.params[parameter])

    @contextmanager
    def update_hit(self) -> Iterator[LockedHit]:
        hit = self.tx.session.scalar(_LOCK_HIT, {"id": self.params["HITId"], "account": self.account.name})
        if hit is None:
            raise self.build_not_found_error("HITId")
        with update_hit(self.tx, hit) as locked:
            yield locked

    def reject_parameters(self, *parameters: str) -> None:
        for name in parameters:
            if self.params.get(name):
                raise Unsupported(name)

    def paginate(
        self, name: str, query: Select[Row], key: InstrumentedAttribute[str], serialize: Callable[[Row], Json]
    ) -> Json:
        """Return one page of `query` under `name`. NextToken holds the last `key` (keyset pagination)."""
        if token := self.params.get("NextToken"):
            if not token.startswith(_PAGE_TOKEN_PREFIX):
                raise InvalidParameter("NextToken did not come from an earlier page.")
            query = query.where(key > token.removeprefix(_PAGE_TOKEN_PREFIX))
        page_size = self.params.get("MaxResults", _DEFAULT_PAGE_SIZE)
        rows = self.tx.session.scalars(query.order_by(key).limit(page_size + 1)).all()
        response = {name: [serialize(row) for row in rows[:page_size]], "NumResults": len(rows[:page_size])}
        if len(rows) > page_size:
            response["NextToken"] = _PAGE_TOKEN_PREFIX + getattr(rows[page_size - 1], key.key)
        return response

    def claim_request_token(self, purpose: str, result_id: str) -> str | None:
        """Record UniqueRequestToken for `result_id`. If it was used in the last day, return that use's result
        id.
        """
        if "UniqueRequestToken" not in self.params:
            return None
        key = {"account": self.account.name, "purpose": purpose, "token": self.params["UniqueRequestToken"]}
        now = self.tx.clock()
        if self.tx.insert_if_absent(RequestToken, **key, result_id=result_id, used_at=now):
            return None
        existing = self.tx.session.scalars(select(RequestToken).filter_by(**key).with_for_update()).one()
        if existing.used_at > now - DAY_SECONDS:
            return existing.result_id
        existing.result_id, existing.used_at = result_id, now
        return None

    def reject_duplicate_token(self, purpose: str, result_id: str) -> None:
        if self.claim_request_token(purpose, result_id):
            token = self.params["UniqueRequestToken"]
            raise RequestError(
                "DuplicateRequest", f'The idempotency token "{token}" has already been processed.'
            )


Handler = Callable[[ApiCall], Json | None]


def omit_none(**fields: Any) -> Json:
    """Return `fields` without None values, as AWS responses do."""
    return {name: value for name, value in fields.items() if value is not None}
