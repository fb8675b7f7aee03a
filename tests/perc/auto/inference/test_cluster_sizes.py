"""Two seed clusters of 15 records, in a table whose other entities have two or three."""

import numpy as np
import pytest

from perc import Resolver
from perc.auto.scoring import matcher
from perc.auto.scoring.fitting import MatcherFit
from perc.auto.scoring.scored_candidates import ScoredCandidates, encode_candidates
from perc.model.inputs import ANY_SOURCE
from tests.perc.auto.answering import is_together


def build_scored_resolver(monkeypatch, entity_count, log_odds):
    """Records 0 and 15 head the seed clusters, and match with `log_odds`."""
    sizes = [15, 15, *[2, 3] * (entity_count // 2)]
    seeds = np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)
    records = np.arange(len(seeds))
    members = records[seeds != records]
    keys = encode_candidates(seeds, np.append(0, seeds[members]), np.append(15, members))
    candidates = ScoredCandidates(
        records,
        seeds,
        records,
        np.full(len(records), ANY_SOURCE),
        np.zeros(len(records), bool),
        keys,
        np.r_[log_odds, np.full(len(members), 9)].astype(np.float32),
        np.zeros((0, len(keys)), np.float16),
        (),
    )
    monkeypatch.setattr(matcher, "fit_matcher", lambda inputs: MatcherFit(candidates, None))
    return Resolver([{"id": str(record), "name": str(record)} for record in records])


@pytest.mark.parametrize(
    ("entity_count", "log_odds", "expected"), [(400, 0.8, False), (400, 4, True), (40, 0.8, True)]
)
def test_an_unusually_large_entity_needs_a_surer_match(monkeypatch, entity_count, log_odds, expected):
    assert is_together(build_scored_resolver(monkeypatch, entity_count, log_odds), 0, 15) == expected


def test_that_merge_is_asked_first_and_one_answer_makes_it(monkeypatch):
    resolver = build_scored_resolver(monkeypatch, 400, 0.8)
    [(left, right)] = resolver.ask(1)
    resolver.tell(left, right, worker="ann", same=True)
    assert is_together(resolver, 0, 15)
