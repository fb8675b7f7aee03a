"""Runs `perc resolve` in this process."""

import csv
import io
import shlex
from pathlib import Path

import typer
from typer.testing import CliRunner

from perc.examples import generate
from perc.tables import write_csv
from perc_cli.resolve import resolve


def run_resolve(arguments, stdin=None, exit_code=0):
    app = typer.Typer()
    app.command()(resolve)
    result = CliRunner().invoke(app, shlex.split(arguments), input=stdin, catch_exceptions=False)
    assert result.exit_code == exit_code, result.stderr
    return result


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def get_entities(arguments, stdin=None):
    return {row["id"]: row["entity"] for row in parse_csv(run_resolve(arguments, stdin).stdout)}


def get_duplicate_groups(arguments):
    members = {}
    for id, entity in get_entities(arguments).items():
        members.setdefault(entity, []).append(id)
    return [ids for ids in members.values() if len(ids) > 1]


def write_records(path, records):
    Path(path).write_bytes("".join(write_csv(list(records[0]), (r.values() for r in records))).encode())


def write_example(path, record_count, seed=0):
    example = generate(record_count, seed)
    write_records(path, example.records)
    return example
