"""Why a request was refused. The web layer turns each into its status code."""

DISK_FULL_MESSAGE = "The server's disk is full, so nothing can be stored. Free some space; work then goes on."
MAX_CONFLICT_RECORDS = 100  # ids in the reply to a RuleConflict


class RequestError(Exception):
    status = 400

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class ForbiddenError(RequestError):
    status = 403


class NotFoundError(RequestError):
    status = 404


class ConflictError(RequestError):
    """Fine in itself, but not in the project's present state."""

    status = 409


class InvalidRequestError(RequestError):
    status = 422


class ThrottledError(RequestError):
    status = 429


class UnavailableError(RequestError):
    status = 503


class EngineProcessError(UnavailableError):
    """The child process that ran the engine ended before it had a result."""


class EngineMemoryError(EngineProcessError):
    """The work exceeds the engine's memory limit, so a retry would too."""


class EnginePreemptedError(EngineProcessError):
    """The work was ended through no fault of its own."""
