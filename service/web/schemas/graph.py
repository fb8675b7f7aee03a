"""Schemas of the views in `service.web.api.graph`."""

from typing import Annotated

from pydantic import Field, Json

from service.web.schemas.common import Count, Name, Page, Paging, ResponseSchema, Text
from service.web.schemas.downloads import RoundQuery
from service.web.schemas.projects import RoundOut

NumberList = Annotated[str, Field(pattern=r"^[0-9]{1,9}(,[0-9]{1,9}){0,199}$")]


class SearchQuery(RoundQuery):
    q: Name | None = Field(
        None,
        description="Keep to 200 records that hold all these words, or similar ones; or to an entity's id.",
    )


class GraphQuery(SearchQuery):
    anchors: NumberList | None = Field(
        None, description="From an earlier reply, to keep to the same records."
    )


class ListQuery(SearchQuery, Paging):
    pass


class EntityListQuery(ListQuery):
    min_size: Count = Field(1, description="With 2, only the entities that have duplicates.")


class RecordsQuery(RoundQuery):
    ids: Json[Annotated[list[Text], Field(max_length=200)]] | None = Field(
        None, description="A JSON list of ids."
    )
    numbers: NumberList | None = None
    entity: Count | None = Field(None, description="Adds this entity's first 200 records.")


class RecordBrief(ResponseSchema):
    number: int
    id: str
    label: str
    truth: int | None = Field(description="Equal for records of the same true entity.")


class GraphEntity(ResponseSchema):
    entity: int
    size: int
    records: list[RecordBrief] = Field(description="Fewer than its size, if it is too large to draw.")


class GraphPair(ResponseSchema):
    left: int
    right: int


class GraphEdge(GraphPair):
    yes: int
    no: int
    unsure: int


class GraphOut(ResponseSchema):
    round: RoundOut | None
    whole: bool = Field(description="Every record is drawn.")
    anchors: list[int] = Field(description="The records searched for or most in doubt.")
    entities: list[GraphEntity]
    edges: list[GraphEdge]
    questions: list[GraphPair]


class ListedEntity(ResponseSchema):
    entity: int
    size: int
    first: RecordBrief
    records: list[RecordBrief] = Field(description="The first five.")
    match: RecordBrief | None = Field(description="The record that `q` found.")
    confidence: float | None = Field(description="Its records' lowest. Null for a singleton or a past round.")


class EntityPage(Page[ListedEntity]):
    terms: list[str] = Field(description="The words of `q`, as the found records spell them.")


class ListedPair(ResponseSchema):
    left: RecordBrief
    right: RecordBrief


class ListedAnswer(ListedPair):
    number: int
    worker: str = Field(description="By name.")
    same: bool | None


class ListedQuestion(ListedPair):
    reason: str
    wanted: int


class RecordDetail(ResponseSchema):
    number: int
    id: str
    label: str
    confidence: float | None = Field(description="Null for a singleton or a past round.")
    fields: list[tuple[str, str]]
    media: dict[str, dict[str, str]] = Field(description="The kind and url of each cell that names a file.")


class RecordDetails(ResponseSchema):
    items: list[RecordDetail]


class Outline(ResponseSchema):
    rounds: list[RoundOut]


class TruthCoverage(ResponseSchema):
    records: int = Field(description="How many have a true entity.")
