"""The four promises, checked against the marketplace's own account through boto3."""

import math
from collections import Counter

from sqlalchemy import func, select

from service import providers
from service.projects import reconcile
from service.providers.turk_xml import parse_answer_fields
from service.questions import events


def list_hits(crowd):
    hit_type = crowd.project.crowd_state.get("hit_type")
    return [hit for hit in crowd.api.iterate_items("list_hits", "HITs") if hit["HITTypeId"] == hit_type]


def assert_running_invariants(context, project_id):
    """What must hold at every moment."""
    project = context.get_project(project_id)
    with context.read() as session:
        assert reconcile.sum_ledger(session, project_id) == (project.spent, project.reserved)
    assert project.spent + project.reserved <= project.budget
    if project.crowd_state:
        crowd = providers.create_provider(context, project)
        provider = crowd.fetch_statement()
        assert project.spent <= provider.spent
        assert provider.spent + provider.held <= project.spent + project.reserved
        assert set(Counter(hit["RequesterAnnotation"] for hit in list_hits(crowd)).values()) <= {1}


def assert_final_invariants(context, project_id, drafts=None):
    """Assert what must hold once a project has finished, and return its answer count.

    `drafts` has (saved answer count, pair count) by assignment id, for HITs whose form was not submitted.
    """
    assert_running_invariants(context, project_id)
    project = context.get_project(project_id)
    crowd = providers.create_provider(context, project)
    assert (project.state, project.reserved) == ("finished", 0)
    expected_spent = expected_answer_count = 0
    for hit in list_hits(crowd):
        for assignment in crowd.api.iterate_items(
            "list_assignments_for_hit", "Assignments", HITId=hit["HITId"]
        ):
            if "Answer" in assignment:
                answer_count, charge = len(parse_answer_fields(assignment["Answer"])), project.price
            else:
                answer_count, pair_count = (drafts or {}).get(assignment["AssignmentId"], (0, 1))
                charge = math.ceil(project.price * answer_count / pair_count)
            assert assignment["AssignmentStatus"] == ("Approved" if answer_count else "Rejected")
            expected_spent += charge
            expected_answer_count += answer_count
    assert project.spent == expected_spent
    with context.read() as session:
        stored = session.scalar(select(func.count()).where(events.build_answer_filter(project_id)))
    assert stored == project.answer_count == expected_answer_count
    return stored
