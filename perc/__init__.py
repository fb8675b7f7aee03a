"""Entity resolution by asking people the fewest possible yes/no questions."""

from perc.bindings import Contradiction
from perc.dataframe import resolve_dataframe
from perc.errors import InvalidInput
from perc.model.event_log import Event
from perc.model.rules import RuleConflict
from perc.resolver import Match, Question, Resolver

__all__ = [
    "Contradiction",
    "Event",
    "InvalidInput",
    "Match",
    "Question",
    "Resolver",
    "RuleConflict",
    "resolve_dataframe",
]
