"""Transactions that apply due time-based transitions first.

There is no background process. `Hit.due_at` holds the next expiry, deadline or auto-approval, and the first
request after that time applies it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from flask import current_app
from sqlalchemy import bindparam, select

from marketplace.config import Config
from marketplace.lifecycle import LockedHit, lock_hits
from marketplace.models import Hit
from marketplace.transaction import Transaction
from perc_db import Database

_DUE = select(Hit.id).where(Hit.due_at <= bindparam("now")).order_by(Hit.due_at).limit(100)
_DUE_CHECK_INTERVAL_SECONDS = 0.5  # a write to a HIT always applies its due transitions


class Market:
    def __init__(self, config: Config, clock: Callable[[], float]) -> None:
        self.config = config
        self.clock = clock
        self.database = Database(config.database_url)
        self._last_due_check = -math.inf

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[Transaction]:
        self._apply_due_transitions(self.clock())
        with self.database.write() if writes else self.database.read() as session:
            yield Transaction(session, self.config, self.clock)

    def _apply_due_transitions(self, now: float) -> None:
        if abs(now - self._last_due_check) < _DUE_CHECK_INTERVAL_SECONDS:
            return
        while hit_ids := self._find_due_hit_ids(now):
            with self.database.write() as session:
                tx = Transaction(session, self.config, self.clock)
                for hit in lock_hits(tx, hit_ids):
                    LockedHit(tx, hit).save()
        self._last_due_check = now

    def _find_due_hit_ids(self, now: float) -> Sequence[str]:
        with self.database.read() as session:
            return session.scalars(_DUE, {"now": min(now, self.clock())}).all()  # a clock can be set back


def get_market() -> Market:
    market: Market = current_app.extensions["market"]
    return market
