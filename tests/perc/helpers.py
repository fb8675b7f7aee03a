"""Small problems with a known answer, and independent ways to compute what the engine computes."""

from itertools import combinations, product
from math import log10, prod

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from perc import Resolver
from perc.graph.uncertain_graph import Edges

PROPERTY_SETTINGS = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def make_textless_records(ids):
    return [{"id": record} for record in ids]


def make_ids(count, size):
    """Return ids whose first letter is their true entity."""
    return [f"{chr(97 + family)}{member}" for member in range(size) for family in range(count)]


def add_votes(resolver, left, right, yes, no=0):
    for number in range(yes + no):
        resolver.tell(left, right, worker=f"w{number}", same=number < yes)


def make_resolver(ids, votes, **options):
    """`votes` gives (yes, no) by pair."""
    resolver = Resolver(make_textless_records(ids), **{"strategy": "perc", **options})
    for (left, right), counts in votes.items():
        add_votes(resolver, left, right, *counts)
    return resolver


def run_crowd(resolver, crowd, rounds=1000, batch=30):
    """Let a simulated `crowd` answer about `make_ids` records. Return the questions, in order."""
    asked = []
    for _ in range(rounds):
        if not (questions := resolver.ask(batch)):
            break
        for left, right in questions:
            worker = crowd.workers[(len(asked) + 1) % len(crowd.workers)]
            resolver.tell(
                left, right, worker=worker, same=crowd.answer(worker, left, right, left[0] == right[0])
            )
            asked.append((left, right))
    return asked


def get_entities(resolver):
    members = {}
    for record, entity in resolver.clusters().items():
        members.setdefault(entity, []).append(record)
    return sorted(sorted(group) for group in members.values())


def make_edges(graph):
    left, right = np.array(list(graph), dtype=np.int64).reshape(-1, 2).T
    return Edges(left, right, np.array(list(graph.values()), dtype=float))


@st.composite
def draw_graphs(draw, size, min_edges=1, max_edges=10, values=(0.01, 0.2, 0.4, 0.6, 0.8, 0.99)):
    pairs = st.sampled_from(list(combinations(range(size), 2)))
    return draw(st.dictionaries(pairs, st.sampled_from(values), min_size=min_edges, max_size=max_edges))


def is_connected(records, pairs):
    reached = {min(records)}
    for _ in records:
        reached.update(*(pair for pair in pairs if reached.intersection(pair)))
    return reached == set(records)


def enumerate_connectivity(records, graph):
    inside = {pair: p for pair, p in graph.items() if set(pair) <= set(records)}
    return sum(
        prod(p if survives else 1 - p for p, survives in zip(inside.values(), world, strict=True))
        for world in product((True, False), repeat=len(inside))
        if is_connected(records, [pair for pair, survives in zip(inside, world, strict=True) if survives])
    )


def enumerate_reliability(labels, graph):
    """Return the paper's formula without its infinite terms, and the number of those terms."""
    clusters = [
        [r for r, label in enumerate(labels) if label == cluster_label] for cluster_label in set(labels)
    ]
    total, unseparated = sum(log10(enumerate_connectivity(cluster, graph)) for cluster in clusters), 0
    for left_cluster, right_cluster in combinations(clusters, 2):
        crossing = [
            p
            for (a, b), p in graph.items()
            if {labels[a], labels[b]} == {labels[left_cluster[0]], labels[right_cluster[0]]}
        ]
        if crossing:
            total += log10(1 - prod(crossing))
        else:
            unseparated += 1
    return total, unseparated
