"""The strategies and clusterers that can be chosen by name. Importing this loads none of them."""

from importlib import import_module

from perc.errors import InvalidInput
from perc.model.column_types import ColumnType
from perc.model.strategy import Strategy

_STRATEGY_CLASSES = {
    "auto": ("perc.auto", "Auto"),
    "perc": ("perc.paper.perc", "Perc"),
    "minmax": ("perc.paper.minmax", "MinMax"),
    "bdense": ("perc.paper.bdense", "BDense"),
    "transitive": ("perc.paper.transitive", "Transitive"),
    "random": ("perc.paper.uniform", "Uniform"),
}

STRATEGIES = tuple(_STRATEGY_CLASSES)
SELECTORS = tuple(name for name in STRATEGIES if name != "auto")  # those of the paper
CLUSTERERS = ("scc", "best", "first", "pivot", "vote")
COLUMN_TYPES = tuple(column_type.value for column_type in ColumnType)


def check_choice(option: str, name: str, choices: tuple[str, ...]) -> None:
    if name not in choices:
        raise InvalidInput(f"{option} must be one of {', '.join(choices)}, not {name!r}")


def load_strategy_class(name: str) -> type[Strategy]:
    module, class_name = _STRATEGY_CLASSES[name]
    found: type[Strategy] = getattr(import_module(module), class_name)
    return found
