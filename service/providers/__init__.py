"""Adapters for the services that recruit and pay workers."""

from service.context import Context
from service.models import Project
from service.providers.base import (
    AccountStatement,
    CrowdProvider,
    PaymentPending,
    PermanentProviderError,
    ProviderError,
    SlotResult,
    WorkerSession,
)
from service.providers.mturk import MTurkProvider
from service.providers.none import NullProvider
from service.providers.own_marketplace import OwnMarketplaceProvider, SimulatedProvider, TeamProvider
from service.providers.prolific import ProlificProvider

__all__ = [
    "AccountStatement",
    "CrowdProvider",
    "OwnMarketplaceProvider",
    "PaymentPending",
    "PermanentProviderError",
    "ProviderError",
    "SlotResult",
    "WorkerSession",
]

PROVIDER_CLASSES: dict[str, type[CrowdProvider]] = {
    "simulated": SimulatedProvider,
    "team": TeamProvider,
    "mturk": MTurkProvider,
    "prolific": ProlificProvider,
    "none": NullProvider,
}


def get_provider_class(project: Project) -> type[CrowdProvider]:
    return PROVIDER_CLASSES[project.crowd]


def create_provider(context: Context, project: Project) -> CrowdProvider:
    return get_provider_class(project)(context, project)
