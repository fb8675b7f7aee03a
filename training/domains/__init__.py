"""The kinds of table that the prior learns from, and how often each is drawn."""

from random import Random

from training.domains import events, mentions, people, places, products, works
from training.domains.common import build_sparse_columns
from training.lexicon import sample_log_uniform
from training.tables import Table, generate_table

DOMAIN_WEIGHTS = {
    people.build_people_domain: 30,
    places.build_business_domain: 17,
    places.build_register_domain: 5,
    places.build_address_domain: 3,
    products.build_catalogue_domain: 7,
    products.build_offer_domain: 10,
    works.build_citation_domain: 10,
    works.build_media_domain: 7,
    mentions.build_applicant_domain: 6,
    mentions.build_affiliation_domain: 6,
    mentions.build_company_list_domain: 5,
    mentions.build_term_domain: 2,
    events.build_payment_domain: 4,
    events.build_record_domain: 5,
}
_ROW_COUNT_RANGES = {(3, 40): 25, (80, 700): 55, (700, 3000): 14, (4000, 9000): 0.7}


def generate_random_table(seed: int) -> tuple[str, Table]:
    """Return the name of a random domain's builder, and a table of that domain."""
    rng = Random(seed)
    [build_domain] = rng.choices(list(DOMAIN_WEIGHTS), list(DOMAIN_WEIGHTS.values()))
    [row_count_range] = rng.choices(list(_ROW_COUNT_RANGES), list(_ROW_COUNT_RANGES.values()))
    row_count = round(sample_log_uniform(rng, *row_count_range))
    domain = build_domain(rng)
    if rng.random() < 0.2 and len(domain.columns) > 1:
        domain.columns += build_sparse_columns(rng, domain.create_entity())
    return build_domain.__name__, generate_table(rng, domain, row_count)
