from datetime import datetime
from io import StringIO
from uuid import UUID

import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from perc import InvalidInput, Resolver, resolve_dataframe
from perc.examples import generate

COLUMNS = {"name": ["Ada", None], "zip": [2139, None], "born": [datetime.fromisoformat("1815-12-10"), None]}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"name": "category", "zip": "float32"}),
        pd.DataFrame(COLUMNS).convert_dtypes().reset_index(names="id").to_dict("records"),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
    ],
)
def test_every_backend_gives_the_same_cells(frame):
    resolver = Resolver(frame)
    assert resolver.ids == [0, 1]
    assert resolver.inputs.fields == {"name": ["Ada", ""], "zip": ["2139", ""], "born": ["1815-12-10", ""]}


def test_ids_come_from_the_id_column_or_the_index():
    uuid = UUID(int=7)
    assert Resolver(pd.DataFrame({"id": [uuid]})).ids == [str(uuid)]
    assert Resolver(pd.read_csv(StringIO("id\n1.0\n2\n"))).ids == [1, 2]
    assert Resolver(pd.DataFrame(COLUMNS, index=["x", "y"])).ids == ["x", "y"]
    assert Resolver(pd.DataFrame(COLUMNS, index=[5, 5])).ids == [0, 1]


def test_an_update_needs_explicit_ids():
    resolver = Resolver(pd.DataFrame(COLUMNS))
    with pytest.raises(InvalidInput, match='needs an "id"'):
        resolver.upsert_records(pd.DataFrame(COLUMNS))
    resolver.upsert_records(pl.DataFrame({"id": [1], "name": ["Alan"]}))
    assert resolver.inputs.fields["name"] == ["Ada", "Alan"]


@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.Table.from_pylist])
def test_resolve_dataframe_returns_the_same_kind_of_frame(create_frame):
    records = generate(60, seed=3).records
    frame, resolver = create_frame(records), Resolver(records)
    result = resolve_dataframe(frame)
    assert type(result) is type(frame)
    columns = nw.from_native(result).lazy().collect().to_dict(as_series=False)
    assert list(columns) == [*records[0], "entity", "confidence"]
    assert columns["entity"] == list(resolver.clusters().values())
    assert columns["confidence"] == list(resolver.get_confidences().values())


def test_resolve_dataframe_keeps_a_shuffled_index_and_the_original_frame():
    frame = pd.DataFrame({"key": ["k", "m", "k"], 7: [1.5, 2.5, 3.5]}, index=[30, 10, 20])
    result = resolve_dataframe(frame, must_match=["key"], min_confidence=1)
    assert result["entity"].to_dict() == {30: 30, 10: 10, 20: 30}
    assert list(frame.columns) == ["key", 7]
    assert resolve_dataframe(frame[:0]).shape == (0, 4)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame({"entity": ["x"]}), "already has 'entity'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "column names must be unique"),
        ([{"id": 1}], "not list"),
    ],
)
def test_an_unusable_frame_is_rejected(frame, cause):
    with pytest.raises(InvalidInput, match=cause):
        resolve_dataframe(frame)
