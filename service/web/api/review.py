"""What needs the owner's attention."""

from collections.abc import Sequence
from typing import Any

from apiflask import APIBlueprint

from service.queries import review
from service.web import current
from service.web.schemas.common import Paging
from service.web.schemas.review import MAX_REVIEW_RECORDS, OverruledPage, ReviewPage

blueprint = APIBlueprint("review", __name__)


@blueprint.get("/projects/<id:project_id>/review")
@blueprint.input(Paging, "query", arg_name="paging")
@blueprint.output(ReviewPage)
def list_review_items(project_id: str, paging: Paging) -> dict[str, Any]:
    """List up to 200 entities in doubt, the most doubtful first. An override on one takes it off the list."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        page = _paginate(review.list_open_items(session, project_id), paging)
        return page | {"items": review.describe_items(session, project, page["items"], MAX_REVIEW_RECORDS)}


@blueprint.get("/projects/<id:project_id>/overruled-answers")
@blueprint.input(Paging, "query", arg_name="paging")
@blueprint.output(OverruledPage)
def list_overruled_answers(project_id: str, paging: Paging) -> dict[str, Any]:
    """List up to 1,000 pairs on which the result goes against most answers, the largest majority first."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        page = _paginate(review.list_overruled_pairs(session, project_id), paging)
        return page | {"items": review.describe_overruled_pairs(session, project, page["items"])}


def _paginate(items: Sequence[Any], paging: Paging) -> dict[str, Any]:
    end = paging.offset + paging.limit
    next_offset = end if end < len(items) else None
    return {"items": items[paging.offset : end], "next_offset": next_offset, "total": len(items)}
