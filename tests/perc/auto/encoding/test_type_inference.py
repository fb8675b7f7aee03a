import pytest

from perc.auto.encoding import infer_column_types
from perc.model.column_types import ColumnType
from tests.perc.auto.tables import build_rows, create_company, create_person


def create_contact(fake):
    others = {"email": fake.email(), "zip": fake.zipcode(), "company": create_company(fake)["name"]}
    others |= {"ssn": fake.ssn(), "spent": fake.numerify("%#.##"), "key": fake.uuid4()}
    return create_person(fake) | {"city": fake.random_element(["Hull", "Bath"])} | others


@pytest.mark.parametrize("has_headers", [True, False])
def test_types_are_inferred_from_the_values(has_headers):
    rows = build_rows(create_contact)
    columns = {
        name if has_headers else f"c{index}": [row[name] for row in rows]
        for index, name in enumerate(rows[0])
    }
    assert list(infer_column_types(columns, {}).values()) == [
        *("given_name", "family_name", "date", "address", "category", "phone"),
        *("email", "postcode", "organisation", "identifier", "quantity", "ignore"),
    ]


def test_values_take_precedence_over_a_misleading_header():
    assert infer_column_types({"phone": ["ada@example.org", "tom@example.org"]}, {}) == {"phone": "email"}


def test_an_override_takes_precedence_over_both():
    overrides = {"phone": ColumnType.IDENTIFIER}
    assert infer_column_types({"phone": ["212-555-0141"]}, overrides) == overrides


def test_a_creation_time_is_bookkeeping_except_in_a_ledger():
    columns = {"created_at": ["2026-01-02 09:30", "2026-03-04 10:15"]}
    assert infer_column_types(columns, {})["created_at"] == "ignore"
    assert infer_column_types(columns | {"amount": ["1.50", "1.50"]}, {})["created_at"] == "date"
