"""Why a project is paused or has ended. Code reads `reason_code`; `reason` is only for display."""

from service.models import Project, ReasonCode

MESSAGES: dict[ReasonCode, str] = {
    "owner_paused": "Paused by the owner.",
    "owner_stopped": "Stopped by the owner.",
    "provider_paused": "The study was paused on Prolific's site.",
    "provider_stopped": "The study was stopped on Prolific's site.",
    "deleted": "Deleted by the owner.",
    "no_crowd": "Matched without a crowd. Choose a crowd to have the uncertain pairs checked.",
    "no_shown_column": "Every column that workers saw has been erased. Choose others to show, then resume.",
    "budget_spent": "It spent its budget.",
    "answer_limit": "It reached its answer limit.",
    "nothing_to_ask": "No question is left that is worth its price.",
    "inputs_changed": "Its inputs changed afterwards. Resume it to ask about what is now in doubt.",
    "answers_exhausted": "Some pairs are still in doubt, but each has had every answer that it can get.",
    "answers_uninformative": "Answers have stopped improving the result. Check the question and the workers.",
}
# The engine gave one of these, so it would buy nothing more with more money.
ENGINE_CODES: tuple[ReasonCode, ...] = ("nothing_to_ask", "answers_exhausted", "answers_uninformative")


def set_reason(project: Project, code: ReasonCode | None, message: str | None = None) -> None:
    """Set or clear the reason. A code that is not in `MESSAGES` needs its own `message`."""
    project.reason_code, project.reason = code, message or (code and MESSAGES[code])
