"""Write this directory's fixtures. It runs only against commit ce6af69, whose modules it imports:

cd CHECKOUT_OF_ce6af69 && PYTHONPATH=. python PATH_TO/generate.py
"""

import io
import json
import re
import sqlite3
import subprocess
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import requests
from PIL import Image

from perc import Resolver
from perc.examples import generate
from perc_cli.configuration import SECRETS
from tests.support.servers import Postgres
from tests.support.world import world_on

OUTPUT_DIRECTORY = Path(__file__).parent
PUBLIC_URL = "https://perc.invalid"
SECRETS_TEXT = "".join(f"PERC_{name.upper()}=dummy-{name.replace('_', '-')}-for-tests\n" for name in SECRETS)
LISTS = ("records", "answers", "rounds", "ledger", "overrides", "audits", "entity-changes", "workers")
DOC_PAGES = (
    "library",
    "files",
    "algorithms",
    "marketplace",
    "steward",
    "answering",
    "crowds",
    "deploying",
    "../README",
)
EXAMPLE = generate(40, seed=3)


def write_json(name, value):
    (OUTPUT_DIRECTORY / name).write_text(json.dumps(value, separators=(",", ":")) + "\n")


def find_duplicates():
    """Return the ids of each true entity that has several records, largest first."""
    entities = {}
    for record_id, entity in EXAMPLE.truth.items():
        entities.setdefault(entity, []).append(record_id)
    return sorted((ids for ids in entities.values() if len(ids) > 1), key=len, reverse=True)


def save_resolver(strategy):
    resolver = Resolver(EXAMPLE.records, strategy=strategy, seed=7, max_votes=3)
    answers = []
    for worker in ("ann", "ben", "cy"):
        for left, right in dict.fromkeys(resolver.ask(20)):
            same = EXAMPLE.truth[left] == EXAMPLE.truth[right]
            resolver.tell(left, right, worker=worker, same=same)
            answers.append([left, right, worker, same])
    first, second, *_ = find_duplicates()
    for left, right, worker, same in ([*first[:2], "spammer", False], [*second[:2], "dee", None]):
        resolver.tell(left, right, worker=worker, same=same)
        answers.append([left, right, worker, same])
    resolver.exclude("spammer")
    constraints = [[first[0], first[-1], True], [first[0], second[0], False]]
    for left, right, same in constraints:
        resolver.bind(left, right, same=same)
    pending = resolver.ask(4)
    assert pending
    (OUTPUT_DIRECTORY / f"resolver_{strategy}.zip").write_bytes(resolver.save())
    clusters = resolver.clusters()
    return {"answers": answers, "constraints": constraints, "pending": pending, "clusters": clusters}


def create_finished_project(harness):
    options = {"crowd": "simulated", "budget": "30.00", "reward": "0.10"}
    project = harness.api.create(EXAMPLE.records, EXAMPLE.truth, name="finished", **options)
    project.post("start")
    harness.run_to(project)
    first, second, third, fourth, *_ = find_duplicates()
    project.post("overrides", kind="remove", records=first[:1], note="A different branch")
    project.post("overrides", kind="never_merge", records=[first[1], second[0]])
    project.post("overrides", kind="merge", records=[second[1], third[0]])
    undone = project.post("overrides", kind="never_merge", records=fourth[:2])
    harness.run()
    harness.api.call("DELETE", f"{project.path}/overrides/{undone['id']}")
    harness.run()
    project.post("audits", answers=30)
    assert "No question is left" in harness.run_to(project)["reason"]
    return project


def create_text_only_project(harness):
    project = harness.api.create(generate(60, seed=4).records, name="text_only", crowd="team", max_answers=0)
    project.post("start")
    harness.run_to(project)
    return project


