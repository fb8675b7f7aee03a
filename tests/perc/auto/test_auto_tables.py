"""The auto strategy on small and odd tables, before and without answers."""

import random

import pytest

from perc import Resolver
from perc.examples import generate
from perc.metrics import pairwise


def build_table(*names):
    return [{"id": str(number), "name": name} for number, name in enumerate(names)]


def get_groups(resolver):
    found = {}
    for record, entity in resolver.clusters().items():
        found.setdefault(entity, set()).add(record)
    return sorted((group for group in found.values() if len(group) > 1), key=min)


def select_one_record_per_entity(example):
    return list({example.truth[record["id"]]: record for record in example.records}.values())


@pytest.mark.parametrize(
    "names",
    [
        ("a", "b"),
        ("", ""),
        ("", "x"),
        ("?", "!"),
        ("N/A", "null", "n/a"),
        ("Ann Lee", "Bob Stone", "Cy Young"),
    ],
)
def test_tiny_tables_of_unlike_or_empty_rows_stay_apart(names):
    resolver = Resolver(build_table(*names))
    assert get_groups(resolver) == []
    assert set(resolver.doubts()) == set(resolver.ids)


def test_a_tiny_table_finds_its_obvious_duplicate():
    rows = [
        ("Blue Bottle Coffee", "66 Mint Street"),
        ("Tartine Bakery", "600 Guerrero Street"),
        ("Blue Bottle Cofee", "66 Mint St"),
        ("Zuni Cafe", "1658 Market Street"),
    ]
    records = [{"id": str(n), "name": name, "address": address} for n, (name, address) in enumerate(rows)]
    assert get_groups(Resolver(records)) == [{"0", "2"}]


def test_rows_that_are_all_alike_are_one_entity_and_cost_nothing():
    resolver = Resolver(build_table(*["Acme Ltd"] * 1000))
    assert len(set(resolver.clusters().values())) == 1
    assert resolver.ask(10) == []


def test_many_copies_of_two_spellings_are_one_entity_and_one_question():
    resolver = Resolver(build_table(*["Acme Ltd", "ACME, ltd."] * 500))
    assert len(set(resolver.clusters().values())) == 1
    assert len(set(resolver.ask(10))) <= 1


def test_a_table_without_duplicates_is_left_almost_untouched():
    records = select_one_record_per_entity(generate(2000, seed=5))
    assert len(set(Resolver(records).clusters().values())) > 0.98 * len(records)


@pytest.mark.parametrize("placeholder", ["N/A", "to be confirmed"])
def test_a_shared_placeholder_joins_nobody(placeholder):
    records = select_one_record_per_entity(generate(2000, seed=5))
    for record in records[::2]:
        record["phone"] = record["contact"] = placeholder
    records += [{"id": f"empty{n}", "phone": placeholder} for n in range(2000)]
    resolver = Resolver(records)
    assert len(set(resolver.clusters().values())) > 0.99 * len(records)
    assert not any(record.startswith("empty") for pair in resolver.ask(100) for record in pair)


def test_row_numbers_hashes_and_an_almost_empty_column_change_little():
    records, rng = generate(400, seed=1).records, random.Random(0)
    noisy = [
        {**record, "row": str(n), "key": f"{rng.getrandbits(96):x}", "note": "call back" if n == 7 else ""}
        for n, record in enumerate(records)
    ]
    assert pairwise(Resolver(noisy).labels(), Resolver(records).labels()).f1 > 0.95


@pytest.mark.parametrize(
    "names",
    [
        ("Иван Петрович Сидоров", "Мария Кузнецова", "Сидоров Иван Петрович", "Олег Смирнов"),
        ("北京大学第一医院", "上海市图书馆", "北京大学第一医院门诊", "广州白云机场"),
        ("राजेश कुमार शर्मा", "सीता देवी", "शर्मा राजेश कुमार", "मोहन लाल"),
        ("محمد عبد الله الحسن", "فاطمة الزهراء", "الحسن محمد عبد الله", "يوسف كريم"),
        ("José Müller", "Anna Kowalska", "JOSE MULLER", "Li Wei"),
    ],
)
def test_names_in_any_script_are_matched(names):
    assert get_groups(Resolver(build_table(*names))) == [{"0", "2"}]


@pytest.mark.parametrize(
    "address",
    ["images/r{:05}.png", "https://example.org/{}.jpg?s=2", "https://example.org/p/{}", "IMG_{:04}"],
)
def test_file_names_are_no_evidence(address):
    named = Resolver(build_table(*map(address.format, range(60))))
    assert get_groups(named) == []
    assert named.ask(30) == Resolver([{"id": str(n)} for n in range(60)]).ask(30)


def test_photos_with_only_a_category_are_left_to_people():
    records = [{"id": str(n), "photo": f"{n}.jpg", "kind": ["cat", "dog"][n % 2]} for n in range(60)]
    resolver = Resolver(records)
    assert get_groups(resolver) == []
    assert len(resolver.ask(20)) == 20
