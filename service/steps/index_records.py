"""Build the missing segments of the search index, one in each transaction."""

from service.context import Context
from service.datasets import search_index

MAX_SEGMENTS_PER_RUN = 20  # so that a large project does not keep a worker thread from other steps


def index_records(context: Context, project_id: str) -> float | None:
    with context.read() as session:
        missing = search_index.list_missing_segments(session, context.get_project(project_id))
    for part in missing[:MAX_SEGMENTS_PER_RUN]:
        with context.lock_project(project_id) as (session, project):
            if not project.deleted:
                search_index.store_segment(session, project, part)
    return 0 if len(missing) > MAX_SEGMENTS_PER_RUN else None
