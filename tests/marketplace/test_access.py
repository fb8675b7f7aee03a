import requests

from marketplace.market import Market
from tests.marketplace.clients import (
    WorkerClient,
    get_frame_arguments,
    raises_api_error,
    require_qualification,
)


def is_listed(worker, hit):
    return hit["HITTypeId"] in worker.get("/tasks").text


def test_sign_in_requires_a_signed_link(requester, team, site):
    hit = requester.create_hit()
    uninvited = WorkerClient(site)
    link = requester.build_link("AANN")
    other_account = team.build_link("AANN").replace(team.account.access_key, requester.account.access_key)
    for bad in (
        link[:-4],
        other_account,
        link.replace("SANDBOXKEY", "NOBODY"),
        requester.build_link("lowercase"),
    ):
        assert uninvited.http_session.get(bad).status_code == 403
    assert uninvited.get("/tasks").status_code == uninvited.post_accept(hit).status_code == 403
    assert uninvited.http_session.get(link).url == f"{site}/tasks"
    assert is_listed(uninvited, hit)


def test_a_failed_request_does_not_log_the_invitation_link(team, monkeypatch, caplog):
    def fail_transaction(_):
        raise ConnectionError("the database is down")

    link = team.build_link("AANN")
    monkeypatch.setattr(Market, "transaction", fail_transaction)
    assert requests.get(link).status_code == 500
    logged = "".join(record.getMessage() for record in caplog.records if record.levelname == "ERROR")
    assert "site.accept_invitation" in logged
    assert link.rsplit("/", 1)[1] not in logged


def test_cookie_is_scoped_to_the_mount_path_and_honours_proxy_headers(requester):
    def get_cookie(**headers):
        return requests.get(requester.build_link("AANN"), headers=headers, allow_redirects=False).headers[
            "Set-Cookie"
        ]

    assert {"HttpOnly", "SameSite=Lax", "Path=/marketplace"} <= set(get_cookie().split("; "))
    assert "Secure" not in get_cookie().split("; ")
    assert "Secure" in get_cookie(**{"X-Forwarded-Proto": "https"}).split("; ")

    proxied = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "work.example"}
    page = requester.invite().post_accept(requester.create_hit(), headers=proxied)
    assert get_frame_arguments(page)["turkSubmitTo"] == "https://work.example/marketplace"


def test_a_worker_sees_only_the_account_that_invited_them(requester, team):
    sandbox_hit, team_hit = requester.create_hit(), team.create_hit()
    assignment_id = requester.invite("AANN").accept(sandbox_hit)
    team_worker = team.invite("AANN")
    assert is_listed(team_worker, team_hit)
    assert not is_listed(team_worker, sandbox_hit)
    assert team_worker.post_accept(sandbox_hit).status_code == 404
    assert team_worker.get(f"/assignments/{assignment_id}").status_code == 410
    team_worker.return_assignment(assignment_id)
    assert requester.get_status(sandbox_hit) == "Unassignable"


def test_one_browser_keeps_every_invitation(requester, team, site):
    worker, hits = WorkerClient(site), {}
    for inviter, worker_id in [(team, "AFIRST"), (team, "ASECOND"), (requester, "ATHIRD")]:
        qualification = inviter.create_qualification(worker_id)
        inviter.grant_qualification(qualification, worker_id)
        hits[worker_id] = inviter.create_hit(**require_qualification(qualification))
        worker.http_session.get(inviter.build_link(worker_id))
    for worker_id, hit in hits.items():
        assert is_listed(worker, hit)
        assert get_frame_arguments(worker.post_accept(hit))["workerId"] == worker_id


def test_on_a_shared_computer_the_latest_link_decides_who_works(team):
    shared_browser = team.invite("AANN")
    shared_browser.http_session.get(team.build_link("ABOB"))
    assert get_frame_arguments(shared_browser.post_accept(team.create_hit()))["workerId"] == "ABOB"


def test_revoking_ends_access_at_once_and_frees_the_hit(team):
    qualification = team.create_qualification()
    hit, open_to_all = team.create_hit(**require_qualification(qualification)), team.create_hit()
    team.grant_qualification(qualification, "AANN")
    ann = team.invite("AANN")
    assert not is_listed(team.invite("ABOB"), hit)
    assignment_id, unaffected = ann.accept(hit), ann.accept(open_to_all)

    key = {"QualificationTypeId": qualification, "WorkerId": "AANN"}
    team.api.disassociate_qualification_from_worker(**key)
    with raises_api_error("InvalidQualificationState", "can be called with a status of: Granted"):
        team.api.get_qualification_score(**key)
    assert not is_listed(ann, hit)
    assert ann.get(f"/tasks/{hit['HITTypeId']}").status_code == ann.post_accept(hit).status_code == 404
    assert (
        ann.get(f"/assignments/{assignment_id}").status_code == ann.submit(assignment_id).status_code == 410
    )
    assert team.get_status(hit) == "Assignable"
    assert ann.submit(unaffected).ok

    team.grant_qualification(qualification, "AANN")
    assert ann.accept(hit)


