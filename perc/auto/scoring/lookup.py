"""Turns the scores of one record from outside the table into a probability for each entity."""

import numpy as np

from perc.model.arrays import FloatArray, IntArray


def compute_entity_probabilities(
    entities: IntArray, endpoints: IntArray, log_odds: FloatArray
) -> dict[int, float]:
    """Return by entity the probability that group 0, the record, belongs to it.

    `entities` has the entity of each other group, and `log_odds` is for the pairs of groups in `endpoints`.
    The record can belong to two entities only if they are one, so unlike entities compete for it.
    """
    labels, node = np.unique(entities, return_inverse=True)
    left, right = np.append(0, node + 1)[endpoints]
    odds = np.zeros((len(labels) + 1, len(labels) + 1))
    # An entity is as close as the closest of its seed clusters.
    np.maximum.at(odds, (np.append(left, right), np.append(right, left)), np.exp(np.tile(log_odds, 2)))
    own_odds, mutual_odds = odds[0, 1:], odds[1:, 1:].clip(max=1)
    rival_odds = own_odds * (1 - np.eye(len(labels)))
    final_odds = own_odds * (1 + (rival_odds * mutual_odds).sum(axis=1)) / (1 + rival_odds.sum(axis=1))
    is_scored = own_odds > 0
    return dict(
        zip(labels[is_scored].tolist(), (final_odds / (1 + final_odds))[is_scored].tolist(), strict=True)
    )
