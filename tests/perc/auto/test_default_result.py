"""What the matcher merges and keeps apart, with no answers and no options."""

import random

import numpy as np
import pytest

from perc import Resolver
from perc.examples import generate
from tests.perc.auto.tables import (
    build_resolver,
    build_rows,
    create_address,
    create_company,
    create_order,
    create_paper,
    create_payment,
    create_person,
    create_product,
    create_skill,
    is_merged,
)

DIFFERENT = {
    "spouses": (create_person, {"first_name": "Rosa", "born": "1958-02-11"}, {"first_name": "Neil"}),
    "twins": (create_person, {"first_name": "Edith"}, {"first_name": "Martha"}),
    "father and son": (
        create_person,
        {"last_name": "Okoro Sr.", "born": "1949-05-30"},
        {"last_name": "Okoro Jr.", "born": "1980-11-02"},
    ),
    "flats": (create_address, {"address": "Flat 3, 12 Weir Road"}, {"address": "Flat 4, 12 Weir Road"}),
    "house numbers": (create_address, {"address": "12 Weir Road"}, {"address": "86 Weir Road"}),
    "sizes": (create_product, {"title": "Corvo Red Lentils 500 g"}, {"title": "Corvo Red Lentils 2 kg"}),
    "parts": (
        create_paper,
        {"title": "Sediment transport in braided rivers, Part I"},
        {"title": "Sediment transport in braided rivers, Part II"},
    ),
    "refund": (create_payment, {"amount": "250.00"}, {"amount": "-250.00"}),
    "monthly payment": (create_payment, {"date": "2026-03-01"}, {"date": "2026-04-01"}),
    "symbols": (create_skill, {"skill": "F#"}, {"skill": "F"}),
    "one trade in one town": (create_company, {"name": "Quill Roofing Ltd"}, {"name": "Varga Roofing Ltd"}),
}
SAME = {
    "typo": (create_person, {"last_name": "Lindqvist"}, {"last_name": "Lindquist"}),
    "nickname": (create_person, {"first_name": "Margaret"}, {"first_name": "Peggy"}),
    "umlaut": (create_person, {"last_name": "Köhler"}, {"last_name": "Koehler"}),
    "transliteration": (create_person, {"last_name": "Орлова"}, {"last_name": "Orlova"}),
    "swapped names": (
        create_person,
        {"first_name": "Imogen", "last_name": "Varga"},
        {"first_name": "Varga", "last_name": "Imogen"},
    ),
    "date and phone formats": (
        create_person,
        {"born": "1971-04-23", "phone": "020 7946 0321", "street": ""},
        {"born": "23 April 1971", "phone": "+44 20 7946 0321"},
    ),
    "legal forms": (create_company, {"name": "The Quill Press Limited"}, {"name": "Quill Press Ltd."}),
    "units": (create_product, {"title": "Corvo Red Lentils 0.5 kg"}, {"title": "Corvo Red Lentils 500g"}),
    "abbreviations": (create_address, {"address": "12 North Weir Road"}, {"address": "12 N. Weir Rd"}),
    "case and spaces": (
        create_skill,
        {"skill": "Dry\u00a0Stone Walling"},
        {"skill": "dry stone wal\u200bling"},
    ),
}


@pytest.mark.parametrize("kind", DIFFERENT)
def test_relatives_stay_apart(kind):
    assert not is_merged(*DIFFERENT[kind])


@pytest.mark.parametrize("kind", SAME)
def test_two_spellings_are_merged(kind):
    assert is_merged(*SAME[kind])


@pytest.mark.parametrize(
    "create_row",
    [create_person, create_company, create_product, create_paper, create_address, create_payment],
)
def test_a_table_without_duplicates_is_unchanged(create_row):
    assert len(set(build_resolver(build_rows(create_row, 200)).clusters().values())) == 200


def test_namesakes_with_different_identifiers_stay_apart():
    def create_row(fake):
        given, family = (fake.random_element(names.split()) for names in ("Ann Tom Joe", "Lee Ray Fox Kim"))
        return {"name": f"{given} {family}", "city": fake.random_element(["Hull", "Bath"]), "ssn": fake.ssn()}

    assert len(set(build_resolver(build_rows(create_row)).clusters().values())) == 120


def test_branches_of_a_chain_stay_apart():
    def create_row(fake):
        return create_company(fake) | {
            "street": fake.street_address(),
            "phone": fake.numerify("2##-4##-####"),
        }

    rows = build_rows(create_row)
    for row in rows[:6]:
        row["name"] = "Heron Coffee"
    assert len(set(build_resolver(rows).clusters().values())) == len(rows)


def test_a_name_on_hundreds_of_filings_is_one_entity():
    def create_row(fake):
        inventors = "; ".join(fake.name() for _ in range(3))
        return {"company": create_company(fake)["name"], "inventors": inventors, "subject": fake.sentence()}

    rows = build_rows(create_row, 400)
    for index, row in enumerate(rows[:300]):
        row["company"] = "Halvorsen Turbines" if index < 200 else rows[300 + index % 20]["company"]
    labels = build_resolver(rows).labels()
    assert set(labels[:200]) == {0}
    assert np.count_nonzero(labels == 0) == 200


def test_a_name_split_in_some_rows_and_whole_in_others_is_matched():
    rows = build_rows(create_person)
    for index, row in enumerate(rows[:30]):
        whole = (
            f"{row['last_name']}, {row['first_name']}"
            if index % 2
            else "{first_name} {last_name}".format(**row)
        )
        rows.append(row | {"first_name": "", "last_name": "", "full_name": whole, "phone": ""})
    assert build_resolver(rows).labels().tolist() == [*range(120), *range(30)]


def test_row_order_does_not_change_the_result():
    def list_entities(records):
        clusters = Resolver(records).clusters()
        return {frozenset(key for key in clusters if clusters[key] == head) for head in clusters.values()}

    records = generate(400, seed=3).records
    assert list_entities(random.Random(0).sample(records, len(records))) == list_entities(records)


def test_a_column_can_be_ignored():
    rows = [{"name": "Heron Coffee", "ssn": ssn} for ssn in ("412-55-0193", "873-20-6648")]
    assert build_resolver(rows).labels().tolist() == [0, 1]
    assert build_resolver(rows, columns={"ssn": "ignore"}).labels().tolist() == [0, 0]


def test_orders_are_merged_by_customer_once_their_own_columns_are_ignored():
    rows = build_rows(create_order)
    rows.append(rows[0] | {"order_date": "2026-06-30", "amount": "240.00"})
    resolver = build_resolver(rows, columns={"order_date": "ignore", "amount": "ignore"})
    assert resolver.labels().tolist() == [*range(120), 0]


def test_extra_columns_in_one_row_do_not_change_the_others():
    rows = build_rows(create_person)
    rows += [row | {"phone": ""} for row in rows[:10]]
    expected = build_resolver(rows).labels().tolist()
    rows[50] |= {f"extra_{index}": f"value {index}" for index in range(200)}
    assert build_resolver(rows).labels().tolist() == expected
