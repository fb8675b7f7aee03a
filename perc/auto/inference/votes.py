"""The answers and constraints as arrays."""

from typing import NamedTuple

import numpy as np

from perc.auto.inference.similarity_bins import SimilarityBins
from perc.model.arrays import BoolArray, IntArray, encode_pairs
from perc.model.evidence import Answer, Evidence
from perc.model.inputs import Labels

_ABSTENTION = -1
_PERSON = -1  # in place of a similarity bin, which only a language model's answer has


class Votes(NamedTuple):
    """The answers of one kind of worker, people or language models, in order of arrival."""

    # One element per yes or no.
    pair_index: IntArray
    worker_index: IntArray
    is_yes: BoolArray
    similarity_bin: IntArray
    abstention_counts: IntArray  # one element per answered pair
    workers: list[str]  # by `worker_index`

    def select_workers(self, is_kept: BoolArray) -> "Votes":
        """Return the votes of the workers for whom `is_kept` is True."""
        mask = is_kept[self.worker_index]
        by_vote = self.pair_index[mask], self.worker_index[mask], self.is_yes[mask], self.similarity_bin[mask]
        return Votes(*by_vote, self.abstention_counts, self.workers)


class AnsweredPairs(NamedTuple):
    left: IntArray  # sorted by record index
    right: IntArray
    human_votes: Votes
    model_votes: Votes

    @property
    def vote_count(self) -> int:
        return len(self.human_votes.is_yes) + len(self.model_votes.is_yes)


class Judgements(NamedTuple):
    """What workers and the owner have said. Each statement is a row that starts with two records."""

    answers: IntArray  # then the similarity bin, the worker's index and the verdict
    constraints: IntArray  # then 1 for must-link or 0 for cannot-link
    people: list[str]
    is_trusted: BoolArray  # by element of `people`
    models: list[str]

    def list_records(self) -> IntArray:
        return np.append(self.answers[:, :2], self.constraints[:, :2])

    def list_rejected_pairs(self) -> IntArray:
        """Return a row for each pair that a person's "no" or a constraint separates."""
        is_rejected = (self.answers[:, 2] == _PERSON) & (self.answers[:, 4] == 0)
        return np.vstack([self.answers[is_rejected, :2], self.constraints[self.constraints[:, 2] == 0, :2]])

    def take_answers(self, count: int, record_count: int) -> "Judgements":
        """Return the first `count` answers within `record_count` records, and no constraints."""
        answers = self.answers[:count]
        answers = answers[answers[:, :2].max(axis=1) < record_count]
        people = slice(answers[answers[:, 2] == _PERSON, 3].max(initial=-1) + 1)
        return Judgements(
            answers, self.constraints[:0], self.people[people], self.is_trusted[people], self.models
        )

    def has_answers_of(self, other: "Judgements") -> bool:
        """Return whether both have the same answers, from equally trusted people."""
        return np.array_equal(self.answers, other.answers) and np.array_equal(
            self.is_trusted, other.is_trusted
        )

    def renumber(self, records: IntArray) -> "Judgements":
        """Return these judgements by index in the ascending `records`, which include all that they name."""
        answers, constraints = (
            np.hstack([records.searchsorted(rows[:, :2]), rows[:, 2:]])
            for rows in (self.answers, self.constraints)
        )
        return self._replace(answers=answers, constraints=constraints)

    def group_by_pair(self, exact_duplicate_of: Labels) -> AnsweredPairs:
        """Return the answers by pair of representatives, without those between exact duplicates."""
        left, right = exact_duplicate_of[self.answers[:, :2].T]
        distinct, record_count = left != right, len(exact_duplicate_of)
        similarity_bin, worker_index, verdict = self.answers[distinct, 2:].T
        keys, pair_index = np.unique(encode_pairs(left, right, record_count)[distinct], return_inverse=True)

        def select_votes(mask: BoolArray, workers: list[str]) -> Votes:
            decided = mask & (verdict != _ABSTENTION)
            return Votes(
                pair_index[decided],
                worker_index[decided],
                verdict[decided] > 0,
                similarity_bin[decided],
                np.bincount(pair_index[mask & ~decided], minlength=len(keys)),
                workers,
            )

        return AnsweredPairs(
            *np.divmod(keys, record_count),
            select_votes(similarity_bin == _PERSON, self.people),
            select_votes(similarity_bin != _PERSON, self.models),
        )


class JudgementReader:
    """Converts a growing list of answers, reading each one once."""

    def __init__(self, answers: list[Answer], models: frozenset[str], bins: SimilarityBins) -> None:
        self.answers, self._bins = answers, bins
        self._human_indices: dict[str, int] = {}
        self._model_indices = {name: index for index, name in enumerate(sorted(models))}
        self._rows = np.empty((0, 5), np.int64)

    def read_judgements(self, evidence: Evidence) -> Judgements:
        """Return the answers so far, with the constraints and the trusted workers of `evidence`."""
        new_rows = [*map(self._convert_answer, self.answers[len(self._rows) :])]
        self._rows = np.vstack([self._rows, np.array(new_rows, np.int64).reshape(-1, 5)])
        constraints = [(*pair, same) for pair, same in evidence.constraints.items()]
        return Judgements(
            self._rows,
            np.array(constraints, np.int64).reshape(-1, 3),
            list(self._human_indices),
            np.array([name in evidence.trusted_workers for name in self._human_indices], bool),
            list(self._model_indices),
        )

    def _convert_answer(self, answer: Answer) -> tuple[int, ...]:
        pair, worker, same = answer
        verdict = _ABSTENTION if same is None else same
        if worker in self._model_indices:
            return *pair, self._bins.get_bin(pair), self._model_indices[worker], verdict
        return *pair, _PERSON, self._human_indices.setdefault(worker, len(self._human_indices)), verdict
