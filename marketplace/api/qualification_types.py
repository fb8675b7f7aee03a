"""Operations on qualification types, and validation of the requirements that name them."""

from sqlalchemy import delete, or_, select

from marketplace import system_qualifications
from marketplace.api.call import ApiCall, Handler, Json, omit_none
from marketplace.errors import InvalidParameter, RequestError
from marketplace.models import QualificationRequest, QualificationType, Requirement, generate_id

_VALUE_COUNTS = {"Exists": [0], "DoesNotExist": [0], "In": range(1, 31), "NotIn": range(1, 31)}
_TEST_PARAMETERS = ("Test", "AnswerKey", "TestDurationInSeconds")


def get_owned_type(call: ApiCall) -> QualificationType:
    """Return the caller's type named by QualificationTypeId. A deleted one raises DoesNotExist."""
    row = call.get_owned_row(QualificationType, "QualificationTypeId")
    if row.deleted:
        raise call.build_not_found_error("QualificationTypeId")
    return row


def validate_requirement(call: ApiCall, requirement: Requirement) -> Requirement:
    """Validate `requirement` and return it with defaults filled in."""
    type_id, comparator = requirement["QualificationTypeId"], requirement["Comparator"]
    if type_id not in system_qualifications.NAMES:
        get_owned_type(ApiCall(call.tx, call.account, requirement))
    operands, unused = "IntegerValues", "LocaleValues"
    if type_id == system_qualifications.LOCALE:
        operands, unused = unused, operands
        if comparator not in system_qualifications.LOCALE_COMPARATORS:
            raise InvalidParameter(f"A locale requirement cannot have the Comparator {comparator}.")
    if requirement.get(unused):
        raise InvalidParameter(f"The qualification type {type_id} takes {operands}, not {unused}.")
    value_count = len(requirement.get(operands, []))
    if value_count not in _VALUE_COUNTS.get(comparator, [1]):
        raise InvalidParameter(f"The comparator {comparator} cannot take {value_count} {operands}.")
    default = "PreviewAndAccept" if requirement.get("RequiredToPreview") else "Accept"
    actions_guarded = requirement.get("ActionsGuarded", default)
    return requirement | {"ActionsGuarded": actions_guarded, "RequiredToPreview": actions_guarded != "Accept"}


def serialize_type(row: QualificationType) -> Json:
    return omit_none(
        QualificationTypeId=row.id,
        CreationTime=row.created_at,
        Name=row.name,
        Description=row.description,
        Keywords=row.keywords or None,
        QualificationTypeStatus=row.status,
        RetryDelayInSeconds=row.retry_delay,
        IsRequestable=True,
        AutoGranted=row.auto_granted_value is not None,
        AutoGrantedValue=row.auto_granted_value,
    )


def create_type(call: ApiCall) -> Json:
    type_id = generate_id()
    values = {"name": call.params["Name"], "keywords": call.params.get("Keywords", "")}
    values |= {"description": call.params["Description"], "status": call.params["QualificationTypeStatus"]}
    if not call.tx.insert_if_absent(
        QualificationType, id=type_id, account=call.account.name, created_at=call.tx.clock(), **values
    ):
        raise RequestError(
            "QualificationTypeAlreadyExists", "You have already created a QualificationType with this name."
        )
    return _apply_settings(call, call.tx.session.get_one(QualificationType, type_id))


def update_type(call: ApiCall) -> Json:
    return _apply_settings(call, get_owned_type(call))


def _apply_settings(call: ApiCall, row: QualificationType) -> Json:
    call.reject_parameters(*_TEST_PARAMETERS)
    row.description = call.params.get("Description", row.description)
    row.status = call.params.get("QualificationTypeStatus", row.status)
    row.retry_delay = call.params.get("RetryDelayInSeconds", row.retry_delay)
    if call.params.get("AutoGranted", row.auto_granted_value is not None):
        current_value = 1 if row.auto_granted_value is None else row.auto_granted_value
        row.auto_granted_value = call.params.get("AutoGrantedValue", current_value)
    else:
        row.auto_granted_value = None
    return {"QualificationType": serialize_type(row)}


def delete_type(call: ApiCall) -> None:
    """Free the type's name and drop its requests. Existing grants still count for existing HITs."""
    row = get_owned_type(call)
    row.deleted, row.name, row.description, row.keywords = True, f"deleted {row.id}", "", ""
    call.tx.session.execute(delete(QualificationRequest).filter_by(type_id=row.id))


def get_type(call: ApiCall) -> Json:
    type_id = call.params["QualificationTypeId"]
    if name := system_qualifications.NAMES.get(type_id):
        fields = {"QualificationTypeId": type_id, "Name": name, "QualificationTypeStatus": "Active"}
        return {"QualificationType": fields | {"IsRequestable": False}}
    return {"QualificationType": serialize_type(get_owned_type(call))}


def list_types(call: ApiCall) -> Json:
    """List the caller's own types, whatever MustBeOwnedByCaller says. All of them are requestable."""
    query = select(QualificationType).filter_by(account=call.account.name, deleted=False)
    if search_text := call.params.get("Query"):
        columns = (QualificationType.name, QualificationType.description, QualificationType.keywords)
        query = query.where(or_(*(column.icontains(search_text, autoescape=True) for column in columns)))
    return call.paginate("QualificationTypes", query, QualificationType.id, serialize_type)


OPERATIONS: dict[str, Handler] = {
    "CreateQualificationType": create_type,
    "UpdateQualificationType": update_type,
    "DeleteQualificationType": delete_type,
    "GetQualificationType": get_type,
    "ListQualificationTypes": list_types,
}
