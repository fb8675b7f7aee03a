"""The ways in which two entries of one value come to differ."""

from random import Random
from string import ascii_lowercase, digits

from training.lexicon import Sampler, load_invented_words


def mistype(rng: Random, text: str) -> str:
    """Return `text` with one character replaced, added, dropped or transposed, or with a space added."""
    positions = [index for index, character in enumerate(text) if character.isalnum()]
    if len(positions) < 2:
        return text
    index = rng.choice(positions)
    before, character, after = text[:index], text[index], text[index + 1 :]
    transposed = before + after[0] + character + after[1:] if after[:1].isalnum() else text
    if character.isdigit():
        return rng.choice([before + rng.choice(digits) + after] * 2 + [transposed])
    slip = rng.choice(ascii_lowercase)
    edits = [slip, slip, slip + character, "", ""] + [" " + character] * (rng.random() < 0.3)
    return rng.choice([*(before + edit + after for edit in edits), transposed])


def reword(rng: Random, text: str, rate: float, sample_stray: Sampler) -> str:
    """Return `text` with words dropped, shortened, replaced, added or moved, each at about `rate`."""
    words = text.split()
    if len(words) < 2:
        return text
    result = [new for word in words for new in _reword_word(rng, word, rate, sample_stray)] or words[:1]
    if len(result) > 2 and rng.random() < rate / 2:
        result = result[: rng.randint(len(result) // 2 + 1, len(result))]
    if len(result) > 2 and rng.random() < rate / 3:
        result.insert(rng.randrange(len(result)), result.pop())
    return " ".join(result)


def _reword_word(rng: Random, word: str, rate: float, sample_stray: Sampler) -> list[str]:
    has_digit = any(map(str.isdigit, word))
    if rng.random() >= rate * (0.35 if has_digit or len(word) < 3 else 1):
        return [word]
    if has_digit:
        is_code = len(word) > 4
        return rng.choice([[], *[[word + rng.choice(ascii_lowercase)], [word[:3], word[3:]]] * is_code])
    synonym = load_invented_words()[sum(map(ord, word)) * 7919 % 20_000]
    stray = rng.choice(sample_stray().split() or [""])
    return rng.choice([[], [], [], [word[: rng.randint(1, 5)]], [synonym], [word, stray], [word, stray]])


def restyle(rng: Random, text: str) -> str:
    """Return `text` in another case or spacing, which changes no value."""
    return rng.choice([text.upper(), text.lower(), text.replace(" ", "  "), text + " "])
