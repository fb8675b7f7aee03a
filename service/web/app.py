"""The Flask application: the REST API, the dashboard and the answering page."""

from typing import Any

import structlog
from apiflask import APIFlask
from flask import request
from werkzeug.routing import BaseConverter

from service.context import Context
from service.web import (
    answering,
    api_docs,
    auth,
    current,
    dashboard,
    errors,
    operations,
    own_answers,
    sign_in,
)
from service.web.api import (
    audits,
    comparisons,
    downloads,
    entities,
    files,
    graph,
    lists,
    matching,
    media,
    overrides,
    projects,
    records,
    review,
    tokens,
    workers,
)

API_MODULES = (
    projects,
    records,
    review,
    files,
    downloads,
    matching,
    media,
    workers,
    lists,
    graph,
    entities,
    overrides,
    audits,
    comparisons,
    tokens,
)
MAX_BODY_BYTES = 1_000_000  # an upload's view raises this for itself


class IdConverter(BaseConverter):
    regex = r"[A-Za-z0-9_-]{1,64}"


class RecordIdConverter(BaseConverter):
    """Any text, since a record's id may be a path or a URL."""

    regex = r"[^\x00]+"
    part_isolating = False


class App(APIFlask):
    def log_exception(self, exc_info: Any) -> None:
        # Flask would log the path, and a worker's path contains a signed token.
        structlog.get_logger().error("request failed", endpoint=request.endpoint, exc_info=exc_info)


def bind_context(app: APIFlask, context: Context) -> None:
    """Set the context that the views of `app` use."""
    app.extensions = app.extensions | {"perc": context, "perc_owner": current.OwnerContext(**vars(context))}


def create_app(context: Context) -> APIFlask:
    app = App(__name__, title="PERC", version="1", docs_path=None, spec_path="/api/v1/openapi.json")
    bind_context(app, context)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, OPENAPI_VERSION="3.1.0", SERVERS=[{"url": "/"}])
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.url_map.converters.update(id=IdConverter, record_id=RecordIdConverter)
    app.url_map.merge_slashes = False
    app.before_request(auth.require_owner)
    app.after_request(auth.add_security_headers)
    app.spec_processor(api_docs.complete_spec)
    errors.register_error_handlers(app)
    for module in (answering, own_answers, dashboard, api_docs, operations, sign_in):
        app.register_blueprint(module.blueprint)
    for module in API_MODULES:
        app.register_blueprint(module.blueprint, url_prefix=current.API_PREFIX)
    api_docs.set_operation_ids(app)
    return app
