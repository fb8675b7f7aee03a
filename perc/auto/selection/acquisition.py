"""Selects the questions whose answers are expected to correct the most record pairs."""

from itertools import islice

import numpy as np

from perc.auto.inference.estimate import Estimate
from perc.auto.selection.cut_questions import CutQueue
from perc.auto.selection.learning_gain import LearningGain
from perc.auto.selection.pair_picker import PairPicker
from perc.auto.selection.sampling import CandidateSampler, count_samples_due
from perc.model.strategy import SelectedPair, StopReason

_POOL_SIZE = 600  # random candidates that compete with the cuts, for what they teach
_MAX_DESIGNED_QUESTIONS = 200  # in a batch; the learning gain of later ones is negligible
_MAX_SAMPLE_DRAWS = 2000


def select_questions(
    estimate: Estimate, table_estimate: Estimate, picker: PairPicker, limit: int
) -> list[SelectedPair] | StopReason:
    """Return from 1 to `limit` questions within `estimate`, best first, or the reason that there is none.

    `table_estimate` covers the whole table, of which `estimate` may cover only a region.
    """
    respondent, parameters = picker.respondent, estimate.clustering.parameters
    if respondent.is_uninformative and respondent.answer_count >= respondent.min_answer_count:
        return StopReason.UNINFORMATIVE
    sizes, sampler = table_estimate.clustering.sizes, CandidateSampler(estimate, picker)
    queue = CutQueue(estimate.clustering, picker, limit, float(sizes @ (sizes - 1)) / 2)
    # What a region teaches applies to the whole table.
    learning_weight = parameters.learning_gain_weight * len(sizes) / len(estimate.records)
    questions = _select_by_gain(estimate, picker, queue, sampler, limit, learning_weight)
    if not questions and respondent.is_uninformative:
        return StopReason.UNINFORMATIVE
    if not questions:  # samples are of no use once nothing is uncertain
        return StopReason.EXHAUSTED if queue.has_uncertain_cuts else StopReason.SETTLED
    asked_count = respondent.answer_count + respondent.pending_counts.total()
    sample_count = count_samples_due(asked_count + limit, parameters)
    sample_count -= count_samples_due(asked_count, parameters)
    samples = islice(sampler.generate_samples(_MAX_SAMPLE_DRAWS), min(sample_count, limit - 1))
    questions[1:1] = [SelectedPair(picker.reserve_pair(picked), "sample") for picked in samples]
    return questions[:limit]


def _select_by_gain(
    estimate: Estimate,
    picker: PairPicker,
    queue: CutQueue,
    sampler: CandidateSampler,
    limit: int,
    learning_weight: float,
) -> list[SelectedPair]:
    """Choose greedily among cut questions and random candidates, by direct gain plus learning gain."""
    candidates = estimate.clustering.candidates
    extra_count = min(2 * limit, _MAX_DESIGNED_QUESTIONS) if len(candidates.keys) else 0
    cut_questions = list(islice(queue.generate_questions(), limit + extra_count))
    remaining = {
        index: SelectedPair(picked.pair, reason) for index, (picked, reason, _) in enumerate(cut_questions)
    }
    if not len(candidates.keys):
        return list(remaining.values())[:limit]

    pairs = np.array([picked.representatives for picked, _, _ in cut_questions], np.int64).reshape(-1, 2)
    random_candidates = np.unique(sampler.draw_candidates(_POOL_SIZE))
    pool = np.append(candidates.find_candidates(*pairs.T), random_candidates)
    learning = LearningGain(estimate, pool, picker.respondent.yes_rates)
    direct_gain, weights = np.zeros(len(pool)), np.full(len(pool), learning_weight)
    direct_gain[: len(pairs)] = [gain for _, _, gain in cut_questions]
    weights[: len(pairs)] *= [picked.is_new for picked, _, _ in cut_questions]
    questions: list[SelectedPair] = []
    gain = direct_gain + weights * learning.compute_gains()
    while len(questions) < min(limit, _MAX_DESIGNED_QUESTIONS) and gain.max() > queue.min_gain:
        index = int(gain.argmax())
        gain[index] = direct_gain[index] = -np.inf
        if index in remaining:
            questions.append(remaining.pop(index))
        elif picked := sampler.pick_new_pair(pool[index]):
            questions.append(SelectedPair(picker.reserve_pair(picked), "sample"))
        else:
            continue
        learning.add_question(index)
        gain = direct_gain + weights * learning.compute_gains()
    return (questions + list(remaining.values()))[:limit]
