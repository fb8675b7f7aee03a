"""Tables in which a name is all that identifies: applicants, affiliations, and lists of terms."""

from operator import itemgetter
from random import Random

from training.domains.common import AddressSampler, NameSampler, OrganisationSampler, keep_columns
from training.lexicon import (
    Sampler,
    build_phrase_sampler,
    build_sampler,
    load_english_words,
    load_invented_words,
    load_place_names,
    sample_digits,
    sample_letters,
    sample_log_uniform,
)
from training.tables import Column, Domain, Entity


def build_applicant_domain(rng: Random) -> Domain:
    """Each row is one filing by an organisation. Its other columns describe the filing."""
    names = NameSampler(rng)
    organisations, is_sorted = OrganisationSampler(rng, names), rng.random() < 0.3
    sample_division = build_phrase_sampler(rng, 20, 300, 1.5)
    division_rate, separator = rng.choice([0, 0.1, 0.4]), rng.choice(["; ", "|", ", ", "**"])
    tags = [sample_letters(rng, 1) + sample_digits(rng, 2) + sample_letters(rng, 1) for _ in range(300)]
    sample_tag, sample_subject = build_sampler(rng, tags, 20, 300), build_phrase_sampler(rng, 300, 5000, 7)
    list_length, loyalty = rng.choice([2, 5, 12]), rng.choice([0.1, 0.4, 0.8])

    def create_applicant(**fixed: str) -> Entity:
        habits = {"people": names.sample_full, "tags": sample_tag}
        applicant = {key: "|".join(sample() for _ in range(8)) for key, sample in habits.items()}
        applicant |= {"location": f"{rng.uniform(40, 55):.3f}", "division": ""}
        return applicant | organisations.sample() | fixed

    def render_name(applicant: Entity) -> str:
        words = f"{organisations.render(applicant)} {applicant['division']}".split()
        return " ".join(sorted(words) if is_sorted else words)

    def build_list_column(headers: str, key: str, sample_item: Sampler) -> Column:
        def render(applicant: Entity) -> str:
            own = applicant[key].split("|")
            count = rng.randint(1, list_length)
            return separator.join(
                rng.choice(own) if rng.random() < loyalty else sample_item() for _ in range(count)
            )

        return Column(headers, render, rng.choice([0, 0.1, 0.3]), is_volatile=True)

    def render_location(applicant: Entity) -> str:
        return rng.choice(["0.0", applicant["location"], "48.5", f"{rng.uniform(40, 55):.1f}"])

    lists = [
        build_list_column("inventors|people", "people", names.sample_full),
        build_list_column("classes|tags", "tags", sample_tag),
    ]
    others = [
        Column("subject|description", lambda _: sample_subject(), 0.05, is_volatile=True),
        Column("lat", render_location, typo_factor=0, is_volatile=True),
        Column("lng", render_location, typo_factor=0, is_volatile=True),
        Column("year", lambda _: str(rng.randint(1990, 2024)), typo_factor=0, is_volatile=True),
    ]
    others = rng.sample(others, rng.randint(0, 3))
    return Domain(
        [Column("name|company", render_name, 0, 1.5, 1), *rng.sample(lists, rng.randint(1, 2)), *others],
        create_applicant,
        lambda applicant: [create_applicant(trade=applicant["trade"] or sample_division())],
        relative_rate=0.25,
        typo_rate=sample_log_uniform(rng, 0.03, 0.4),
        rewording_rate=sample_log_uniform(rng, 0.03, 0.35),
        change_entity=lambda entity: (
            entity | {"division": sample_division() * (rng.random() < division_rate)}
        ),
        linkage_rate=0,
        large_entity_rate=0.9,
        no_duplicates_rate=0.1,
    )


