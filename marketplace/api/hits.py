"""Operations on HIT types and HITs."""

import hashlib
import json

from sqlalchemy import Select, select
from sqlalchemy.orm import InstrumentedAttribute

from marketplace import lifecycle, money
from marketplace.api.call import ApiCall, Handler, Json, omit_none
from marketplace.api.qualification_types import get_owned_type, validate_requirement
from marketplace.api.validation import MAX_ASSIGNMENTS
from marketplace.errors import InvalidParameter, RequestError
from marketplace.models import Funds, Hit, HitStatus, HitType, encode_id, generate_id
from marketplace.questions import parse_question


def serialize_hit(hit: Hit, hit_type: HitType) -> Json:
    return omit_none(
        HITId=hit.id,
        HITTypeId=hit_type.id,
        HITGroupId=hit_type.id,
        CreationTime=hit.created_at,
        Title=hit_type.title,
        Description=hit_type.description,
        Question=hit.question,
        Keywords=hit_type.keywords or None,
        HITStatus=hit.status,
        MaxAssignments=hit.max_assignments,
        Reward=money.to_dollars(hit_type.reward_cents),
        AutoApprovalDelayInSeconds=hit_type.auto_approval_delay,
        Expiration=hit.expires_at,
        AssignmentDurationInSeconds=hit_type.duration,
        RequesterAnnotation=hit.annotation,
        QualificationRequirements=hit_type.requirements,
        HITReviewStatus="NotReviewed",
        NumberOfAssignmentsPending=hit.in_progress,
        NumberOfAssignmentsAvailable=hit.free_slots,
        NumberOfAssignmentsCompleted=hit.decided,
    )


def _paginate_hits(call: ApiCall, query: Select[Hit], key: InstrumentedAttribute[str]) -> Json:
    return call.paginate("HITs", query, key, lambda hit: serialize_hit(hit, call.tx.get_hit_type(hit)))


def _register_hit_type(call: ApiCall) -> HitType:
    """Insert the HIT type if it is new. Its id is a digest of its properties, so the call is idempotent."""
    params = call.params
    properties = {
        "account": call.account.name,
        "title": params["Title"],
        "description": params["Description"],
        "keywords": params.get("Keywords", ""),
        "reward_cents": money.to_cents(params["Reward"]),
        "duration": params["AssignmentDurationInSeconds"],
        "auto_approval_delay": params.get("AutoApprovalDelayInSeconds", 30 * lifecycle.DAY_SECONDS),
        "requirements": [
            validate_requirement(call, requirement)
            for requirement in params.get("QualificationRequirements", [])
        ],
    }
    type_id = encode_id(hashlib.sha256(json.dumps(properties, sort_keys=True).encode()).digest())
    if call.tx.insert_if_absent(HitType, id=type_id, **properties):
        call.tx.insert_if_absent(Funds, account=call.account.name)
    return call.tx.session.get_one(HitType, type_id)


def create_hit_type(call: ApiCall) -> Json:
    return {"HITTypeId": _register_hit_type(call).id}


def create_hit(call: ApiCall) -> Json:
    return _create_hit_of_type(call, _register_hit_type(call))


def create_hit_with_hit_type(call: ApiCall) -> Json:
    hit_type = call.get_owned_row(HitType, "HITTypeId")
    for requirement in hit_type.requirements:  # a qualification type may have been deleted since
        validate_requirement(call, requirement)
    return _create_hit_of_type(call, hit_type)


def _create_hit_of_type(call: ApiCall, hit_type: HitType) -> Json:
    call.reject_parameters("HITLayoutId", "HITLayoutParameters", "AssignmentReviewPolicy", "HITReviewPolicy")
    if "Question" not in call.params:
        raise InvalidParameter("Question is required.")
    parse_question(call.params["Question"])
    hit_id = generate_id()
    if existing := call.claim_request_token("hit", hit_id):
        raise RequestError("HitAlreadyExists", f'The HIT with ID "{existing}" already exists.')
    hit = lifecycle.create_hit(
        call.tx,
        hit_id,
        hit_type,
        question=call.params["Question"],
        annotation=call.params.get("RequesterAnnotation"),
        max_assignments=call.params.get("MaxAssignments", 1),
        lifetime=call.params["LifetimeInSeconds"],
    )
    return {"HIT": serialize_hit(hit, hit_type)}


def get_hit(call: ApiCall) -> Json:
    hit = call.get_owned_row(Hit, "HITId")
    return {"HIT": serialize_hit(hit, call.tx.get_hit_type(hit))}


def list_hits(call: ApiCall) -> Json:
    query = select(Hit).where(Hit.account == call.account.name, Hit.status != HitStatus.DISPOSED)
    return _paginate_hits(call, query, Hit.id)


def list_reviewable_hits(call: ApiCall) -> Json:
    if "HITTypeId" in call.params:
        scope = Hit.type_id == call.get_owned_row(HitType, "HITTypeId").id
    else:
        scope = Hit.account == call.account.name
    query = select(Hit).where(scope, Hit.status == call.params.get("Status", HitStatus.REVIEWABLE))
    return _paginate_hits(call, query, Hit.position)


def list_hits_for_qualification_type(call: ApiCall) -> Json:
    qualification_id = get_owned_type(call).id
    type_ids = [
        hit_type.id
        for hit_type in call.tx.session.scalars(select(HitType).filter_by(account=call.account.name))
        if any(
            requirement["QualificationTypeId"] == qualification_id for requirement in hit_type.requirements
        )
    ]
    query = select(Hit).where(Hit.type_id.in_(type_ids), Hit.status != HitStatus.DISPOSED)
    return _paginate_hits(call, query, Hit.id)


def update_notification_settings(call: ApiCall) -> None:
    """Store the HIT type's notification settings. No notification is ever sent."""
    hit_type = call.get_owned_row(HitType, "HITTypeId")
    hit_type.notification = call.params.get("Notification", hit_type.notification)
    if hit_type.notification is None:
        raise InvalidParameter("Notification is required, because this HIT type has none yet.")
    hit_type.notification_active = call.params.get("Active", True)


def create_additional_assignments(call: ApiCall) -> None:
    call.reject_duplicate_token("assignments", call.params["HITId"])
    count = call.params["NumberOfAdditionalAssignments"]
    with call.update_hit() as locked:
        if locked.hit.max_assignments + count > MAX_ASSIGNMENTS:
            raise InvalidParameter(f"A HIT can have at most {MAX_ASSIGNMENTS} assignments.")
        locked.add_assignments(count)


def update_expiration(call: ApiCall) -> None:
    with call.update_hit() as locked:
        locked.set_expiration(call.params["ExpireAt"])


def update_review_status(call: ApiCall) -> None:
    with call.update_hit() as locked:
        locked.mark_reviewing(revert=call.params.get("Revert", False))


def delete_hit(call: ApiCall) -> None:
    with call.update_hit() as locked:
        locked.dispose()


OPERATIONS: dict[str, Handler] = {
    "CreateHITType": create_hit_type,
    "CreateHIT": create_hit,
    "CreateHITWithHITType": create_hit_with_hit_type,
    "GetHIT": get_hit,
    "ListHITs": list_hits,
    "ListReviewableHITs": list_reviewable_hits,
    "CreateAdditionalAssignmentsForHIT": create_additional_assignments,
    "ListHITsForQualificationType": list_hits_for_qualification_type,
    "UpdateNotificationSettings": update_notification_settings,
    "UpdateExpirationForHIT": update_expiration,
    "UpdateHITReviewStatus": update_review_status,
    "DeleteHIT": delete_hit,
}
