"""Payments that recur or are refunded, and tables of measurements that have no name at all."""

from datetime import date
from operator import itemgetter
from random import Random

from training.domains.common import NameSampler, OrganisationSampler, build_date_renderer, keep_columns
from training.lexicon import (
    Sampler,
    build_phrase_sampler,
    build_sampler,
    load_invented_words,
    sample_digits,
    sample_letters,
    sample_log_uniform,
)
from training.tables import Column, Domain, Entity


def build_payment_domain(rng: Random) -> Domain:
    names = NameSampler(rng)
    organisations = OrganisationSampler(rng, names)
    sample_name = rng.choice([names.sample_full, lambda: organisations.render(organisations.sample())])
    sample_payee = build_sampler(rng, [sample_name() for _ in range(1500)], 10, 1500)
    sample_memo = build_phrase_sampler(rng, 20, 2000, 2)
    rounding_rate, day_span = rng.choice([0, 0.3, 0.9]), rng.choice([60, 365, 1500])
    # Between two ledgers a payment arrives days later, and sometimes less a fee.
    is_reconciliation = rng.random() < 0.35

    def create_payment() -> Entity:
        amount = sample_log_uniform(rng, 5, 20_000)
        return {
            "payee": sample_payee(),
            "day": str(date(2024, 1, 1).toordinal() + rng.randrange(day_span)),
            "amount": f"{round(amount + 10, -1) if rng.random() < rounding_rate else amount:.2f}",
            "reference": sample_letters(rng, 2) + sample_digits(rng, 6),
            "memo": sample_memo(),
        }

    def create_relatives(payment: Entity) -> list[Entity]:
        relation, period = (
            rng.choice(["refund", "recurring", "recurring", "batch"]),
            rng.choice([1, 7, 30, 30]),
        )
        if relation == "refund":
            return [payment | {"amount": "-" + payment["amount"]}]
        keys = ["payee", "memo", "amount" if relation == "recurring" else "day"]
        return [
            create_payment()
            | {"day": str(int(payment["day"]) + period * index)}
            | {key: payment[key] for key in keys}
            for index in range(1, rng.randint(2, 8))
        ]

    def settle_payment(payment: Entity) -> Entity:
        amount = float(payment["amount"]) * (rng.uniform(0.97, 1.01) if rng.random() < 0.4 else 1)
        return payment | {"day": str(int(payment["day"]) + rng.randrange(8)), "amount": f"{amount:.2f}"}

    columns = [
        Column("payee|vendor|name|description|memo", itemgetter("payee"), rewording_factor=1),
        Column("amount", itemgetter("amount"), typo_factor=0),
        *keep_columns(
            rng,
            (0.9, Column("date", build_date_renderer(rng, "day"), typo_factor=0)),
            (0.3, Column("invoice_no|reference", itemgetter("reference"), rng.choice([0, 0.2]), 0.2)),
            (0.4, Column("memo|category", itemgetter("memo"), rng.choice([0, 0.3]), rewording_factor=1)),
        ),
    ]
    return Domain(
        columns,
        create_payment,
        create_relatives,
        relative_rate=rng.choice([0.02, 0.1, 0.3]),
        typo_rate=sample_log_uniform(rng, 0.02, 0.2),
        rewording_rate=sample_log_uniform(rng, 0.02, 0.4),
        change_entity=settle_payment if is_reconciliation else dict,
        linkage_rate=0.9 if is_reconciliation else 0.03,
        large_entity_rate=0,
        no_duplicates_rate=0.3,
    )


def build_record_domain(rng: Random) -> Domain:
    """Any mix of columns, for tables that are like no other domain."""
    is_named = rng.random() < 0.7
    kinds = rng.choice([["word", "word"], ["phrase"], ["phrase", "phrase"], ["code"]]) if is_named else []
    optional = [
        "category",
        "category",
        "count",
        "measure",
        "measure",
        "code",
        "year",
        *["word", "phrase"] * is_named,
    ]
    name_count = len(kinds)
    kinds += rng.choices(optional, k=rng.randint(1, 8) + 2 * (not is_named))
    samplers = [_build_value_sampler(rng, kind) for kind in kinds]
    inheritance_rates = [rng.choice([0.1, 0.6, 1]) for _ in kinds]

    def create_record() -> Entity:
        return {str(index): sample() for index, sample in enumerate(samplers)}

    def create_relatives(record: Entity) -> list[Entity]:
        relatives = []
        for _ in range(rng.randint(1, 6)):
            rates = zip(record, inheritance_rates, strict=True)
            keys = [key for key, rate in rates if rng.random() < rate]
            keys = [key for key in keys if key not in rng.sample(sorted(record), 2)]
            relatives.append(create_record() | {key: record[key] for key in keys})
        return relatives

    def build_column(index: int, kind: str) -> Column:
        if index < name_count:
            return Column("c", itemgetter(str(index)), 0, rewording_factor=1)
        is_text = kind in ("word", "phrase")
        replacement_rate = rng.choice([0, 0, 0.02, 0.1, 0.3]) * is_named
        blank_rate = rng.choice([0, 0, 0.05, 0.2, 0.6])
        return Column("c", itemgetter(str(index)), blank_rate, 1 if is_text else 0.2, 1, replacement_rate)

    return Domain(
        [build_column(index, kind) for index, kind in enumerate(kinds)],
        create_record,
        create_relatives,
        relative_rate=rng.choice([0, 0.03, 0.15, 0.5]),
        typo_rate=sample_log_uniform(rng, 0.01, 0.4 if is_named else 0.05),
        rewording_rate=sample_log_uniform(rng, 0.03, 0.4),
        large_entity_rate=0.3 * is_named,
        no_duplicates_rate=0.2 if is_named else 0.7,
    )


def _build_value_sampler(rng: Random, kind: str) -> Sampler:
    scale, length = sample_log_uniform(rng, 3, 1000), rng.randint(4, 9)
    if kind == "phrase":
        return build_phrase_sampler(rng, 100, 10_000, sample_log_uniform(rng, 2, 8))
    if kind in ("word", "category"):
        return build_sampler(rng, load_invented_words(), *((100, 10_000) if kind == "word" else (2, 50)))
    return {
        "count": lambda: str(int(rng.expovariate(1 / scale))),
        "measure": lambda: f"{rng.gauss(scale, scale / 4):.{length % 3}f}",
        "code": lambda: sample_letters(rng, length % 3) + sample_digits(rng, length),
        "year": lambda: str(2020 - rng.randrange(length * 5)),
    }[kind]
