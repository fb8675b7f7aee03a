"""Resolves a DataFrame in one call."""

from typing import Any, TypeVar, cast

from perc.errors import InvalidInput, format_names
from perc.model.frames import wrap_frame
from perc.resolver import Resolver

Frame = TypeVar("Frame")


def resolve_dataframe(frame: Frame, *, min_confidence: float | None = None, **options: Any) -> Frame:
    """Return a copy of `frame` with the columns `entity` and `confidence` appended.

    `entity` is the id of the entity's first row. `options` are those of `Resolver`.
    """
    import narwhals as nw  # imported here so that `import perc` stays fast

    table = wrap_frame(frame)
    if table is None:
        raise InvalidInput(f"frame must be a pandas, Polars or PyArrow frame, not {type(frame).__name__}")
    if existing := [name for name in ("entity", "confidence") if name in table.columns]:
        raise InvalidInput(f"the frame already has {format_names(existing)}; rename or drop these columns")
    resolver = Resolver(table.to_native(), **options)
    entities = list(resolver.clusters(min_confidence=min_confidence).values())
    confidences = list(resolver.get_confidences(min_confidence=min_confidence).values())
    backend = nw.get_native_namespace(table)
    result = table.with_columns(
        nw.new_series("entity", entities, backend=backend),
        nw.new_series("confidence", confidences, nw.Float64, backend=backend),
    )
    is_lazy = isinstance(nw.from_native(frame, pass_through=True), nw.LazyFrame)
    return cast(Frame, (result.lazy() if is_lazy else result).to_native())
