"""Operations that decide who may work: workers' qualifications, their requests for them, and blocks."""

from sqlalchemy import delete, select

from marketplace.api.call import ApiCall, Handler, Json
from marketplace.api.qualification_types import get_owned_type
from marketplace.assignments import return_forbidden_assignments
from marketplace.errors import DoesNotExist, RequestError
from marketplace.models import Block, Qualification, QualificationRequest
from marketplace.qualification_requests import grant_qualification


def serialize_qualification(row: Qualification) -> Json:
    return {
        "QualificationTypeId": row.type_id,
        "WorkerId": row.worker_id,
        "GrantTime": row.granted_at,
        "IntegerValue": row.value,
        "Status": "Revoked" if row.revoked else "Granted",
    }


def _get_qualification(call: ApiCall) -> Qualification:
    type_id, worker_id = get_owned_type(call).id, call.params["WorkerId"]
    qualification = call.tx.session.get(Qualification, (type_id, worker_id))
    if qualification is None:
        raise DoesNotExist("Qualification", f"{type_id} of worker {worker_id}")
    return qualification


def associate_qualification(call: ApiCall) -> None:
    grant_qualification(
        call.tx, get_owned_type(call).id, call.params["WorkerId"], call.params.get("IntegerValue", 1)
    )


def disassociate_qualification(call: ApiCall) -> None:
    _get_qualification(call).revoked = True
    return_forbidden_assignments(call.tx, call.account.name, call.params["WorkerId"])


def get_score(call: ApiCall) -> Json:
    qualification = _get_qualification(call)
    if qualification.revoked:
        raise RequestError(
            "InvalidQualificationState",
            "This operation can be called with a status of: Granted. It is Revoked.",
        )
    return {"Qualification": serialize_qualification(qualification)}


def serialize_request(row: QualificationRequest) -> Json:
    return {
        "QualificationRequestId": row.id,
        "QualificationTypeId": row.type_id,
        "WorkerId": row.worker_id,
        "SubmitTime": row.submitted_at,
    }


def list_requests(call: ApiCall) -> Json:
    query = select(QualificationRequest).filter_by(account=call.account.name, pending=True)
    if "QualificationTypeId" in call.params:
        query = query.filter_by(type_id=get_owned_type(call).id)
    return call.paginate("QualificationRequests", query, QualificationRequest.id, serialize_request)


def accept_request(call: ApiCall) -> None:
    request = _close_request(call)
    grant_qualification(call.tx, request.type_id, request.worker_id, call.params.get("IntegerValue", 1))


def reject_request(call: ApiCall) -> None:
    _close_request(call)


def _close_request(call: ApiCall) -> QualificationRequest:
    key = {"id": call.params["QualificationRequestId"], "account": call.account.name, "pending": True}
    request = call.tx.session.scalar(select(QualificationRequest).filter_by(**key).with_for_update())
    if request is None:
        raise call.build_not_found_error("QualificationRequestId")
    request.pending = False
    return request


def list_qualified_workers(call: ApiCall) -> Json:
    query = select(Qualification).where(Qualification.type_id == get_owned_type(call).id)
    if status := call.params.get("Status"):
        query = query.where(Qualification.revoked == (status == "Revoked"))
    return call.paginate("Qualifications", query, Qualification.worker_id, serialize_qualification)


def create_block(call: ApiCall) -> None:
    key = {"account": call.account.name, "worker_id": call.params["WorkerId"]}
    call.tx.upsert(Block, key, {"reason": call.params["Reason"]})
    return_forbidden_assignments(call.tx, call.account.name, call.params["WorkerId"])


def delete_block(call: ApiCall) -> None:
    call.tx.session.execute(
        delete(Block).filter_by(account=call.account.name, worker_id=call.params["WorkerId"])
    )


def list_blocks(call: ApiCall) -> Json:
    query = select(Block).where(Block.account == call.account.name)
    return call.paginate(
        "WorkerBlocks", query, Block.worker_id, lambda row: {"WorkerId": row.worker_id, "Reason": row.reason}
    )


OPERATIONS: dict[str, Handler] = {
    "ListQualificationRequests": list_requests,
    "AcceptQualificationRequest": accept_request,
    "RejectQualificationRequest": reject_request,
    "AssociateQualificationWithWorker": associate_qualification,
    "DisassociateQualificationFromWorker": disassociate_qualification,
    "GetQualificationScore": get_score,
    "ListWorkersWithQualificationType": list_qualified_workers,
    "CreateWorkerBlock": create_block,
    "DeleteWorkerBlock": delete_block,
    "ListWorkerBlocks": list_blocks,
}
