"""Checks parameters against botocore's model of the service. boto3 itself checks only types and minima."""

from functools import cache
from typing import Annotated, Any, Literal

import botocore.session
from botocore.model import ServiceModel, Shape
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from marketplace.errors import InvalidParameter
from marketplace.lifecycle import DAY_SECONDS, MAX_LIFETIME_SECONDS

MAX_ASSIGNMENTS = 1_000_000_000

# Limits that MTurk documented in prose and left out of the model, by parameter name.
_DOCUMENTED_LIMITS: dict[str, dict[str, Any]] = {
    "Title": {"min": 1, "max": 128},
    "Name": {"min": 1, "max": 255},
    "Description": {"min": 1, "max": 2000},
    "Keywords": {"max": 1000},
    "RequesterAnnotation": {"max": 255},
    "RequesterFeedback": {"max": 1024, "pattern": r"^[\t\n\r\x20-\x{10ffff}]*$"},
    "Reason": {"max": 4096},
    "LifetimeInSeconds": {"min": 30, "max": MAX_LIFETIME_SECONDS},
    "AssignmentDurationInSeconds": {"min": 30, "max": MAX_LIFETIME_SECONDS},
    "AutoApprovalDelayInSeconds": {"min": 0, "max": 30 * DAY_SECONDS},
    "MaxAssignments": {"min": 1, "max": MAX_ASSIGNMENTS},
    "NumberOfAdditionalAssignments": {"min": 1, "max": MAX_ASSIGNMENTS},
    "QualificationRequirements": {"max": 10},
    "LocaleValues": {"max": 30},
    "RetryDelayInSeconds": {"min": 0},
    "Destination": {"max": 2000},
    "IntegerValues": {"max": 15},
}
_STORABLE_TEXT = r"^[^\x00]*$"


@cache
def load_service_model() -> ServiceModel:
    return botocore.session.Session().get_service_model("mturk")


def parse_parameters(model: type[BaseModel], body: bytes) -> dict[str, Any]:
    try:
        return model.model_validate_json(body or b"{}").model_dump(exclude_none=True)
    except ValidationError as error:
        messages = (
            f"{'.'.join(map(str, detail['loc']))[:100] or 'Body'}: {detail['msg']}"
            for detail in error.errors()[:10]
        )
        raise InvalidParameter("; ".join(messages)) from None


@cache
def build_input_model(operation: str) -> type[BaseModel]:
    return _build_structure_model(load_service_model().operation_model(operation).input_shape)


def _build_structure_model(shape: Shape) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (_build_annotation(member, name), ... if name in shape.required_members else None)
        for name, member in shape.members.items()
    }
    return create_model(shape.name, __config__=ConfigDict(strict=True, extra="forbid"), **fields)


def _build_annotation(shape: Shape, name: str = "") -> Any:
    limits = shape.metadata | _DOCUMENTED_LIMITS.get(name, {})
    length = {"min_length": limits.get("min"), "max_length": limits.get("max")}
    match shape.type_name:
        case "structure":
            return _build_structure_model(shape)
        case "list":
            return Annotated[list[_build_annotation(shape.member)], Field(**length)]  # type: ignore[misc]
        case "string" if shape.enum:
            return Literal[tuple(shape.enum)]
        case "string":
            return Annotated[str, Field(pattern=limits.get("pattern", _STORABLE_TEXT), **length)]
        case "integer" | "long":
            return Annotated[int, Field(ge=limits.get("min", -(2**31)), le=limits.get("max", 2**31 - 1))]
        case "timestamp":
            return Annotated[float, Field(allow_inf_nan=False)]
    return {"boolean": bool}[shape.type_name]
