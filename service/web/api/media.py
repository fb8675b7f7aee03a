"""Media for the records, and a look at the page that workers will see."""

from typing import Any

from apiflask import APIBlueprint
from flask import url_for

from service.datasets import media_upload
from service.web import current
from service.web.api.files import allow_large_bodies
from service.web.schemas.media import (
    MAX_LISTED_PATHS,
    PREVIEW_TTL_SECONDS,
    MediaReceipt,
    MediaUpload,
    Preview,
)

blueprint = APIBlueprint("media", __name__)
blueprint.before_request(allow_large_bodies)


@blueprint.post("/projects/<id:project_id>/media")
@blueprint.input(MediaUpload, "files", arg_name="upload")
@blueprint.output(MediaReceipt)
def add_media(project_id: str, upload: MediaUpload) -> dict[str, Any]:
    """Add the files that cells name, all or none. A file replaces an earlier one at the same path."""
    receipt = media_upload.add_media(
        current.get_context(), current.get_project(project_id).id, upload.file.read()
    )
    return {
        "stored": receipt.stored,
        "skipped": receipt.skipped[:MAX_LISTED_PATHS],
        "skipped_count": len(receipt.skipped),
        "missing": receipt.missing[:MAX_LISTED_PATHS],
        "missing_count": len(receipt.missing),
    }


@blueprint.get("/projects/<id:project_id>/preview")
@blueprint.output(Preview)
def get_preview_url(project_id: str) -> dict[str, str]:
    """Get an address of the answering page on a few of the records. It leases and submits nothing."""
    context = current.get_context()
    key = [current.get_project(project_id).id, int(context.now()) + PREVIEW_TTL_SECONDS]
    return {
        "url": url_for(
            "answering.show_example", token=context.get_signer("example").dumps(key), _external=True
        )
    }
