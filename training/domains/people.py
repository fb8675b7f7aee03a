"""Customers, patients and voters, with spouses, twins, namesakes and colleagues."""

from collections.abc import Callable
from datetime import date, timedelta
from operator import itemgetter
from random import Random

from training.domains.common import (
    AddressSampler,
    NameSampler,
    OrganisationSampler,
    build_bookkeeping_columns,
    build_date_renderer,
    build_phone_renderer,
    keep_columns,
    sample_blank_rate,
)
from training.lexicon import (
    build_sampler,
    load_invented_words,
    load_nicknames,
    sample_digits,
    sample_log_uniform,
)
from training.tables import Column, Domain, Entity

_RELATIONS = ["spouse", "spouse", "child", "twin", "junior", "colleague", "neighbour", "namesake"]
_EMPLOYER_KEYS = ("head", "trade", "form")


def build_people_domain(rng: Random) -> Domain:
    # A badly kept register: any value may be wrong outright, and rows are many.
    is_corrupted = rng.random() < 0.3
    people = _People(rng, is_corrupted=is_corrupted)
    columns = people.build_name_columns() + people.build_other_columns()
    for index, column in enumerate(columns):
        if is_corrupted:
            column.replacement_rate = rng.choice([0, 0.02, 0.06, 0.15]) / (2 if index < 2 else 1)
            column.blank_rate = max(column.blank_rate, rng.choice([0, 0.03, 0.1]))
    if any(column.headers in ("email", "phone", "dob") for column in columns) and rng.random() < 0.15:
        columns += _build_order_columns(rng)
    return Domain(
        columns + build_bookkeeping_columns(rng, rng.choice([0, 0, 0.2, 0.5])),
        people.create_person,
        people.create_relatives,
        relative_rate=rng.choice([0, 0, 0, 0.03, 0.2] if is_corrupted else [0.01, 0.04, 0.1, 0.2, 0.4, 0.7]),
        typo_rate=sample_log_uniform(rng, *((0.1, 0.45) if is_corrupted else (0.01, 0.2))),
        rewording_rate=sample_log_uniform(rng, 0.01, 0.15),
        change_entity=people.change_person,
        large_entity_rate=0.45 if is_corrupted else 0.1,
        no_duplicates_rate=0.1 if is_corrupted else 0.17,
    )


def _build_order_columns(rng: Random) -> list[Column]:
    """Return the columns of an export in which each row is one order of a customer."""

    def render_date(_: Entity) -> str:
        return str(date(2024, 1, 1) + timedelta(rng.randrange(700)))

    def render_amount(_: Entity) -> str:
        return f"{sample_log_uniform(rng, 5, 500):.2f}"

    return keep_columns(
        rng,
        (0.9, Column("order_date", render_date, typo_factor=0, is_volatile=True)),
        (0.6, Column("amount", render_amount, typo_factor=0, is_volatile=True)),
    )


