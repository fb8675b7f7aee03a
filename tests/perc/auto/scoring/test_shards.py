import pickle
from dataclasses import replace

import numpy as np
import pytest

from perc import Resolver
from perc.auto.blocking import sharding
from perc.auto.encoding import preparation
from perc.auto.parameters import PARAMETERS
from perc.auto.scoring import shards
from perc.examples import generate
from perc.metrics import pairwise
from perc.model.executor import LocalExecutor, TaskRunner

EXAMPLE = generate(1000, seed=2)


class PicklingExecutor:
    """Like a remote worker, it runs chunks out of order, on copies whose buffers are read-only."""

    def __init__(self):
        self.chunk_counts = {}

    def map(self, function, shared, chunks):
        def transfer(item):
            buffers = []
            data = pickle.dumps(item, 5, buffer_callback=buffers.append)
            return pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])

        self.chunk_counts[function.__name__] = len(chunks)
        function, shared = transfer((function, shared))
        return reversed([transfer(function(shared, transfer(chunk))) for chunk in reversed(chunks)])


def use_small_chunks(monkeypatch):
    monkeypatch.setattr(sharding, "PARAMETERS", replace(PARAMETERS, max_shard_size=300))
    monkeypatch.setattr(preparation, "_ROWS_PER_CHUNK", 400)


def compute_f1(resolver):
    entities = np.unique([EXAMPLE.truth[key] for key in resolver.ids], return_inverse=True)[1]
    return pairwise(resolver.labels(), entities).f1


@pytest.fixture(scope="module")
def unsharded():
    resolver = Resolver(EXAMPLE.records)
    resolver.labels()
    return resolver


def test_every_executor_gives_the_same_fit(monkeypatch, unsharded):
    use_small_chunks(monkeypatch)
    executor, reports = PicklingExecutor(), []
    remote = Resolver(EXAMPLE.records, runner=TaskRunner(executor, reports.append))
    local = Resolver(EXAMPLE.records, runner=TaskRunner(LocalExecutor(3)))
    assert remote.features() == local.features()
    assert executor.chunk_counts["score_record_shard"] == 4
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert compute_f1(remote) > compute_f1(unsharded) - 0.03


def test_the_candidate_budget_drops_only_unlikely_pairs(monkeypatch, unsharded):
    monkeypatch.setattr(shards, "PARAMETERS", replace(PARAMETERS, candidate_budget=1000))
    limited = Resolver(EXAMPLE.records)
    assert len(limited.features()) < len(unsharded.features())
    assert compute_f1(limited) > compute_f1(unsharded) - 0.03
