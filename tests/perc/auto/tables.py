"""Tables of distinct things, to which a test adds the rows that it is about."""

from datetime import date, timedelta

from faker import Faker

from perc import Resolver


def build_rows(create_row, row_count=120):
    fake = Faker()
    fake.seed_instance(7)
    return [create_row(fake) for _ in range(row_count)]


def create_person(fake):
    return {
        "first_name": fake.first_name(),
        "last_name": fake.last_name(),
        "born": str(date(1940, 1, 1) + timedelta(fake.random_int(0, 24_000))),
        "street": fake.street_address(),
        "city": fake.city(),
        "phone": fake.numerify("2##-4##-####"),
    }


def create_company(fake):
    trade = fake.random_element(["Roofing", "Foods", "Insurance", "Motors", "Dental", "Software", "Freight"])
    name = f"{fake.unique.last_name()} {trade} {fake.random_element(['Ltd', 'Inc', 'LLC', ''])}"
    city, postcode = fake.random_element([("Alton", "4101"), ("Brigg", "5272"), ("Corby", "4371")])
    return {"name": name.strip(), "city": city, "zip": postcode + fake.numerify("#")}


def create_product(fake):
    brand = fake.random_element(["Arden", "Bexley", "Corvo", "Dunlin", "Elmet"])
    size = fake.random_element(["250g", "400g", "750ml"])
    return {"title": f"{brand} {fake.unique.word().title()} {fake.word().title()} {size}", "brand": brand}


def create_paper(fake):
    authors = "; ".join(f"{fake.last_name()} {fake.random_uppercase_letter()}" for _ in range(2))
    return {"title": fake.sentence(8), "authors": authors, "year": str(fake.random_int(1995, 2024))}


def create_address(fake):
    return {"address": f"{fake.building_number()} {fake.street_name()}", "city": fake.city()}


def create_payment(fake):
    day = f"2026-{fake.random_int(1, 12):02}-{fake.random_int(1, 28):02}"
    return {"payee": fake.company(), "date": day, "amount": f"{fake.random_int(500, 90_000) / 100:.2f}"}


def create_order(fake):
    payment = create_payment(fake)
    return {
        "name": fake.name(),
        "email": fake.email(),
        "order_date": payment["date"],
        "amount": payment["amount"],
    }


def create_skill(fake):
    return {"skill": fake.unique.word().title()}


def build_resolver(rows, **options):
    return Resolver([{"id": str(index), **row} for index, row in enumerate(rows)], **options)


def is_merged(create_row, left, right):
    """Whether `left` and `right`, as changes to one random row, are one entity in a table of other rows."""
    common, *rows = build_rows(create_row)
    clusters = build_resolver([common | left, common | right, *rows]).clusters()
    return clusters["0"] == clusters["1"]