def build_affiliation_domain(rng: Random) -> Domain:
    """One cell holds an institution between a department and a location, either of which may be missing."""
    sample_name = build_phrase_sampler(rng, 300, 6000, 1.2)
    cities = [" ".join(rng.sample(load_place_names(), rng.choice([1, 1, 2]))) for _ in range(150)]
    sample_city = build_sampler(rng, cities, 10, 150)
    sample_subject = build_phrase_sampler(rng, 10, 150, 2.5)
    sample_department = build_sampler(rng, [sample_subject() for _ in range(100)], 3, 100)
    patterns = ["University of {}", "{} University", "{} Institute of Technology", "{} Research Center"]
    patterns += ["{} State University", "Technical University of {}", "{} Labs", "{} Corporation", "{}"]
    rates = {key: rng.uniform(0.3, 0.7) for key in ("department", "city", "region", "country")}
    rates["street"] = 0.1

    def create_institution(name: str = "", city: str = "", pattern: str = "") -> Entity:
        city = city or sample_city()
        name, pattern = (
            name or (city if rng.random() < 0.3 else sample_name()),
            pattern or rng.choice(patterns),
        )
        code = sum(map(ord, city))
        location = {
            "region": load_invented_words()[code % 23],
            "country": load_invented_words()[50 + code % 5],
        }
        location |= {"city": city, "street": f"{sample_digits(rng, 3)} {sample_name()} Road"}
        return location | {"name": name, "pattern": pattern, "full_name": pattern.format(name)}

    def create_relatives(institution: Entity) -> list[Entity]:
        name, city, pattern = institution["name"], institution["city"], institution["pattern"]
        campus = sample_city()
        return [
            rng.choice(
                [
                    create_institution(name, city),
                    create_institution(city, city),
                    create_institution("", city),
                    create_institution(f"{name} {campus}", campus, pattern),
                ]
            )
        ]

    def render(institution: Entity) -> str:
        department = rng.choice(["Department of {}", "Department of {}", "Dept. of {}", "School of {}"])
        parts = institution | {"department": department.format(sample_department())}
        present = [parts[key] * (rng.random() < rate) for key, rate in rates.items()]
        acronym = "".join(word[0] for word in institution["full_name"].split() if word.istitle())
        name = acronym if len(acronym) > 2 and rng.random() < 0.15 else institution["full_name"]
        return ", ".join(filter(None, [present[0], name, *present[1:]]))

    return Domain(
        [Column("affiliation|organization", render, rewording_factor=1)],
        create_institution,
        create_relatives,
        relative_rate=rng.choice([0.2, 0.4, 0.6]),
        typo_rate=sample_log_uniform(rng, 0.01, 0.1),
        rewording_rate=sample_log_uniform(rng, 0.03, 0.15),
        linkage_rate=0,
        large_entity_rate=0.85,
    )


def build_company_list_domain(rng: Random) -> Domain:
    """A column of company names, with at most a town beside it."""
    organisations = OrganisationSampler(rng, NameSampler(rng))
    addresses = AddressSampler(rng)
    columns = [Column("name|company|vendor", organisations.render, typo_factor=1.5, rewording_factor=1)]
    return Domain(
        columns + addresses.build_area_columns() * (rng.random() < 0.3),
        lambda: organisations.sample() | addresses.sample(),
        lambda company: [company | {"trade": organisations.sample_trade()}],
        relative_rate=rng.choice([0, 0.03, 0.15]),
        typo_rate=sample_log_uniform(rng, 0.02, 0.3),
        rewording_rate=sample_log_uniform(rng, 0.005, 0.08),
        linkage_rate=0.1,
        large_entity_rate=0.1,
        no_duplicates_rate=0.1,
    )


def build_term_domain(rng: Random) -> Domain:
    """Short labels, where one character may be a typo or another term."""
    words = rng.choice([load_english_words, load_invented_words])()
    sample_term = build_phrase_sampler(rng, 500, 9000, rng.choice([1, 1, 1.5, 2.5]))
    sample_category = build_sampler(rng, words, 2, 20)
    endings = [["", "++", "#"], [" A", " B", " C"], [" 1", " 2", " 10"], [" North", " South"], ["", " Plus"]]

    def create_relatives(term: Entity) -> list[Entity]:
        stem = term["term"][: rng.choice([1, 30, 30, 30])]
        term["term"], *others = (stem + ending for ending in rng.choice(endings))
        return [term | {"term": other} for other in others]

    return Domain(
        [
            Column("name|skill|label|tag", itemgetter("term"), rewording_factor=1),
            *keep_columns(rng, (0.3, Column("type", itemgetter("category"), typo_factor=0))),
        ],
        lambda: {"term": sample_term(), "category": sample_category()},
        create_relatives,
        relative_rate=rng.choice([0, 0.03, 0.15]),
        typo_rate=sample_log_uniform(rng, 0.05, 0.4),
        rewording_rate=sample_log_uniform(rng, 0.01, 0.1),
        change_entity=lambda term: (
            term | {"term": rng.choice([str.lower, str.upper, str.title])(term["term"])}
        ),
        linkage_rate=0.1,
    )
