"""Finding records by the words in them: as typed, or else allowing for typos and accents."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA
from sqlalchemy.orm import Session

from service.datasets import records, search_index
from service.datasets.search_index import WORD, fold_word, join_text
from service.models import Project

MAX_RESULTS = 200
MAX_TERMS = 8
LETTERS_PER_TYPO, MAX_TYPOS = 4, 2


class SearchResult(NamedTuple):
    numbers: list[int]  # the best match first
    terms: list[str]  # as spelt in those records


def search_records(session: Session, project: Project, text: str) -> SearchResult:
    """Find the records that contain every word of `text`, in a cell or in the id."""
    terms, words = text.split()[:MAX_TERMS], WORD.findall(text)
    pieces = {fold_word(word) for term in terms for word in WORD.findall(term)}
    candidates = (
        _iterate_candidates(session, project, pieces) if pieces else records.iterate_rows(session, project.id)
    )
    matches = (
        row.number
        for row in candidates
        if all(term.casefold() in join_text(row).casefold() for term in terms)
    )
    if numbers := list(islice(matches, MAX_RESULTS)):
        return SearchResult(numbers, terms)
    return _search_similar(session, project, words[:MAX_TERMS]) if words else SearchResult([], [])


def _iterate_candidates(session: Session, project: Project, pieces: set[str]) -> Iterator[Any]:
    """Yield the rows in which each of `pieces` is part of a folded word."""
    for segment in search_index.iterate_segments(session, project):
        postings = (
            segment["numbers"].filter(pc.match_substring(segment["folded"], piece)).flatten().to_numpy()
            for piece in pieces
        )
        yield from records.iterate_rows_by_number(
            session, project.id, reduce(np.intersect1d, postings).tolist()
        )


def _search_similar(session: Session, project: Project, terms: Sequence[str]) -> SearchResult:
    """Find the records with words within a few edits of each term. The fewest edits rank first."""
    matches: list[tuple[int, int, list[str]]] = []
    for segment in search_index.iterate_segments(session, project):
        variants = [_find_variants(term, segment) for term in terms]
        for number in set(variants[0]).intersection(*variants[1:]):
            best = [by_number[number] for by_number in variants]
            matches.append((sum(distance for distance, _ in best), number, [word for _, word in best]))
        matches = sorted(matches)[:MAX_RESULTS]
    spellings = dict.fromkeys(word for _, _, found_words in matches for word in found_words)
    return SearchResult([number for _, number, _ in matches], list(spellings))


def _find_variants(term: str, segment: pa.RecordBatch) -> dict[int, tuple[int, str]]:
    """Return, by record number, its closest word to `term` and the edit distance. A number must be equal."""
    max_typos = 0 if term.isdigit() else min(len(term) // LETTERS_PER_TYPO, MAX_TYPOS)
    folded = fold_word(term)
    indexes = np.flatnonzero(abs(pc.binary_length(segment["folded"]).to_numpy() - len(folded)) <= max_typos)
    choices = segment["folded"].take(indexes).to_numpy(zero_copy_only=False).tolist()
    found = process.extract(folded, choices, scorer=OSA.distance, score_cutoff=max_typos, limit=None)
    ranked = sorted((distance, segment["word"][indexes[i]].as_py(), indexes[i]) for _, distance, i in found)
    return {
        number: (distance, word)
        for distance, word, index in reversed(ranked)
        for number in segment["numbers"][index].as_py()
    }
