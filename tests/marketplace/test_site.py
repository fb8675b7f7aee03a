from xml.etree import ElementTree

import requests

from tests.marketplace.clients import build_html_question, get_frame_arguments, get_frame_url


def parse_answers(assignment):
    return {name.text: value.text for name, value in ElementTree.fromstring(assignment["Answer"])}


def test_the_frame_gets_the_arguments_that_mturk_gave(requester, site):
    hit, ann = requester.create_hit(), requester.invite("AANN")
    preview = get_frame_arguments(ann.get(f"/tasks/{hit['HITTypeId']}"))
    assert preview == {"slot": "7", "hitId": hit["HITId"], "assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}
    assert ann.submit(preview["assignmentId"]).status_code == 400

    page = ann.post_accept(hit)
    assignment_id = page.url.removeprefix(f"{site}/assignments/")
    assert get_frame_url(page).startswith("http://127.0.0.1/task?slot=7&")
    assert get_frame_arguments(page) == preview | {
        "assignmentId": assignment_id,
        "workerId": "AANN",
        "turkSubmitTo": site,
    }
    assert 'sandbox="allow-scripts allow-forms"' in page.text


def test_hits_are_assigned_oldest_first_and_resumed(requester):
    hits = [requester.create_hit(MaxAssignments=2) for _ in range(2)]
    ann = requester.invite()
    for hit in hits:
        arguments = get_frame_arguments(ann.post_accept(hit))
        assert arguments["hitId"] == hit["HITId"]
        assert ann.complete(hit) == arguments["assignmentId"]
    assert ann.accept(hits[0]) is None
    assert "Nothing to do" in ann.get("/tasks").text
    assert "<strong>2</strong> available" in requester.invite("ABOB").get("/tasks").text


def test_a_script_gets_the_next_page_without_a_redirect(requester):
    hit, ann = requester.create_hit(), requester.invite()
    request_options = {"headers": {"Prefer": "return=representation"}, "allow_redirects": False}
    page = ann.post_accept(hit, **request_options)
    assignment_id = get_frame_arguments(page)["assignmentId"]
    assert page.headers["Content-Location"].endswith(f"/assignments/{assignment_id}")
    assert ann.submit(assignment_id).ok
    page = ann.post_accept(hit, **request_options)
    assert page.headers["Content-Location"].endswith("/waiting")
    assert "Waiting for the next task" in page.text


def test_a_returned_hit_can_be_taken_again_but_not_submitted(requester):
    hit, ann = requester.create_hit(), requester.invite()
    returned = ann.accept(hit)
    assert ann.return_assignment(returned).ok
    assert ann.return_assignment(returned).ok
    assert ann.accept(hit) not in (None, returned)
    assert ann.submit(returned).status_code == 410


def test_late_submit_returns_410_and_frees_the_slot(requester, clock):
    hit, ann = requester.create_hit(), requester.invite("AANN")
    assignment_id = ann.accept(hit)
    clock.now += 600
    response = ann.submit(assignment_id)
    assert response.status_code == 410
    assert "Sorry, the time for this task ran out" in response.text
    requester.invite("ABOB").complete(hit)
    assert [assignment["WorkerId"] for assignment in requester.list_assignments(hit)] == ["ABOB"]


def test_submit_is_idempotent(requester, clock):
    hit, ann = requester.create_hit(), requester.invite()
    assignment_id = ann.accept(hit)
    assert ann.submit(assignment_id, hitId=hit["HITId"]).status_code == 400
    first = ann.submit(assignment_id, "//mturk//externalSubmit/", same="yes")
    assert (first.status_code, first.history) == (200, [])
    ann.return_assignment(assignment_id)
    clock.now += 5000
    assert ann.submit(assignment_id, same="no").text == first.text
    assert [parse_answers(assignment) for assignment in requester.list_assignments(hit)] == [{"same": "yes"}]


def test_text_is_escaped_in_answers_and_pages(requester):
    special_text = "<script>AT&T ]]> 🙂 שלום\r\n"
    hit, ann = requester.create_hit(Title=special_text, Description=special_text), requester.invite()
    for page in (ann.get("/tasks"), ann.post_accept(hit)):
        assert "&lt;script&gt;AT&amp;T ]]&gt; 🙂" in page.text
        assert "<script>" not in page.text
    ann.submit(ann.accept(hit), **{special_text: special_text, "many": ["a", "b"], "control": "\x00"})
    assert parse_answers(requester.list_assignments(hit)[0]) == {
        special_text: special_text,
        "many": "a|b",
        "control": "\ufffd",
    }


def test_an_html_question_is_served_in_a_sandbox(requester):
    hit = requester.create_hit(Question=build_html_question("<p>Same?</p>"))
    content = requests.get(get_frame_url(requester.invite().post_accept(hit)))
    assert content.text == "<p>Same?</p>"
    assert content.headers["Content-Security-Policy"] == "sandbox allow-scripts allow-forms"
