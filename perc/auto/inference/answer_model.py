"""The joint likelihood of people's and language models' answers."""

from copy import copy
from typing import Self

import numpy as np

from perc.auto.inference.model_errors import LanguageModelErrors
from perc.auto.inference.votes import AnsweredPairs
from perc.auto.inference.worker_model import WorkerModel
from perc.model.arrays import FloatArray


class AnswerModel:
    def __init__(self, answered: AnsweredPairs, people: WorkerModel, models: LanguageModelErrors) -> None:
        self.answered, self.people, self.models = answered, people, models

    def clone(self) -> Self:
        """Return a copy that can be refitted independently."""
        return type(self)(self.answered, copy(self.people), copy(self.models))

    @property
    def log_likelihood(self) -> FloatArray:
        """Of each answered pair's votes, given a non-match (row 0) and a match (row 1)."""
        return self.people.log_likelihood + self.models.log_likelihood

    @property
    def vote_log_odds(self) -> FloatArray:
        return _to_log_odds(self.log_likelihood)

    @property
    def log_evidence(self) -> float:
        """The part of the log marginal likelihood that is not in `log_likelihood`."""
        return self.people.log_evidence + self.models.log_evidence

    @property
    def total_error_rate(self) -> float:
        """False positive plus false negative rate, averaged over the votes: 0 if perfect, 1 if random."""
        human_votes, model_votes = self.answered.human_votes, self.answered.model_votes
        human_contrast = np.diff(self.people.get_crowd_yes_rates())[0] * len(human_votes.is_yes)
        model_contrast = np.diff(self.models.get_worker_yes_rates(), axis=0)[
            0, model_votes.worker_index
        ].sum()
        return float(1 - (human_contrast + model_contrast) / max(1, self.answered.vote_count))

    def refit(self, log_odds: FloatArray) -> None:
        """Run one EM step. `log_odds` is each answered pair's match log-odds without its own votes."""
        self.people.refit(log_odds + _to_log_odds(self.models.log_likelihood))
        self.models.refit(log_odds + _to_log_odds(self.people.log_likelihood))


def _to_log_odds(log_likelihood: FloatArray) -> FloatArray:
    log_odds: FloatArray = log_likelihood[1] - log_likelihood[0]
    return log_odds
