"""Small and unusual tables, from upload to audit."""

import pytest

from perc.examples import generate

EXAMPLE = generate(60, seed=3)
SCRIPTS = [
    ("株式会社山田製作所", "山田製作所"),
    ("ООО «Ромашка»", "Ромашка ООО"),
    ("شركة النور للتجارة", "النور للتجارة"),
    ("Παπαδόπουλος ΑΕ", "ΠΑΠΑΔΟΠΟΥΛΟΣ"),
    ("शर्मा मिष्ठान भंडार", "शर्मा मिष्ठान"),
]


def build_table(names, entities):
    records = [{"id": f"r{number}", "name": name} for number, name in enumerate(names)]
    return records, {record["id"]: entity for record, entity in zip(records, entities, strict=True)}


def add_column(cells):
    return [
        record | {"extra": cell} for record, cell in zip(EXAMPLE.records, cells, strict=True)
    ], EXAMPLE.truth


TABLES = {
    "one row": build_table(["Acme"], [0]),
    "no duplicates": build_table([first for first, _ in SCRIPTS] + ["Acme", "Bolt Bakery", "Cog"], range(8)),
    "identical rows": build_table(["Acme Tools, 12 High Street"] * 300, [0] * 300),
    "an almost empty column": add_column(["x", "x"] + [""] * 58),
    "a placeholder": add_column(["N/A"] * 55 + list("abcde")),
    "other scripts": build_table([name for names in SCRIPTS for name in names], [n // 2 for n in range(10)]),
}


@pytest.mark.parametrize("name", TABLES)
def test_an_unusual_table_is_resolved_explained_merged_and_audited(sqlite_harness, name):
    records, truth = TABLES[name]
    project = sqlite_harness.api.create_project(
        records, truth, crowd="simulated", simulated_crowd="perfect", pairs_per_hit=20
    )
    project.post("start")
    status = sqlite_harness.run_until_state(project)
    assert project.compute_f1(truth) > 0.95
    if name == "identical rows":
        assert status["answers"] <= 3
    entities = set(project.get_clusters().values())
    assert {row["entity"] for row in project.download_csv("merged")} == entities
    assert project.get(f"/entities/{min(entities)}")["size"] >= 1

    project.post("audits", answers=20)
    sqlite_harness.run_until_state(project)
    quality = project.get("/audits/1")["quality"]
    assert quality is None if name == "one row" else quality["f1"]["high"] > 0.95
