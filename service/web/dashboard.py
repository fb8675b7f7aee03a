"""The dashboard's HTML shell. The modules in static/js render each page from the REST API."""

from apiflask import APIBlueprint
from flask import render_template

from perc.options import CLUSTERERS, COLUMN_TYPES, STRATEGIES
from perc.simulation.workers import CROWDS
from service import providers
from service.web import current

blueprint = APIBlueprint("dashboard", __name__, enable_openapi=False)

PROVIDER_ATTRIBUTES = ("asks_people", "by_invitation", "simulated", "real_money", "default_pairs")


@blueprint.get("/")
@blueprint.get("/tokens")
@blueprint.get("/projects/<id:project_id>")
@blueprint.get("/projects/<id:project_id>/<id:tab>")
def show_page(**_path_parameters: str) -> str:
    choices = {
        "crowds": {
            name: {key: getattr(provider_class, key) for key in PROVIDER_ATTRIBUTES}
            for name, provider_class in providers.PROVIDER_CLASSES.items()
        },
        "strategies": STRATEGIES,
        "clusterers": CLUSTERERS,
        "simulatedCrowds": list(CROWDS),
        "columnTypes": COLUMN_TYPES,
        "hasModelEndpoint": current.get_context().settings.model_url is not None,
    }
    return render_template("dashboard.html", choices=choices)
