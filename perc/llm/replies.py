"""The outcome of one call: a validated reply, or a failure classified by what it may have cost."""

from dataclasses import dataclass

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from perc.llm.prompt import Verdict

MAX_LINE_LENGTH = 300


class ModelError(Exception):
    """A call failed. It was not billed, unless it is a `ReplyLost`."""


class ModelBusy(ModelError):
    """The endpoint is throttling, loading or unreachable."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ReplyLost(ModelError):
    """The request may have been processed and billed, but no reply arrived."""


class RequestRejected(ModelError):
    """The endpoint rejected this request, for example for its length or by a content filter."""


class PermanentModelError(ModelError):
    """Retrying cannot succeed until the configuration or the account changes."""


class Usage(BaseModel):
    prompt_tokens: int = Field(gt=0, lt=2**31)  # some proxies report zeros when they have no count
    completion_tokens: NonNegativeInt = Field(lt=2**31)
    total_tokens: NonNegativeInt = Field(0, lt=2**31)

    @property
    def output_tokens(self) -> int:
        """Some endpoints count reasoning tokens only in the total."""
        return max(self.completion_tokens, self.total_tokens - self.prompt_tokens)


@dataclass(frozen=True)
class Reply:
    same: bool | None  # None is "can't tell"
    reason: str
    usage: Usage | None = None
    is_valid: bool = True


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _UsageReport(BaseModel):
    usage: Usage


def parse_reply(body: bytes) -> Reply:
    """A completion whose content does not match `Verdict` is "can't tell"."""
    try:
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        raise ReplyLost("the response is not a chat completion") from None
    try:
        usage = _UsageReport.model_validate_json(body).usage
    except ValidationError:
        usage = None
    # Endpoints that ignore `response_format` often wrap the object in a Markdown fence.
    content = (choice.message.content or "").strip().removeprefix("```json").strip("`")
    try:
        verdict = Verdict.model_validate_json(content)
    except ValidationError:
        is_truncated = choice.finish_reason == "length"
        cause = "exceeded max_output_tokens" if is_truncated else "did not match the schema"
        return Reply(None, f"The reply {cause}.", usage, is_valid=False)
    return Reply({"yes": True, "no": False}.get(verdict.answer), shorten_to_line(verdict.reason), usage)


def shorten_to_line(text: str) -> str:
    """Return at most `MAX_LINE_LENGTH` printable characters."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    line = " ".join(printable.split())
    return line if len(line) <= MAX_LINE_LENGTH else line[: MAX_LINE_LENGTH - 1] + "…"
