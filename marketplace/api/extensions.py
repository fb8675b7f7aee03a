"""Operations that the Requester API lacks, under the target prefix `PercMarketplace`."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import func, select, update

from marketplace import assignments, money
from marketplace.api.call import ApiCall, Handler, Json, omit_none
from marketplace.api.payments import lock_assignment
from marketplace.invitations import WorkerId
from marketplace.models import (
    ID_PATTERN,
    Assignment,
    AssignmentStatus,
    Hit,
    HitType,
    WorkerProfile,
    WorkerStatus,
)

TARGET_PREFIX = "PercMarketplace"
_MAX_VERSION = 2**63 - 1

Id = Annotated[str, StringConstraints(pattern=f"^{ID_PATTERN}$")]
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=2000)]
Version = Annotated[int, Field(ge=0, lt=_MAX_VERSION)]


class Input(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class AssignmentInput(Input):
    AssignmentId: Id


class PartialApprovalInput(AssignmentInput):
    Reward: Annotated[str, StringConstraints(pattern=r"^[0-9]+(\.[0-9]{1,2})?$")]


class HitTypeInput(Input):
    HITTypeId: Id


class ErasureInput(HitTypeInput):
    Notice: Text


class WorkerInput(Input):
    WorkerId: WorkerId
    Name: Text
    LinkVersion: Version = 0
    Status: WorkerStatus = WorkerStatus.ACTIVE
    Notice: Text = ""
    HistoryURL: Annotated[Text, StringConstraints(pattern=r"^https?://[^\s\x00]+$")] | None = None


class ListingInput(Input):
    HITTypeId: Id | None = None
    Revision: Version
    Title: Text | None = None
    Description: Text | None = None
    Currency: Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")] | None = None
    SubmitOnExit: bool | None = None
    Workers: list[WorkerInput] = []


def get_accepted_assignment(call: ApiCall) -> Json:
    """Return the worker and the HIT's annotation of an assignment in progress; otherwise nothing."""
    assignment = call.tx.session.get(Assignment, call.params["AssignmentId"])
    if not assignment or (assignment.account, assignment.status) != (
        call.account.name,
        AssignmentStatus.ACCEPTED,
    ):
        return {}
    hit = call.tx.session.get_one(Hit, assignment.hit_id)
    return omit_none(WorkerId=assignment.worker_id, HITId=hit.id, RequesterAnnotation=hit.annotation)


def approve_partially(call: ApiCall) -> Json:
    """Approve a submitted assignment for Reward, and return what it cost. A decided one is left as it is."""
    with lock_assignment(call) as (locked, assignment):
        if assignment.status == AssignmentStatus.SUBMITTED:
            locked.approve_partially(assignment, money.to_cents(call.params["Reward"]))
        if assignment.status != AssignmentStatus.APPROVED:
            return {}
        return {"Charge": money.to_dollars(money.compute_charge(call.account, locked.hit, assignment))}


def get_charges(call: ApiCall) -> Json:
    """Return what the HITs of one type have cost, without bonuses, and the funds that they hold."""
    type_id = call.get_owned_row(HitType, "HITTypeId").id
    approved = (
        select(Hit, Assignment)
        .join(Assignment)
        .where(Hit.type_id == type_id, Assignment.status == AssignmentStatus.APPROVED)
    )
    spent = sum(money.compute_charge(call.account, *row) for row in call.tx.session.execute(approved))
    held = call.tx.session.scalar(select(func.sum(Hit.held_cents)).filter_by(type_id=type_id))
    return {"Spent": money.to_dollars(spent), "Held": money.to_dollars(int(held or 0))}


def update_listing(call: ApiCall) -> None:
    """Set what the site shows for a HIT type and to its workers. An outdated Revision is ignored."""
    params = call.params
    if "HITTypeId" in params:
        hit_type = call.get_owned_row(HitType, "HITTypeId")
        call.tx.session.refresh(hit_type, with_for_update={"key_share": True})
        if params["Revision"] < hit_type.listing_revision:
            return
        hit_type.listing_revision = params["Revision"]
        hit_type.title = params.get("Title", hit_type.title)
        hit_type.description = params.get("Description", hit_type.description)
        hit_type.currency = params.get("Currency", hit_type.currency)
        hit_type.submit_on_exit = params.get("SubmitOnExit", hit_type.submit_on_exit)
    for worker in params["Workers"]:
        _update_profile(call, worker)


def erase_listing(call: ApiCall) -> None:
    """Blank a HIT type's text and its workers' names, show them Notice, and ignore later listings."""
    hit_type = call.get_owned_row(HitType, "HITTypeId")
    hit_type.title, hit_type.description, hit_type.listing_revision = "Deleted", "", _MAX_VERSION
    call.tx.session.flush()  # takes the type's row lock before the profiles', as update_listing does
    erased = {"name": "", "status": WorkerStatus.CLOSED, "notice": call.params["Notice"], "history_url": None}
    call.tx.session.execute(update(WorkerProfile).filter_by(type_id=hit_type.id).values(erased))


def _update_profile(call: ApiCall, worker: Json) -> None:
    key = {"account": call.account.name, "worker_id": worker["WorkerId"]}
    profile = call.tx.session.get(WorkerProfile, key)
    previous_version = profile.link_version if profile else 0
    values = {
        "name": worker["Name"],
        "link_version": max(previous_version, worker["LinkVersion"]),
        "type_id": call.params.get("HITTypeId"),
        "status": worker["Status"],
        "notice": worker["Notice"],
        "history_url": worker.get("HistoryURL"),
    }
    if not profile or any(getattr(profile, name) != value for name, value in values.items()):
        call.tx.upsert(WorkerProfile, key, values)
    if worker["LinkVersion"] > previous_version:
        accepted = assignments.list_accepted_assignments(call.tx, call.account.name, worker["WorkerId"])
        assignments.return_assignments(call.tx, worker["WorkerId"], [row.hit_id for row in accepted])


OPERATIONS: dict[str, tuple[type[Input], Handler | None]] = {
    "GetAcceptedAssignment": (AssignmentInput, get_accepted_assignment),
    "ApproveAssignmentPartially": (PartialApprovalInput, approve_partially),
    "GetCharges": (HitTypeInput, get_charges),
    "UpdateListing": (ListingInput, update_listing),
    "EraseListing": (ErasureInput, erase_listing),
    "PurgeDeletedData": (Input, None),  # the endpoint runs it, because it cannot be in a transaction
}
