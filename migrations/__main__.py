"""Draft a migration from the tables: python -m migrations service|marketplace "What changed"."""

import importlib
import sys
from typing import cast

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from migrations import Schema, build_alembic_config

schema, message = cast(Schema, sys.argv[1]), sys.argv[2]
with create_engine("sqlite://").begin() as connection:
    config = build_alembic_config(connection, schema)
    command.upgrade(config, "head")
    config.attributes["metadata"] = importlib.import_module(f"{schema}.models").Base.metadata
    number = len(list(ScriptDirectory.from_config(config).walk_revisions())) + 1
    command.revision(config, message, autogenerate=True, rev_id=f"{number:04}")
