import pytest

from perc import InvalidInput
from perc.tables import read_answers, write_csv

HEADER = "left,right,worker,answer\n"
BATCH = "HITId,WorkerId,AssignmentStatus,"


def parse_answers(text):
    return read_answers(text.encode(), "answers.csv")


def test_answers_are_understood_in_the_usual_words():
    words = ["1", "Yes", " same", "0", "NO", "different", "unsure", "Can't tell"]
    answers = parse_answers(HEADER + "".join(f"a,b,ann,{word}\n" for word in words))
    assert [answer.same for answer in answers] == [True] * 3 + [False] * 3 + [None] * 2


def test_exported_answers_read_back():
    rows = [["=a", "b", "@ann", 1, "x"], ["a", "b", "bo", 0, ""], ["a", "c", "bo", "unsure", None]]
    answers = parse_answers("".join(write_csv(["left", "right", "worker", "answer", "reason"], rows)))
    assert answers == [("=a", "b", "@ann", True), ("a", "b", "bo", False), ("a", "c", "bo", None)]


def test_each_blank_worker_is_a_different_person_even_across_files():
    first, second = HEADER + "a,b,,1\na,b,,1\n", HEADER + "a,b,,0\n"
    assert len({answer.worker for answer in parse_answers(first) + parse_answers(second)}) == 3
    assert parse_answers(first) == parse_answers(first)


def test_batch_results_leave_out_rejected_work():
    answers = parse_answers(
        BATCH + "Input.left,Input.right,Answer.comment,Answer.verdict.label,Approve,Reject\n"
        "h1,W1,Approved,a,b,{},Same\n"
        "h1,W2,Rejected,a,b,{},Different\n"
        "h1,W3,Submitted,a,b,hard,Different,,careless\n"
        "h2,W1,Submitted,a,c,no,Different,x,\n"
    )
    assert answers == [("a", "b", "W1", True), ("a", "c", "W1", False)]


def test_batch_results_may_hold_several_pairs_a_hit():
    answers = parse_answers(
        BATCH + "Input.left_id1,Input.right_id1,Input.left_id11,Input.right_id11,Answer.q11,Answer.q1\n"
        "h1,W1,Approved,a,b,c,d,no,yes\n"
        "h2,W1,Approved,e,f,,,,unsure\n"
    )
    assert answers == [("a", "b", "W1", True), ("c", "d", "W1", False), ("e", "f", "W1", None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            HEADER + "a,b,w,maybe\na,a,w,1\n,b,w,1\n",
            "line 2: .*'maybe'.*line 3: .*itself.*line 4: an id is blank",
        ),
        (HEADER + "a,b,w,\n", "line 2: the answer ''"),
        ("left,right\na,b\n", "no column named 'worker', 'answer'"),
        (BATCH + "Input.x,Answer.a\nh,W,Approved,a,1\n", "Input.left and Input.right.*'Input.x'"),
        (
            BATCH + "Input.left,Input.right,Answer.a,Answer.b\nh,W,Approved,a,b,1,0\n",
            "keep one Answer column",
        ),
    ],
)
def test_errors_name_their_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_answers(text)
