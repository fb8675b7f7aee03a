"""The OpenAPI document, and its page, which is served without a CDN."""

from importlib.resources import files
from typing import Any

from apiflask import APIBlueprint, APIFlask
from flask import render_template

from service.web.schemas.records import RecordsBody

blueprint = APIBlueprint(
    "manual",
    __name__,
    enable_openapi=False,
    static_folder=str(files("flask_swagger_ui") / "dist"),
    static_url_path="/api/docs/static",
)


@blueprint.get("/api/docs")
def show_page() -> str:
    return render_template("manual.html")


def complete_spec(spec: Any) -> Any:
    """Add what APIFlask does not derive: the bearer token, and the JSON form of a records upload."""
    upload = spec["paths"]["/api/v1/projects/{project_id}/records"]["post"]
    upload["requestBody"]["content"]["application/json"] = {"schema": RecordsBody.model_json_schema()}
    spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return spec | {"security": [{"token": []}]}


def set_operation_ids(app: APIFlask) -> None:
    """Give each documented operation its view function's name as `operationId`."""
    for view in app.view_functions.values():
        if hasattr(view, "_spec"):
            app.doc(operation_id=view.__name__)(view)
