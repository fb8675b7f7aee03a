"""How alike two records look, which sets a language model's error rates."""

from functools import lru_cache

from perc.model.columns import TextColumn

_MAX_TEXT_LENGTH = 300


class SimilarityBins:
    """Bins record pairs by the Jaccard similarity of their character trigrams."""

    def __init__(self, fields: dict[str, TextColumn], boundaries: tuple[float, ...]) -> None:
        self._fields, self._boundaries = fields, boundaries
        self._bins: dict[tuple[int, int], int] = {}
        self._get_trigrams = lru_cache(maxsize=2048)(self._build_trigrams)

    def get_bin(self, pair: tuple[int, int]) -> int:
        if pair not in self._bins:
            left, right = map(self._get_trigrams, pair)
            shared_count = len(left & right)
            similarity = shared_count / max(1, len(left) + len(right) - shared_count)
            self._bins[pair] = sum(similarity >= boundary for boundary in self._boundaries)
        return self._bins[pair]

    def _build_trigrams(self, record: int) -> set[str]:
        words = (word for cells in self._fields.values() for word in cells[record].casefold().split())
        text = " ".join(words)[:_MAX_TEXT_LENGTH]
        return {text[start : start + 3] for start in range(len(text) - 2)}
