import pytest

from perc.auto.encoding.names import PersonName, parse_full_name
from perc.auto.encoding.normalisers import get_normaliser
from perc.auto.encoding.organisations import split_legal_form
from perc.auto.encoding.roles import Role
from perc.auto.encoding.tokens import fold_spelling


@pytest.mark.parametrize(
    ("role", "cell", "expected"),
    [
        (Role.TEXT, "Crème Brûlée, 0.5 kg", "creme brulee 500g"),
        (Role.TEXT, "C++ and C# (KX-TG93)", "c++ c# kxtg93"),
        (Role.TEXT, "The Second Front, Part I", "2 front part 1"),
        (Role.TEXT, "v1.5 at -20", "v1.5 at -20"),
        (Role.ADDRESS, "Suite 4, 12 North 3rd Street", "apt 4 12 n 3 st"),
        (Role.ADDRESS, "Hauptstraße 1-3", "haupt st 1 3"),
        (Role.PHONE, "+33 6 12 34 56 78", "612345678"),
        (Role.PHONE, "06 12 34 56 78 ext. 12", "612345678 12"),
        (Role.PHONE, "000-000-0000", ""),
        (Role.EMAIL, "Ada.King+shop@Example.org", "adaking exampleorg"),
        (Role.EMAIL, "noemail@example.org", ""),
        (Role.BIRTH_DATE, "23/04/1971", "19710423"),
        (Role.BIRTH_DATE, "Apr 23rd, 1971", "19710423"),
        (Role.BIRTH_DATE, "1900-01-01", ""),
        (Role.TIMESTAMP, "2026-01-02T09:30:00Z", "20260102 093000"),
        (Role.AMOUNT, "($1,250.50)", "-1250.5"),
        (Role.AMOUNT, "1.250,50 €", "1250.5"),
        (Role.POSTCODE, "02134-1001", "2134"),
        (Role.IDENTIFIER, "https://doi.org/10.1/AB-7", "101ab7"),
    ],
)
def test_a_cell_is_normalised_by_its_role(role, cell, expected):
    assert get_normaliser(role)(fold_spelling(cell)) == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Dr. Ada M. King", PersonName("ada", "m", "king")),
        ("King, Ada", PersonName("ada", "", "king")),
        ("Mr Jan van Dam, Jr.", PersonName("jan", "", "van dam", "jr", "m")),
        ("Yo Ma", PersonName("yo", "", "ma")),
    ],
)
def test_a_full_name_is_split(cell, expected):
    assert parse_full_name(cell) == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Quill & Sons L.L.C.", ("quill sons", "llc")),
        ("Quill Limited", ("quill", "ltd")),
        ("Limited", ("ltd", "")),
        ("㈱ハルカゼ", ("ハルカゼ", "kk")),
    ],
)
def test_a_legal_form_is_separated(cell, expected):
    assert split_legal_form(cell) == expected
