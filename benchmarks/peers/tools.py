"""Runs one tool on a CSV file, in an environment that need hold only that tool and PyArrow.

python -m benchmarks.peers.tools TOOL RECORDS.csv RESULT.json
"""

import json
import resource
import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter, process_time

import pyarrow
import pyarrow.csv


def resolve_with_perc(table):
    from perc import Resolver

    return Resolver(table).clusters()


def resolve_with_goldenmatch(table):
    import goldenmatch

    ids = table["id"].to_pylist()
    clusters = goldenmatch.dedupe_df(table.drop_columns("id")).clusters
    return dict(zip(ids, ids, strict=True)) | {
        ids[row]: ids[min(cluster["members"])] for cluster in clusters.values() for row in cluster["members"]
    }


def resolve_with_splink(table):
    """Comparisons and blocking rules are written for the columns of historical_50k or of crm_contacts."""
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    def compare_exactly(column):
        return compare.ExactMatch(column).configure(term_frequency_adjustments=True)

    if "surname" in table.column_names:
        family, born, postcode, town = "surname", "dob", "postcode_fake", "birth_place"
        others = [compare.PostcodeComparison(postcode), compare_exactly(town), compare_exactly("occupation")]
        keys = []
    else:
        family, born, postcode, town = "last_name", "birth_date", "zip", "city"
        table = clean_contacts(table)
        # A household shares its street, postcode and phone, so they are one comparison and count once.
        levels = [
            {"sql_condition": "coalesce(phone_l || phone_r, street_l || street_r, zip_l || zip_r) IS NULL"}
            | {"is_null_level": True},
            {"sql_condition": "phone_l = phone_r OR jaro_winkler_similarity(street_l, street_r) > 0.93"},
            {"sql_condition": "zip_l = zip_r"},
            {"sql_condition": "ELSE"},
        ]
        others = [compare.EmailComparison("email"), compare.CustomComparison(levels, "household")]
        keys = [("email",), ("phone",)]
    blocks = [
        *(("first_name", family), (family, born), ("first_name", born), (born, town)),
        *((postcode, "first_name"), (postcode, family), (postcode, born), *keys),
        ("substr(first_name, 1, 3)", f"substr({family}, 1, 4)"),
    ]
    settings = SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="id",
        blocking_rules_to_generate_predictions=[block_on(*columns) for columns in blocks],
        comparisons=[
            compare.NameComparison("first_name"),
            compare.NameComparison(family),
            compare.DateOfBirthComparison(born, input_is_string=True),
            *others,
        ],
    )
    linker = Linker(DuckDBAPI().register(table), settings, log_level="ERROR")
    match_rules = [
        block_on("first_name", family, born),
        block_on("email") if keys else block_on(family, postcode),
    ]
    linker.training.estimate_probability_two_random_records_match(match_rules, recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6)
    for columns in (("first_name", family), (born,)):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*columns))
    pairs = linker.inference.predict(threshold_match_probability=0.5)
    found = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9).as_duckdbpyrelation()
    return dict(found.select("id, cluster_id").fetchall())


def clean_contacts(table):
    """Splink expects cleaned columns: one case, one date format, and a phone's digits alone."""
    import duckdb

    texts = ", ".join(
        f"lower(trim({name})) AS {name}" for name in ("first_name", "last_name", "email", "street", "city")
    )
    query = f"""
        SELECT id, {texts}, left(zip, 5) AS zip,
            nullif(right(regexp_replace(phone, '\\D', '', 'g'), 10), '') AS phone,
            strftime(try_strptime(birth_date, ['%Y-%m-%d', '%m/%d/%Y']), '%Y-%m-%d') AS birth_date
        FROM contacts
    """
    return pyarrow.table(duckdb.from_arrow(table).query("contacts", query).arrow())


TOOLS = {
    "perc": ("perc.auto", resolve_with_perc),
    "splink": ("splink.comparison_library", resolve_with_splink),
    "goldenmatch": ("goldenmatch", resolve_with_goldenmatch),
}


def main():
    tool, records_path, result_path = sys.argv[1:]
    module, resolve = TOOLS[tool]
    import_module(module)
    text_types = dict.fromkeys(pyarrow.csv.open_csv(records_path).schema.names, pyarrow.string())
    options = pyarrow.csv.ConvertOptions(column_types=text_types, null_values=[""], strings_can_be_null=True)
    table = pyarrow.csv.read_csv(records_path, convert_options=options)
    start, cpu_start = perf_counter(), process_time()
    result = {"clusters": resolve(table), "seconds": perf_counter() - start}
    result["cpu_seconds"] = process_time() - cpu_start
    result["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    Path(result_path).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
