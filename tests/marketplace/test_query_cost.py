from contextlib import closing

import pytest
from sqlalchemy import Pool, event, insert, select

from marketplace.models import Hit
from perc_db import Database
from tests.support.parametrize import run_on_sqlite


@pytest.fixture
def instruction_log():
    """Grows by one for each instruction that SQLite runs."""
    executed = []

    def install_counter(connection, *_):
        connection.set_progress_handler(lambda: executed.append(None), 1)

    event.listen(Pool, "checkout", install_counter)
    yield executed
    event.remove(Pool, "checkout", install_counter)


@run_on_sqlite
def test_query_cost_is_independent_of_hit_count(requester, database_url, clock, instruction_log):
    ann = requester.invite()

    def count_instructions():
        instruction_log.clear()
        clock.now += 1
        hit = requester.create_hit()
        requester.api.approve_assignment(AssignmentId=ann.complete(hit))
        assert (
            requester.list_reviewable_ids()
            == requester.list_reviewable_ids(HITTypeId=hit["HITTypeId"])
            == [hit["HITId"]]
        )
        assert requester.list_assignments(hit)
        requester.api.update_hit_review_status(HITId=hit["HITId"])
        requester.get_balance()
        return len(instruction_log)

    count_instructions()
    baseline_count = count_instructions()
    with closing(Database(database_url)) as database, database.write() as session:
        finished = dict(session.execute(select(Hit.__table__)).mappings().first())
        waiting = finished | {"status": "Assignable", "decided": 0}
        for prefix, row in [("0", finished), ("V", waiting)]:
            copies = [row | dict.fromkeys(["id", "position"], f"{prefix}{number}") for number in range(1000)]
            session.execute(insert(Hit), copies)
    assert count_instructions() < 1.1 * baseline_count
