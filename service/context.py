"""What every use case is given."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from itsdangerous import URLSafeSerializer
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from perc_db import Database
from service.errors import NotFoundError
from service.models import Project, Task
from service.settings import Settings

Result = TypeVar("Result")
Dispatch = Callable[[Task, str, str | None], None]
"""Sends a task with a project's id to a queue, by default the task's shared one. The message may be lost."""

_SELECT_PROJECT = select(Project).filter_by(id=bindparam("project"))
_SELECT_PROJECT_FOR_UPDATE = _SELECT_PROJECT.with_for_update(key_share=True)


@dataclass(frozen=True, eq=False)
class Context:
    settings: Settings
    database: Database
    dispatch: Dispatch
    now: Callable[[], float] = time.time
    engine_pool: Callable[..., Any] | None = None  # without one, engine work runs in this process
    worker_queue: str | None = None  # the Celery queue that only this worker consumes

    def run_isolated(self, key: str, function: Callable[..., Result], *args: Any) -> Result:
        """Return `function(context, *args)` from the memory-limited child process of `key`.

        `function`, `args` and the result are pickled. Raises `EngineProcessError` if the child ends first.
        """
        if self.engine_pool is None:
            return function(self, *args)
        return cast(Result, self.engine_pool(key, function, *args))

    def read(self, streaming: bool = False) -> AbstractContextManager[Session]:
        return self.database.read(streaming)

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[Session]:
        """A transaction whose messages go out only once it has committed."""
        with self.database.write(durable) as session:
            messages = session.info["messages"] = []
            session.info["now"] = self.now()
            yield session
        for message in messages:
            self.dispatch(*message)

    @contextmanager
    def lock_project(self, project_id: str) -> Iterator[tuple[Session, Project]]:
        """A transaction that has the project to itself."""
        with self.write() as session:
            yield (
                session,
                _require_project(session.scalar(_SELECT_PROJECT_FOR_UPDATE, {"project": project_id})),
            )

    def get_project(self, project_id: str) -> Project:
        with self.read() as session:
            return _require_project(session.scalar(_SELECT_PROJECT, {"project": project_id}))

    def get_signer(self, purpose: str) -> URLSafeSerializer:
        return URLSafeSerializer(self.settings.secret_key.get_secret_value(), salt=purpose)


def get_transaction_time(session: Session) -> float:
    """When this write transaction began."""
    return float(session.info["now"])


def _require_project(project: Project | None) -> Project:
    if project is None:
        raise NotFoundError("There is no such project.")
    return project
