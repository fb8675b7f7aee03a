"""Strategies compared on a project's own data."""

from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, ProjectKey


class Comparison(Base):
    """A project's latest comparison. It is over when every strategy has a result."""

    __tablename__ = "comparisons"

    project_id: Mapped[ProjectKey]
    id: Mapped[str]  # lets a worker see that the comparison it is running has been replaced
    strategies: Mapped[list[str]]
    crowd: Mapped[str]
    answers: Mapped[int]  # the most that one strategy may buy
    sample: Mapped[int]  # how many records they run on
    progress: Mapped[float] = mapped_column(default=0.0)
    results: Mapped[list[Any]] = mapped_column(default=list)  # in the order of `strategies`

    @property
    def running(self) -> str | None:
        return next(iter(self.strategies[len(self.results) :]), None)
