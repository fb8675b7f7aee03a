"""The current request's context and project."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from flask import current_app, request
from sqlalchemy.orm import Session

from service.context import Context
from service.errors import NotFoundError
from service.models import Project

API_PREFIX = "/api/v1"


class OwnerContext(Context):
    """The context of REST requests. It refuses to lock a deleted project.

    A request that began before the deletion could otherwise store rows after the erase step has run.
    """

    @contextmanager
    def lock_project(self, project_id: str) -> Iterator[tuple[Session, Project]]:
        with super().lock_project(project_id) as (session, project):
            yield session, _require_not_deleted(project)


def get_context() -> Context:
    key = "perc_owner" if request.path.startswith(API_PREFIX) else "perc"
    return cast(Context, current_app.extensions[key])


def get_project(project_id: str) -> Project:
    """Return the project. Raise NotFoundError if it does not exist or was deleted."""
    return _require_not_deleted(get_context().get_project(project_id))


def _require_not_deleted(project: Project) -> Project:
    if project.deleted:
        raise NotFoundError("This project was deleted.")
    return project
