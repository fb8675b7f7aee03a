"""The matcher of one table: its scored candidates, and the fitted model behind lookups and updates."""

from functools import cached_property

import numpy as np
from scipy.special import logit

from perc.auto.parameters import PARAMETERS
from perc.auto.scoring.cache import dump_fit, load_fit
from perc.auto.scoring.fitted_model import NewPairs, SeedClusters
from perc.auto.scoring.fitting import MatcherFit, fit_matcher
from perc.auto.scoring.incremental import is_updatable, update_fit
from perc.model.arrays import ClusterMembers, IntArray
from perc.model.columns import TextColumn
from perc.model.inputs import ResolutionInput, find_unchanged_records


class TableMatcher:
    def __init__(self, inputs: ResolutionInput, fit: MatcherFit) -> None:
        self._inputs, self._fit = inputs, fit
        self.candidates, self.appended_count = fit.candidates, fit.appended_count

    @classmethod
    def load(cls, inputs: ResolutionInput, cache: bytes | None) -> "TableMatcher":
        """Use `cache`, from `dump`, if it is valid for `inputs`. Otherwise fit them."""
        return cls(inputs, (load_fit(cache, inputs) if cache else None) or fit_matcher(inputs))

    def dump(self) -> bytes:
        return dump_fit(self._fit, self._inputs)

    def score_record(self, record: dict[str, str]) -> NewPairs | None:
        """Score an unseen `record`, which has every column, against the table, as group 0."""
        if self._fit.model is None:
            return None
        columns = {name: TextColumn([cell]) for name, cell in record.items()}
        pairs = self._fit.model.score_records(columns, np.array([-1]), self._seeds)
        # The networks expect the table's own share of duplicates. A lookup is as likely to hit as to miss.
        prior_log_odds = PARAMETERS.lookup_prior_weight * logit(self._fit.model.measurements.duplicated_share)
        return pairs._replace(log_odds=pairs.log_odds - prior_log_odds * (pairs.endpoints[0] == 0))

    def update(self, inputs: ResolutionInput) -> "TableMatcher":
        """Return the matcher of `inputs`. After a small change to a large table, only that is scored."""
        if not is_updatable(self.candidates, self._inputs, inputs):
            return self.load(inputs, self.dump())
        origin = find_unchanged_records(self._inputs, inputs)
        changed_count = inputs.record_count + self._inputs.record_count - 2 * np.count_nonzero(origin >= 0)
        # Frequencies and measurements go stale as changes add up.
        staleness = self._fit.staleness + max(
            int(changed_count) / inputs.record_count, PARAMETERS.max_staleness / PARAMETERS.max_update_count
        )
        if staleness > PARAMETERS.max_staleness or self._fit.model is None:
            return self.load(inputs, None)
        candidates, model = update_fit(self.candidates, self._fit.model, inputs.fields, origin)
        return TableMatcher(inputs, MatcherFit(candidates, model, staleness, self._count_appended(origin)))

    def _count_appended(self, origin: IntArray) -> int:
        old_count = self._inputs.record_count
        count = self.appended_count + len(origin) - old_count
        is_append = np.array_equal(origin[:old_count], np.arange(old_count))
        return count if is_append and count <= PARAMETERS.max_appended_share * len(origin) else 0

    @cached_property
    def _seeds(self) -> SeedClusters:
        return SeedClusters(self._inputs.fields, ClusterMembers(self.candidates.seed_cluster))
