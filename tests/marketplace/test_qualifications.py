from marketplace.models import HitType
from marketplace.system_qualifications import ADULT, APPROVAL_RATE, APPROVED_COUNT, LOCALE, MASTERS
from perc_db import Database
from tests.marketplace.clients import (
    HIT_TYPE,
    build_external_question,
    raises_api_error,
    require_qualification,
)


def can_accept(worker, hit):
    return worker.post_accept(hit).ok


def test_system_qualifications_come_from_the_invitation(team):
    default = team.invite("ADEFAULT")
    qualified_worker = team.invite(
        "AVETERAN", locale="US-WA", scores={APPROVED_COUNT: 500, MASTERS[0]: 1, ADULT: 1}
    )
    foreign = team.invite("AFOREIGN", locale="GB", scores={APPROVAL_RATE: 80})
    for type_id, comparator, operands, expected in [
        (LOCALE, "EqualTo", {"LocaleValues": [{"Country": "US"}]}, [default, qualified_worker]),
        (
            LOCALE,
            "In",
            {"LocaleValues": [{"Country": "US", "Subdivision": "WA"}, {"Country": "GB"}]},
            [qualified_worker, foreign],
        ),
        (LOCALE, "NotIn", {"LocaleValues": [{"Country": "US"}]}, [foreign]),
        (APPROVAL_RATE, "GreaterThanOrEqualTo", {"IntegerValues": [95]}, [default, qualified_worker]),
        (APPROVED_COUNT, "GreaterThan", {"IntegerValues": [100]}, [qualified_worker]),
        (ADULT, "EqualTo", {"IntegerValues": [1]}, [qualified_worker]),
        (MASTERS[0], "Exists", {}, [qualified_worker]),
    ]:
        hit = team.create_hit(**require_qualification(type_id, Comparator=comparator, **operands))
        assert [
            worker for worker in (default, qualified_worker, foreign) if can_accept(worker, hit)
        ] == expected
    assert (
        team.api.get_qualification_type(QualificationTypeId=LOCALE)["QualificationType"]["Name"]
        == "Worker_Locale"
    )
    for type_id, comparator in [(LOCALE, "LessThan"), (APPROVAL_RATE, "EqualTo")]:
        with raises_api_error("InvalidParameterValue"):
            team.create_hit(
                **require_qualification(type_id, Comparator=comparator, LocaleValues=[{"Country": "US"}])
            )


def test_approvals_raise_the_approved_count(team):
    ann = team.invite()
    hit = team.create_hit(
        **require_qualification(APPROVED_COUNT, Comparator="GreaterThan", IntegerValues=[0])
    )
    assignment_id = ann.complete(team.create_hit())
    assert not can_accept(ann, hit)
    team.api.approve_assignment(AssignmentId=assignment_id)
    assert can_accept(ann, hit)


def test_requester_accepts_or_rejects_qualification_requests(team, requester, clock):
    qualification = team.create_qualification(RetryDelayInSeconds=60)
    hit, ann = team.create_hit(**require_qualification(qualification, ActionsGuarded="Accept")), team.invite()

    def request_qualification():
        ann.http_session.post(
            f"{ann.site}/tasks/{hit['HITTypeId']}/request-qualifications"
        ).raise_for_status()
        requests = team.api.list_qualification_requests(QualificationTypeId=qualification)
        return [row["QualificationRequestId"] for row in requests["QualificationRequests"]]

    assert "Request qualification" in ann.get("/tasks").text
    (request_id,) = request_qualification()
    with raises_api_error("QualificationRequestDoesNotExist"):
        requester.api.accept_qualification_request(QualificationRequestId=request_id)
    team.api.reject_qualification_request(QualificationRequestId=request_id)
    assert request_qualification() == []
    clock.now += 60
    (request_id,) = request_qualification()
    team.api.accept_qualification_request(QualificationRequestId=request_id, IntegerValue=7)
    score = team.api.get_qualification_score(QualificationTypeId=qualification, WorkerId="AANN")
    assert score["Qualification"]["IntegerValue"] == 7
    assert can_accept(ann, hit)

    updated = team.api.update_qualification_type(QualificationTypeId=qualification, AutoGranted=True)
    assert updated["QualificationType"].items() >= {"AutoGrantedValue": 1, "Description": "Ours"}.items()
    ann = team.invite("ABOB")
    assert request_qualification() == []
    assert can_accept(ann, hit)


def test_deleted_type_frees_its_name_and_keeps_guarding_existing_hits(team):
    qualification = team.create_qualification("Members")
    team.grant_qualification(qualification, "AANN")
    hit, _ = team.create_hit(**require_qualification(qualification)), team.create_hit()
    listed = team.api.list_hits_for_qualification_type(QualificationTypeId=qualification)["HITs"]
    assert [row["HITId"] for row in listed] == [hit["HITId"]]

    team.api.delete_qualification_type(QualificationTypeId=qualification)
    assert team.api.list_qualification_types(MustBeRequestable=False)["QualificationTypes"] == []
    assert team.create_qualification("Members") != qualification
    with raises_api_error("QualificationTypeDoesNotExist"):
        team.api.create_hit_with_hit_type(
            HITTypeId=hit["HITTypeId"], Question=build_external_question(), LifetimeInSeconds=60
        )
    assert [can_accept(team.invite(worker_id), hit) for worker_id in ("ABOB", "AANN")] == [False, True]


def test_notification_settings_are_stored(team, database_url):
    type_id = team.api.create_hit_type(**HIT_TYPE)["HITTypeId"]
    notification = {
        "Destination": "topic",
        "Transport": "SNS",
        "Version": "2014-08-15",
        "EventTypes": ["HITExpired"],
    }
    with raises_api_error("InvalidParameterValue", "Notification"):
        team.api.update_notification_settings(HITTypeId=type_id, Active=True)
    team.api.update_notification_settings(HITTypeId=type_id, Notification=notification, Active=True)
    team.api.update_notification_settings(HITTypeId=type_id, Active=False)
    database = Database(database_url)
    with database.read() as session:
        stored = session.get_one(HitType, type_id)
    database.close()
    assert (stored.notification, stored.notification_active) == (notification, False)