class _People:
    def __init__(self, rng: Random, *, is_corrupted: bool) -> None:
        self._is_corrupted = is_corrupted
        self._rng, self._names, self._addresses = rng, NameSampler(rng), AddressSampler(rng)
        self._employers = OrganisationSampler(rng, self._names)
        self._sample_job = build_sampler(rng, load_invented_words(), 4, 300)
        self._sample_domain = build_sampler(rng, ["gmail.com", "yahoo.com", "mail.org", "web.net"], 2, 4)
        self._employment_rate, self._age_span = rng.choice([0.3, 0.6, 1]), rng.choice([10, 60, 60, 150])
        self._relations = rng.sample(_RELATIONS, rng.randint(2, len(_RELATIONS)))
        self._suffix_rate, self._shared_email_rate = rng.choice([0, 0.7, 1, 1]), rng.choice([0, 0, 0.3])
        self._rough_date_rate = rng.choice([0, 0.2, 0.6] if is_corrupted else [0, 0, 0, 0.2])
        self._change_rates = {
            change: rng.choice([0, rate / 3, rate, rate])
            for change, rate in [
                *(("move", 0.2), ("marriage", 0.08), ("nickname", 0.35), ("initial", 0.06), ("swap", 0.06)),
                *(("email", 0.35), ("phone", 0.2), ("employer", 0.15), ("date", 0.05)),
                ("suffix", 0.3),
                *(("shortening", 0.3 * is_corrupted), ("postcode", 0.4 * is_corrupted)),
            ]
        }

    def create_person(self, **fixed: str) -> Entity:
        rng, sex = self._rng, fixed.get("sex") or self._rng.choice("MF")
        born = date(2008, 1, 1).toordinal() - rng.randrange(365 * self._age_span)
        if rng.random() < self._rough_date_rate:
            born = date(date.fromordinal(born).year, 1, 1).toordinal()
        person = self._addresses.sample() | self._sample_employer()
        person |= {
            "given": self._names.sample_given(sex),
            "middle": self._names.sample_given(sex),
            "family": self._names.sample_family(),
            "suffix": "",
            "sex": sex,
            "born": str(born),
            "national_id": sample_digits(rng, 9),
            "job": self._sample_job(),
        }
        person |= fixed
        return {"email": self._sample_email(person), "formal": person["given"]} | person

    def create_relatives(self, person: Entity) -> list[Entity]:
        relation = self._rng.choice(self._relations)
        count = self._rng.randint(1, 5) if relation in ("colleague", "neighbour") else 1
        relatives = [self._create_relative(person, relation) for _ in range(count)]
        return relatives + (self.create_relatives(person) if self._rng.random() < 0.25 else [])

    def change_person(self, person: Entity) -> Entity:
        rng, person = self._rng, dict(person)
        changes = {change for change, rate in self._change_rates.items() if rng.random() < rate}
        if "move" in changes:
            address = self._addresses.sample(person["city"] * (rng.random() < 0.4))
            person |= address | {"phone": rng.choice([person, person, address])["phone"]}
        if "marriage" in changes and person["sex"] == "F":
            person["family"] = rng.choice(["", "", person["family"] + "-"]) + self._names.sample_family()
        person["given"] = person["formal"]
        if "nickname" in changes and (nicknames := load_nicknames().get(person["formal"].lower())):
            person["given"] = rng.choice(nicknames).title()
        elif "nickname" in changes and rng.random() < 0.1:  # one that no list knows
            person["given"] = person["formal"][: rng.randint(2, 4)] + rng.choice(["", "y", "ie"])
        if "initial" in changes:
            person["given"] = person["given"][0]
        if "suffix" in changes:
            person["suffix"] = ""
        if "postcode" in changes:
            person["postcode"] = self._addresses.sample(person["city"])["postcode"]
        if "email" in changes:
            person["email"] = self._sample_email(person)
        if "phone" in changes:
            person["phone"] = self._addresses.sample(person["city"])["phone"]
        if "employer" in changes:
            person |= self._sample_employer() | {"job": self._sample_job()}
        if "date" in changes:
            born = date.fromordinal(int(person["born"]))
            swapped = date(born.year, born.day, born.month) if born.day <= 12 else date(born.year, 1, 1)
            person["born"] = str(swapped.toordinal())
        shown = [person["given"], person["family"]][:: -1 if "swap" in changes else 1]
        if "shortening" in changes:
            given, middle, family = person["given"], person["middle"], person["family"]
            shown = rng.choice([[given, ""], [family, ""], [middle, family], [given, middle]])
        return person | {"shown_given": shown[0], "shown_family": shown[1]}

    def build_name_columns(self) -> list[Column]:
        rng = self._rng
        layout, middle_rate = rng.choice(["split"] * 3 + ["full"] * 2), rng.choice([0, 0, 0, 0.2, 0.8])

        def render_given(person: Entity) -> str:
            return person.get("shown_given", person["given"])

        def render_family(person: Entity) -> str:
            return f"{person.get('shown_family', person['family'])} {person['suffix']}".strip()

        def render_middle(person: Entity) -> str:
            return person["middle"][: rng.choice([1, 20])] * (rng.random() < middle_rate)

        def render_full(person: Entity) -> str:
            return " ".join(
                filter(None, [render_given(person), render_middle(person), render_family(person)])
            )

        if layout == "full":
            return [Column("name|full_name", render_full, rng.choice([0, 0, 0.02]), 1.5, 0.5)]
        columns = [
            Column("first_name", render_given, rng.choice([0, 0, 0, 0.03])),
            Column("last_name", render_family, rng.choice([0, 0, 0, 0.02])),
        ]
        return columns + [Column("middle_name", render_middle, typo_factor=0.3)] * bool(middle_rate)

    def build_other_columns(self) -> list[Column]:
        rng, richness = self._rng, self._rng.choice([0.3, 0.6, 1, 1, 1.4, 1.4])

        def build_column(headers: str, render: str | Callable[[Entity], str], typo_factor: float) -> Column:
            render = itemgetter(render) if isinstance(render, str) else render
            return Column(headers, render, sample_blank_rate(rng), typo_factor * rng.uniform(0.2, 1.5))

        def build_date_part(header: str, pattern: str) -> Column:
            return build_column(
                header, lambda person: f"{date.fromordinal(int(person['born'])):{pattern}}", 0.4
            )

        birth_columns = rng.choice(
            [[build_column("dob", build_date_renderer(rng, "born"), 0.7)]] * 6
            + [[build_date_part("birth_year", "%Y")]]
            + [[build_date_part(*part) for part in (("by", "%Y"), ("bm", "%-m"), ("bd", "%-d"))]]
        )
        columns = keep_columns(
            rng,
            (0.45 * richness, build_column("email", "email", 0.4)),
            (0.45 * richness, build_column("phone", build_phone_renderer(rng), 0.4)),
            (0.3 * richness, build_column("company", self._employers.render, 0.6)),
            (0.3 * richness, build_column("gender", "sex", 0)),
            (
                (0.2 + 0.15 * self._is_corrupted) * richness,
                build_column("ssn|ssn|member_no", "national_id", 0.5),
            ),
            (0.2 * richness, build_column("occupation|party", "job", 0.2)),
        )
        if rng.random() < 0.1:
            columns.append(
                build_column("age", lambda person: str((740_000 - int(person["born"])) // 365), 0.2)
            )
        if rng.random() < 0.5 * richness:
            columns += self._addresses.build_street_columns(sample_blank_rate(rng))
        if rng.random() < 0.9 * richness:
            columns += self._addresses.build_area_columns()
        return columns + birth_columns * (rng.random() < 0.6 * richness + 0.3 * self._is_corrupted)

    def _create_relative(self, person: Entity, relation: str) -> Entity:
        rng = self._rng
        home = ["city", "region", "postcode", "street", "number", "unit", "building"]
        household = [*home, "family", *["phone"] * (rng.random() < 0.7)]
        shared_keys = {
            "spouse": household + ["email"] * (rng.random() < self._shared_email_rate),
            "child": household,
            "twin": [*household, "born"],
            "junior": [*household, "given", "sex", *["middle"] * (rng.random() < 0.5)],
            "colleague": [*_EMPLOYER_KEYS, *rng.choice([home, [*home, "phone"], ["city", "region"]])],
            "neighbour": [key for key in home if key not in rng.choice([["number"], ["unit"]])],
            "namesake": ["given", "family", "sex", *["city", "region"] * (rng.random() < 0.4)],
        }[relation]
        fixed = {key: person[key] for key in shared_keys}
        if relation == "junior":
            fixed["born"] = str(int(person["born"]) + rng.randint(20 * 365, 38 * 365))
            if rng.random() < self._suffix_rate:
                person["suffix"], fixed["suffix"] = rng.choice(["Sr", "Sr", ""]), "Jr"
        elif relation == "spouse":
            fixed["born"] = str(int(person["born"]) + round(rng.gauss(0, 1500)))
        elif relation == "twin" and rng.random() < 0.5:
            fixed["national_id"] = str(int(person["national_id"]) + rng.randint(1, 30))
        return self.create_person(**fixed)

    def _sample_employer(self) -> Entity:
        employer = self._employers.sample()
        return employer if self._rng.random() < self._employment_rate else dict.fromkeys(employer, "")

    def _sample_email(self, person: Entity) -> str:
        rng, given, family = self._rng, person["given"], person["family"]
        mailbox = rng.choice([f"{given}.{family}", f"{given}.{family}", given[0] + family, given])
        if person["head"] and rng.random() < 0.7:
            return f"{mailbox}@{person['head']}{person['trade']}.com".lower().replace(" ", "")
        number = rng.choice(["", str(rng.randrange(100)), str(rng.randrange(1000))])
        return f"{mailbox}{number}@{self._sample_domain()}".lower().replace(" ", "")