def create_paused_project(harness):
    project = harness.api.create(name="paused", crowd="team", budget="5.00", reward="0.20", pairs_per_hit=4)
    photos = [record | {"photo": f"{index % 2}.png"} for index, record in enumerate(EXAMPLE.records)]
    project.upload("records", photos[:30], table="crm")
    project.upload("records", photos[30:], table="shop")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as media:
        for index, colour in enumerate(("red", "blue")):
            with media.open(f"photos/{index}.png", "w") as file:
                Image.new("RGB", (4, 4), colour).save(file, "PNG")
    project.upload("media", archive.getvalue(), "photos.zip")
    (OUTPUT_DIRECTORY / "photos.zip").write_bytes(archive.getvalue())
    ids = [record["id"] for record in project.items("records")]
    truth = {record_id: EXAMPLE.truth[record_id.partition(":")[2]] for record_id in ids}
    project.upload("answers", [{"left": ids[0], "right": ids[-1], "worker": "Dee", "answer": "yes"}])
    ann = project.post("workers", name="Ann")
    [dee] = (worker for worker in project.items("workers") if worker["name"] == "Dee")
    project.patch(f"/workers/{dee['id']}", excluded=True)
    project.post("start")
    harness.run()
    assert harness.work(project, ann, truth)
    harness.tick()
    project.post("pause")
    harness.tick()
    return project


def create_running_project(harness):
    options = {"crowd": "team", "budget": "20.00", "reward": "0.20", "pairs_per_hit": 4}
    project = harness.api.create(EXAMPLE.records, name="running", **options)
    ann, ben, _ = (project.post("workers", name=name) for name in ("Ann", "Ben", "Cy"))
    project.post("start")
    harness.run()
    assert harness.work(project, ann, EXAMPLE.truth)
    harness.tick()
    # Ben holds a HIT, with one answer saved as a draft.
    client = harness.accept(project, ben)
    field, answer = next(iter(harness.honest(project, client, EXAMPLE.truth).items()))
    drafts = {field: {"answer": answer, "seconds": 3.0}}
    drafts_url = harness.url + client.task["drafts_url"]
    requests.post(drafts_url, json={"drafts": drafts}, timeout=30).raise_for_status()
    harness.run()
    return project, {"fields": [pair["field"] for pair in client.task["pairs"]], "drafts": drafts}


def describe_project(project):
    lists = {name: project.items(name) for name in LISTS}
    links = {worker["name"]: worker.pop("link") for worker in lists["workers"]}
    return {
        "status": project.get(),
        "lists": lists,
        "exports": {name: project.csv(name) for name in ("clusters", "merged", "answers")},
        "first_round_clusters": project.clusters(round=0),
        "invitation_paths": {
            name: link[link.index("/marketplace/") :] for name, link in links.items() if link
        },
    }


def populate_service(database_url, data_directory):
    (data_directory / "secrets.env").write_text(SECRETS_TEXT)
    with world_on(database_url, data_directory, public_url=PUBLIC_URL) as harness:
        creators = (create_finished_project, create_text_only_project, create_paused_project)
        projects = [create_project(harness) for create_project in creators]
        running, open_hit = create_running_project(harness)
        return {
            "token": harness.api.call("POST", "/tokens", json={"name": "script"})["token"],
            "projects": {p.get()["name"]: describe_project(p) for p in (*projects, running)},
            "open_hit": open_hit,
            "saved_at": harness.now(),
        }


def save_sqlite(directory):
    write_json("sqlite.json", populate_service(f"sqlite:///{directory}/perc.db", directory))
    with zipfile.ZipFile(OUTPUT_DIRECTORY / "sqlite.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("perc.db", "marketplace.db"):
            with closing(sqlite3.connect(directory / name)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            archive.write(directory / name, name)


def save_postgres(directory):
    with Postgres() as server, server.database() as url:
        write_json("postgres.json", populate_service(url, directory))
        options = ["--format=custom", "--no-owner", "--file", OUTPUT_DIRECTORY / "postgres.dump"]
        subprocess.run([server.programs / "pg_dump", *options, url], check=True)


def save_doc_examples():
    for page in DOC_PAGES:
        blocks = re.findall(r"```(?:js|python|sh)\n.*?```\n", Path(f"docs/{page}.md").read_text(), re.DOTALL)
        (OUTPUT_DIRECTORY / "docs" / f"{Path(page).name.lower()}.txt").write_text("\n".join(blocks))


if __name__ == "__main__":
    (OUTPUT_DIRECTORY / "secrets.env").write_text(SECRETS_TEXT)
    write_json("example.json", {"records": EXAMPLE.records, "truth": EXAMPLE.truth})
    write_json("resolvers.json", {strategy: save_resolver(strategy) for strategy in ("auto", "perc")})
    save_doc_examples()
    for save_database in (save_sqlite, save_postgres):
        with tempfile.TemporaryDirectory() as temporary:
            save_database(Path(temporary))
