from dataclasses import replace

import numpy as np
import pytest

from perc.auto.scoring import cache
from perc.auto.scoring.fitting import fit_matcher
from perc.examples import generate
from perc.model.column_types import ColumnType
from perc.model.columns import TextColumn
from perc.model.inputs import ANY_SOURCE, ResolutionInput


@pytest.fixture(scope="module")
def inputs():
    records = generate(60, seed=1).records
    fields = {name: TextColumn(record[name] for record in records) for name in records[0] if name != "id"}
    return ResolutionInput(len(records), fields, np.full(len(records), ANY_SOURCE), None, 1, 0, None)


@pytest.fixture(scope="module")
def data(inputs):
    return cache.dump_fit(fit_matcher(inputs), inputs)


def test_a_fit_loads_whole(inputs, data):
    assert cache.dump_fit(cache.load_fit(data, inputs), inputs) == data


def test_damaged_bytes_are_rejected(inputs, data):
    middle = len(data) // 2
    for damaged in (data[:middle], data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :], b"x"):
        assert cache.load_fit(damaged, inputs) is None


def test_a_fit_of_another_model_is_rejected(inputs, data, monkeypatch):
    monkeypatch.setattr(cache, "compute_model_hash", lambda: b"other weights")
    assert cache.load_fit(data, inputs) is None


def test_a_fit_of_other_inputs_is_rejected(inputs, data):
    renamed = inputs.fields | {"name": TextColumn(["Other", *inputs.fields["name"][1:]])}
    assert cache.load_fit(data, replace(inputs, fields=renamed)) is None
    assert cache.load_fit(data, replace(inputs, column_types={"name": ColumnType.IGNORE})) is None
