"""API errors, in the wire format that AWS clients parse."""


class ApiError(Exception):
    """`kind` is the name that boto3 reports as the error's code."""

    def __init__(self, kind: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.kind = kind
        self.status = status

    def to_response_body(self, now: float) -> dict[str, str]:
        return {"__type": self.kind, "Message": str(self)}


class RequestError(ApiError):
    """A client error. `code` is sent as the TurkErrorCode."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__("RequestError", message)
        self.code = code

    def to_response_body(self, now: float) -> dict[str, str]:
        return super().to_response_body(now) | {
            "Message": f"{self} ({now * 1000:.0f})",
            "TurkErrorCode": f"AWS.MechanicalTurk.{self.code}",
        }


class InvalidParameter(RequestError):
    def __init__(self, message: str) -> None:
        super().__init__("InvalidParameterValue", message)


class DoesNotExist(RequestError):
    def __init__(self, subject: str, key: str) -> None:
        super().__init__(f"{subject}DoesNotExist", f"{subject} {key} does not exist.")


class Unsupported(RequestError):
    def __init__(self, subject: str) -> None:
        super().__init__("NotSupported", f"This marketplace does not support {subject}.")
