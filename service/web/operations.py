"""Liveness, readiness and metrics."""

from apiflask import APIBlueprint
from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from service.queries import health
from service.queries.metrics import MetricsCollector
from service.web import current

blueprint = APIBlueprint("operations", __name__, enable_openapi=False)


@blueprint.get("/healthz")
def check_liveness() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/readyz")
def check_readiness() -> dict[str, str]:
    """Ready once the database answers, has its tables and has disk space. Requests need no broker."""
    health.check_database(current.get_context())
    return {"status": "ok"}


@blueprint.get("/metrics")
def get_metrics() -> Response:
    return Response(
        generate_latest(MetricsCollector(current.get_context())), content_type=CONTENT_TYPE_LATEST
    )
