"""The WSGI application: the Requester API and the workers' site."""

import re
import time
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, request
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.routing import BaseConverter

from marketplace.api.endpoint import api
from marketplace.config import Config
from marketplace.market import Market
from marketplace.models import ID_PATTERN
from marketplace.site.frame import frame
from marketplace.site.views import site


def create_app(config: Config, clock: Callable[[], float] = time.time) -> Flask:
    """Build the application. `clock` returns epoch seconds and drives expiry, deadlines and auto-approval."""
    app = _App(__name__, static_folder="site/static", template_folder="site/templates")
    app.config.update(MAX_CONTENT_LENGTH=1024**2, MAX_FORM_MEMORY_SIZE=None, SEND_FILE_MAX_AGE_DEFAULT=600)
    app.extensions["market"] = Market(config, clock)
    app.url_map.converters["id"] = _IdConverter
    for blueprint in (api, site, frame):
        app.register_blueprint(blueprint)
    app.add_url_rule("/healthz", "healthz", lambda: {"status": "ok"})
    # Safe without a proxy too: the headers only affect URLs in the response to their sender.
    proxied_app = ProxyFix(_merge_slashes(app.wsgi_app), x_for=0, x_proto=1, x_host=1)
    app.wsgi_app = proxied_app  # type: ignore[method-assign]
    return app


class _App(Flask):
    def log_exception(self, exc_info: Any) -> None:
        # Flask would log the path, and an invitation's path is a credential.
        self.logger.error("request failed: %s", request.endpoint, exc_info=exc_info)


class _IdConverter(BaseConverter):
    regex = ID_PATTERN


def _merge_slashes(app: WSGIApplication) -> WSGIApplication:
    """Collapse repeated slashes in the path: task pages produce them, and a redirect would drop the POST."""

    def middleware(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["PATH_INFO"] = re.sub("//+", "/", environ.get("PATH_INFO", ""))
        return app(environ, start_response)

    return middleware
