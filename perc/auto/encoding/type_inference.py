"""Infers each column's role from a sample of its values, with its header as a hint."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from perc.auto.encoding.dates import parse_date
from perc.auto.encoding.hashing import hash_strings
from perc.auto.encoding.headers import suggest_role
from perc.auto.encoding.names import starts_with_given_name
from perc.auto.encoding.normalisers import parse_amount
from perc.auto.encoding.organisations import split_legal_form
from perc.auto.encoding.roles import QUANTITY_ROLES, ROLES_BY_TYPE, SUBJECT_ROLES, TYPE_BY_ROLE, Role
from perc.auto.encoding.tokens import fold_spelling
from perc.model.cells import find_readable
from perc.model.column_types import ColumnType
from perc.model.columns import TextColumn
from perc.model.executor import TaskRunner

SAMPLE_SIZE = 200
_MIN_PARALLEL_ROW_COUNT = 20_000
_STREET = (
    r".*\b(st|street|ave|avenue|rd|road|blvd|boulevard|ln|lane|dr|drive|way|court|place|crescent|circuit"
    r"|rue|calle|via|rua|\w*(strasse|str|weg|platz|straat|gatan))\b.*"
)
_INSTITUTION = (
    r".*\b(universit\w*|institut\w*|college|school|academy|hospital|clinic|cent(er|re)|lab\w*|bank|church"
    r"|association|foundation|services|systems|group|holdings|consulting|restaurant|cafe|hotel)\b.*"
)
_POSTCODE = r"\d{5}(-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}"
_FORMATTED_PHONE = r"(\+|\(|0)[\d ()./-]{8,20}|(1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}"
_NUMERIC_HINTS = (Role.PHONE, Role.POSTCODE, Role.YEAR, *QUANTITY_ROLES)
_NAME_HINTS = (Role.GIVEN_NAME, Role.MIDDLE_NAME, Role.FAMILY_NAME, Role.FULL_NAME)


class ColumnSample:
    """Distinct readable cells of a column, chosen by hash so that row order does not matter."""

    def __init__(self, cells: TextColumn) -> None:
        distinct, counts = cells.array.value_counts().flatten()
        readable, counts = np.flatnonzero(find_readable(distinct)), counts.to_numpy()
        self.distinct_count, self.filled_count = len(readable), int(counts[readable].sum())
        # Priority sampling. A frequent cell weighs more, as it is less often a typo.
        weights = np.sqrt(counts[readable])
        priority = weights / (hash_strings(distinct)[readable] / 2.0**64)
        order = np.argsort(-priority)[: SAMPLE_SIZE + 1]
        threshold, sample = priority[order[SAMPLE_SIZE:]].sum(), order[:SAMPLE_SIZE]
        self.cells = TextColumn(distinct).take(readable[sample]).tolist()
        self.texts = [fold_spelling(cell) for cell in self.cells]
        self._weights = np.maximum(weights[sample], threshold).tolist()
        self.word_count = self.average(lambda text: len(text.split()))

    @property
    def is_unique(self) -> bool:
        return self.distinct_count == self.filled_count

    @property
    def is_categorical(self) -> bool:
        return self.distinct_count <= min(60, self.filled_count / 4)

    def average(self, measure: Callable[[str], float]) -> float:
        """Return the weighted mean of `measure` over the folded texts, or 0 if there are none."""
        total: float = sum(
            weight * measure(text) for text, weight in zip(self.texts, self._weights, strict=True)
        )
        return total / max(1.0, sum(self._weights))

    def match(self, pattern: str) -> float:
        """Return the share of the texts that `pattern` matches whole."""
        fullmatch = re.compile(pattern).fullmatch
        return self.average(lambda text: fullmatch(text[:200]) is not None)


def sample_columns(columns: Mapping[str, TextColumn], runner: TaskRunner) -> dict[str, ColumnSample]:
    if max(map(len, columns.values()), default=0) < _MIN_PARALLEL_ROW_COUNT:
        return {name: ColumnSample(cells) for name, cells in columns.items()}
    return dict(zip(columns, runner.map(_sample_column, columns, list(columns)), strict=True))


def infer_column_types(
    fields: Mapping[str, Sequence[str]], overrides: Mapping[str, ColumnType]
) -> dict[str, ColumnType]:
    """Return the type of each column of `fields`. A column in `overrides` has the type given there."""
    samples = sample_columns({name: TextColumn(cells) for name, cells in fields.items()}, TaskRunner())
    return {name: TYPE_BY_ROLE[role] for name, role in infer_roles(samples, overrides).items()}


def infer_roles(samples: Mapping[str, ColumnSample], overrides: Mapping[str, ColumnType]) -> dict[str, Role]:
    """Return the role of each column, within the type that `overrides` gives it, if any."""
    hints = {name: suggest_role(name) for name in samples}
    roles = {name: _infer_role(sample, hints[name]) for name, sample in samples.items()}
    _find_family_name(roles, samples, hints)
    has_person = Role.FAMILY_NAME in roles.values()
    for name, role in roles.items():
        if role is Role.TITLE and has_person:
            roles[name] = Role.CATEGORY  # a job title or a salutation
        # In a ledger the time of entry is what tells two equal payments apart.
        if hints[name] is Role.IGNORE and Role.AMOUNT in roles.values():
            roles[name] = _infer_date_role(samples[name]) or role
    if find_subject(roles, samples) is None:
        leading = next((name for name, role in roles.items() if role in (Role.TEXT, Role.ADDRESS)), None)
        if leading is not None and roles[leading] is Role.TEXT:
            roles[leading] = Role.TITLE
    for name, column_type in overrides.items():
        if name in roles and TYPE_BY_ROLE[roles[name]] is not column_type:
            roles[name] = ROLES_BY_TYPE[column_type][0]
    return roles


def find_subject(roles: Mapping[str, Role], samples: Mapping[str, ColumnSample]) -> str | None:
    """Return the first well-filled column that holds a name or a title, if there is one."""
    min_filled_count = 0.3 * max((sample.filled_count for sample in samples.values()), default=0)
    names = (name for name, role in roles.items() if role in SUBJECT_ROLES)
    return next((name for name in names if samples[name].filled_count >= min_filled_count), None)


def _sample_column(columns: Mapping[str, TextColumn], name: str) -> ColumnSample:
    return ColumnSample(columns[name])


def _infer_role(sample: ColumnSample, hint: Role | None) -> Role:
    if not sample.cells or hint is Role.IGNORE:
        return Role.IGNORE
    if sample.match(r"\S+@\S+") > 0.6:
        return Role.EMAIL
    if hint not in (Role.IDENTIFIER, Role.PHONE, Role.CODE) and (role := _infer_date_role(sample)):
        return Role.BIRTH_DATE if hint is Role.BIRTH_DATE else role
    if hint in (None, Role.CODE) and _is_row_key(sample):
        return Role.IGNORE
    if hint is not None and _is_hint_plausible(sample, hint):
        return Role.YEAR if hint in (Role.BIRTH_DATE, Role.DATE) else hint
    return _infer_pattern_role(sample) or _infer_text_role(sample, is_name=hint is Role.NAME)


def _infer_date_role(sample: ColumnSample) -> Role | None:
    if sample.average(lambda text: parse_date(text) is not None) < 0.7:
        return None
    has_time = sample.match(r".*\d:\d\d.*") - sample.match(r".*[ t]0?0:00(:00.*)?") > 0.5
    if has_time:
        return Role.TIMESTAMP
    is_old = sample.average(lambda text: (date := parse_date(text)) is not None and date.date < "1995")
    return Role.BIRTH_DATE if is_old > 0.4 else Role.DATE


def _is_row_key(sample: ColumnSample) -> bool:
    """Whether the values number the rows or hash them. Other unique values are evidence of difference."""
    if not sample.is_unique or sample.distinct_count < 3:
        return False
    if sample.match(r"[\da-f-]{20,}") > 0.9:
        return True
    matches = [re.fullmatch(r"\D{0,8}(\d{1,18})", text) for text in sample.texts]
    numbers = [int(match[1]) for match in matches if match]
    return len(numbers) == len(matches) and max(numbers) - min(numbers) < 1.5 * sample.distinct_count


def _is_hint_plausible(sample: ColumnSample, hint: Role) -> bool:
    digit_share = sample.match(r".*\d.*")
    if hint in (Role.BIRTH_DATE, Role.DATE):
        return sample.match(r".*\d{4}.*") > 0.6
    if hint in _NUMERIC_HINTS:
        return digit_share > 0.6
    if hint in (Role.IDENTIFIER, Role.CODE):
        return digit_share > 0.5 and sample.match(r"\W*\d{0,3}\W*") < 0.5 and sample.word_count < 4
    if hint is Role.FAMILY_NAME and sample.word_count > 1.7 and sample.average(starts_with_given_name) > 0.5:
        return False
    if hint in _NAME_HINTS:
        return digit_share < 0.3 and sample.word_count < 5
    if hint is Role.TITLE:
        return sample.match(r"[\d\W]+") < 0.5  # an item or a track may be a number
    if hint is Role.SEX:
        return sample.match(r"\w+") > 0.8 and sample.distinct_count < 30
    return hint not in (Role.EMAIL, Role.NAME)


def _infer_pattern_role(sample: ColumnSample) -> Role | None:
    """Recognise the roles whose values have a fixed format."""
    patterns = [
        (Role.SEX, r"m|f|male|female", 0.8),
        (Role.URL, r"(https?://|www\.)\S+|[a-z][\w-]+(\.[a-z]{2,7})+/?", 0.7),
        (Role.YEAR, r"\W*(1[89]|20)\d\d\W*", 0.8),
        (Role.IDENTIFIER, r"\d{3}-\d\d-\d{4}|10\.\d{4,}/\S+|97[89][\d-]{10,14}", 0.7),
        (Role.PHONE, _FORMATTED_PHONE, 0.4),
        (Role.POSTCODE, _POSTCODE, 0.7),
        (Role.MEASURE, r"\d{1,3}", 0.9),
    ]
    role = next((role for role, pattern, share in patterns if sample.match(pattern) > share), None)
    if role is not None:
        return role
    if sample.match(r"\d{4,}") < 0.7 and sample.average(lambda text: parse_amount(text) is not None) > 0.9:
        return Role.MEASURE
    if sample.match(r".*\w(\*\*|; ?|\|)\w.*") > 0.3:
        return Role.LIST
    is_ticker = sample.distinct_count > 20 and sample.match(r"\w{2,4}") > 0.95 and sample.is_unique
    if is_ticker or sample.match(r"\S*\d\S*") > 0.8:
        return Role.CATEGORY if sample.is_categorical else Role.CODE
    return None


def _infer_text_role(sample: ColumnSample, *, is_name: bool) -> Role:
    """Tell names, addresses and other text apart by their words. `is_name` is the header's claim."""
    if sample.word_count > 20:
        return Role.DESCRIPTION
    is_street = sample.match(_STREET) * (1 + sample.match(r".*\d.*")) > 0.7
    if sample.word_count < 12 and (is_street or sample.match(r"\d+[a-z]?,? [a-z]+ [a-z].*") > 0.85):
        return Role.ADDRESS
    if sample.word_count < 12:
        has_legal_form = sample.average(lambda text: bool(split_legal_form(text)[1]))
        if has_legal_form + sample.match(_INSTITUTION) > 0.25:
            return Role.ORGANISATION
    if sample.word_count < 4.5 and sample.match(r".*[\d;*&].*") < 0.15:
        known_share = sample.average(starts_with_given_name)
        # A few people's names on many rows are those of the rows' owners.
        if sample.is_categorical and sample.distinct_count < 20 and not is_name:
            return Role.CATEGORY
        if known_share > 0.45 and sample.word_count > 1.6:
            return Role.FULL_NAME
        if known_share > 0.55:
            return Role.GIVEN_NAME
    if is_name:
        return Role.NAME
    return Role.CATEGORY if sample.is_categorical else Role.TEXT


def _find_family_name(
    roles: dict[str, Role], samples: Mapping[str, ColumnSample], hints: Mapping[str, Role | None]
) -> None:
    """Family names are too many for a lexicon, so take a column of single words beside the given name."""
    names, found = list(roles), list(roles.values())
    if Role.FAMILY_NAME in found:
        # Beside a family name, "name" is the given name.
        for name in names:
            if hints[name] is Role.NAME and Role.GIVEN_NAME not in found and samples[name].word_count < 1.5:
                roles[name] = Role.GIVEN_NAME
    elif Role.GIVEN_NAME in found:
        index = found.index(Role.GIVEN_NAME)
        for name in [*names[index + 1 : index + 3], *names[max(0, index - 1) : index]]:
            sample = samples[name]
            is_open = roles[name] in (Role.TEXT, Role.NAME, Role.CATEGORY, Role.GIVEN_NAME)
            is_word = sample.word_count < 1.5 and sample.average(len) > 3 and sample.match(r"\D+") > 0.8
            is_filled = sample.filled_count > samples[names[index]].filled_count * 0.7
            if hints[name] in (None, Role.NAME) and is_open and is_word and is_filled:
                roles[name] = Role.FAMILY_NAME
                return
