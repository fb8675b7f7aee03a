"""The per-request unit of work: a session, the accounts and the clock."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

from sqlalchemy import Executable, Table, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from marketplace.config import Config
from marketplace.models import Assignment, Base, Hit, HitType


@dataclass(frozen=True)
class Transaction:
    """To prevent deadlock, rows are locked in one order: token, type or qualification; HITs by id; funds."""

    session: Session
    config: Config
    clock: Callable[[], float]
    # The session's identity map holds weak references, so it would load a type again for each HIT.
    _hit_types: dict[str, HitType | None] = field(default_factory=dict)

    def find_hit_type(self, type_id: str) -> HitType | None:
        if type_id not in self._hit_types:
            self._hit_types[type_id] = self.session.get(HitType, type_id)
        return self._hit_types[type_id]

    def get_hit_type(self, row: Hit | Assignment) -> HitType:
        return cast(HitType, self.find_hit_type(row.type_id))

    def insert_if_absent(self, model: type[Base], **values: Any) -> bool:
        """Insert a row and return True, or False if its key exists. Blocks on a concurrent insert of that
        key.
        """
        statement = _build_insert_if_absent(
            self.session.get_bind().dialect.name, cast(Table, model.__table__)
        )
        return self.session.scalar(statement, values) is not None

    def upsert(self, model: type[Base], key: dict[str, Any], values: dict[str, Any]) -> None:
        if not self.insert_if_absent(model, **key, **values):
            self.session.execute(update(model).filter_by(**key).values(values))


@cache
def _build_insert_if_absent(dialect: str, table: Table) -> Executable:
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    return insert.on_conflict_do_nothing().returning(*table.primary_key)