def test_block_hides_all_groups_until_deleted(team):
    hit, ann = team.create_hit(), team.invite("AANN")
    ann.accept(hit)
    team.api.create_worker_block(WorkerId="AANN", Reason="Clicks at random")
    assert team.api.list_worker_blocks()["WorkerBlocks"] == [
        {"WorkerId": "AANN", "Reason": "Clicks at random"}
    ]
    assert (is_listed(ann, hit), ann.post_accept(hit).status_code, team.get_status(hit)) == (
        False,
        404,
        "Assignable",
    )
    team.api.delete_worker_block(WorkerId="AANN")
    assert ann.accept(hit)


def test_requirements_compare_the_workers_value(team):
    qualification = team.create_qualification()
    team.grant_qualification(qualification, "AANN", IntegerValue=5)
    ann, bob = team.invite("AANN"), team.invite("ABOB")
    for comparator, values, admitted in [
        ("LessThan", [5], []),
        ("LessThanOrEqualTo", [5], [ann]),
        ("GreaterThan", [5], []),
        ("GreaterThanOrEqualTo", [5], [ann]),
        ("EqualTo", [5], [ann]),
        ("NotEqualTo", [5], []),
        ("In", [4, 5], [ann]),
        ("NotIn", [4, 6], [ann]),
        ("DoesNotExist", [], [bob]),
    ]:
        hit = team.create_hit(
            **require_qualification(qualification, Comparator=comparator, IntegerValues=values)
        )
        assert [worker for worker in (ann, bob) if is_listed(worker, hit)] == admitted, comparator
    with raises_api_error("InvalidParameterValue", "IntegerValues"):
        team.create_hit(**require_qualification(qualification, Comparator="EqualTo"))


def test_a_requirement_guards_only_the_actions_it_names(team):
    qualification, ann = team.create_qualification(), team.invite()
    for guarded, preview in [("Accept", 200), ("PreviewAndAccept", 403)]:
        hit = team.create_hit(
            Title=f"Guards {guarded}.", **require_qualification(qualification, ActionsGuarded=guarded)
        )
        assert hit["Title"] in ann.get("/tasks").text
        assert ann.get(f"/tasks/{hit['HITTypeId']}").status_code == preview
        assert ann.post_accept(hit).status_code == 403


def test_qualification_types_are_unique_searchable_and_private(requester, team):
    expected_id, _ = team.create_qualification("Project 100%"), team.create_qualification("Project 1000")
    with raises_api_error(
        "QualificationTypeAlreadyExists", "already created a QualificationType with this name"
    ):
        team.create_qualification("Project 100%")
    requester.create_qualification("Project 100%")
    found = team.api.list_qualification_types(
        Query="project 100%", MustBeRequestable=False, MustBeOwnedByCaller=True
    )
    assert found["QualificationTypes"] == [
        team.api.get_qualification_type(QualificationTypeId=expected_id)["QualificationType"]
    ]
    with raises_api_error("QualificationTypeDoesNotExist"):
        requester.grant_qualification(expected_id, "AANN")
    with raises_api_error("QualificationTypeDoesNotExist"):
        requester.create_hit(**require_qualification(expected_id))
    with raises_api_error("QualificationDoesNotExist"):
        team.api.get_qualification_score(QualificationTypeId=expected_id, WorkerId="AANN")

    team.grant_qualification(expected_id, "AANN")
    qualified_workers = team.api.list_workers_with_qualification_type(
        QualificationTypeId=expected_id, Status="Granted"
    )
    assert [(row["WorkerId"], row["IntegerValue"]) for row in qualified_workers["Qualifications"]] == [
        ("AANN", 1)
    ]


def test_cross_site_post_is_rejected(team, site):
    hit, ann = team.create_hit(), team.invite()
    foreign = [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}]
    assert {ann.post_accept(hit, headers=headers).status_code for headers in foreign} == {403}
    assert team.get_status(hit) == "Assignable"
    page = ann.post_accept(hit, headers={"Origin": site.removesuffix("/marketplace")})
    assignment_id = get_frame_arguments(page)["assignmentId"]
    assert {ann.return_assignment(assignment_id, headers=headers).status_code for headers in foreign} == {403}
    assert team.get_status(hit) == "Unassignable"


def test_another_persons_link_or_sign_out_ends_the_session(team):
    qualification = team.create_qualification()
    team.grant_qualification(qualification, "AANN")
    hit, browser = team.create_hit(**require_qualification(qualification)), team.invite("AANN")
    team.api.approve_assignment(AssignmentId=browser.complete(team.create_hit(Reward="0.77")))
    assignment_id = browser.accept(hit)

    page = browser.http_session.get(team.build_link("ABOB", "Bob"))
    assert "0.77" not in page.text
    assert browser.post_accept(hit).status_code == 404
    assert browser.get(f"/assignments/{assignment_id}").status_code == 410

    assert "signed out" in browser.http_session.post(f"{browser.site}/sign-out").text
    assert not browser.http_session.cookies
    assert browser.get("/tasks").status_code == 403
