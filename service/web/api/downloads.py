"""Downloads, each as CSV and as an Excel workbook."""

from collections.abc import Callable, Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import Any

from apiflask import APIBlueprint, FileSchema
from flask import Response

from perc.tables import MEDIA_TYPES, write_table
from service.queries import exports
from service.queries.exports import Export
from service.web import current
from service.web.schemas.common import RequestSchema
from service.web.schemas.downloads import ClustersQuery, MergedQuery, RoundQuery

blueprint = APIBlueprint("downloads", __name__)

FILE_FORMATS = ("csv", "xlsx")
SPOOL_CHUNK_BYTES = 1 << 16


def route_download(
    name: str, query_schema: type[RequestSchema] | None = None
) -> Callable[[Callable[..., Export]], None]:
    """Serve the decorated function's table as `name.csv` and `name.xlsx`."""

    def add_route(export: Callable[..., Export], file_format: str) -> None:
        def download(**arguments: Any) -> Response:
            return _build_response(name, file_format, export(**arguments))

        download.__name__, download.__doc__ = f"{export.__name__}_{file_format}", export.__doc__
        view = blueprint.output(FileSchema(), content_type=MEDIA_TYPES[file_format])(download)
        if query_schema:
            view = blueprint.input(query_schema, "query", arg_name="query")(view)
        blueprint.get(f"/projects/<id:project_id>/{name}.{file_format}")(view)

    def add_routes(export: Callable[..., Export]) -> None:
        for file_format in FILE_FORMATS:
            add_route(export, file_format)

    return add_routes


@route_download("clusters", ClustersQuery)
def download_clusters(project_id: str, query: ClustersQuery) -> Export:
    """Download `id,entity`, then each record's own columns."""
    project = current.get_project(project_id)
    return exports.export_clusters(
        current.get_context(), project, query.round, query.confidence, query.min_confidence
    )


@route_download("merged", MergedQuery)
def download_merged(project_id: str, query: MergedQuery) -> Export:
    """Download one row per entity: `entity`, the `ids` that it came from, and a value for each column."""
    project = current.get_project(project_id)
    return exports.export_merged(current.get_context(), project, query.rules or {}, query.min_confidence)


@route_download("answers")
def download_answers(project_id: str) -> Export:
    """Download every answer that counts, oldest first. An answer is 1, 0 or unsure."""
    return exports.export_answers(current.get_context(), current.get_project(project_id))


@route_download("questions", RoundQuery)
def download_questions(project_id: str, query: RoundQuery) -> Export:
    """Download `left,right,reason,answers_wanted`: the pairs selected after a round, or queued now."""
    return exports.export_questions(current.get_context(), current.get_project(project_id), query.round)


@route_download("payments")
def download_payments(project_id: str) -> Export:
    """Download what each worker has earned."""
    return exports.export_payments(current.get_context(), current.get_project(project_id))


@route_download("ledger")
def download_ledger(project_id: str) -> Export:
    """Download every movement of money. A deleted project keeps its ledger."""
    context = current.get_context()
    return exports.export_ledger(context, context.get_project(project_id))


def _build_response(name: str, file_format: str, export: Export) -> Response:
    chunks = write_table(export.header, export.rows, file_format)
    file_name = name if export.round is None else f"{name}-round-{export.round}"
    return Response(
        _spool_chunks(chunks) if export.may_fail else chunks,
        mimetype=MEDIA_TYPES[file_format],
        headers={"Content-Disposition": f"attachment; filename={file_name}.{file_format}"},
    )


def _spool_chunks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Consume `chunks` into a temporary file before returning, so that an error can still set the status."""

    def read_spool() -> Iterator[bytes]:
        with TemporaryFile() as spool:
            spool.writelines(chunks)
            spool.seek(0)
            yield from iter(lambda: spool.read(SPOOL_CHUNK_BYTES), b"")

    spooled = read_spool()
    return chain([next(spooled)], spooled)
