"""Schemas of the views in `service.web.api.lists`."""

from pydantic import Field

from service.web.schemas.common import Amount, Page, ResponseSchema, Timestamp


class RecordOut(ResponseSchema):
    id: str
    fields: dict[str, str]


class PairOut(ResponseSchema):
    left: str
    right: str


class QuestionOut(PairOut):
    reason: str
    worker: str | None


class AnswerOut(PairOut):
    worker: str
    same: bool | None
    seconds: float | None
    at: Timestamp


class EdgeOut(PairOut):
    yes: int
    no: int
    unsure: int


class UnpaidOut(ResponseSchema):
    worker: str
    assignment_id: str
    answers: int


class LedgerEntryOut(ResponseSchema):
    at: Timestamp
    slot_id: str | None  # None where kind is "model"
    kind: str
    amount: Amount


class LedgerTotals(ResponseSchema):
    reserved: Amount = Field(description="Still set aside for open HITs and unpaid work.")
    paid: Amount
    released: Amount = Field(description="Set aside once, and given back unspent.")


class LedgerPage(Page[LedgerEntryOut]):
    totals: LedgerTotals = Field(description="Of the whole ledger.")
