from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import migrations
from marketplace.models import Base as MarketplaceBase
from perc_db import Database
from service.models import Base as ServiceBase


@pytest.fixture(scope="module")
def postgres_template():
    return "template1"  # no tables


def test_the_migrations_build_exactly_the_tables_that_the_code_uses(database_url):
    for schema in ("service", "marketplace", "service"):
        migrations.upgrade_schema(database_url, schema)
    options = {"include_name": lambda name, kind, _: not (kind == "table" and name.endswith("_version"))}
    with closing(Database(database_url)) as database, database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, [ServiceBase.metadata, MarketplaceBase.metadata]) == []
