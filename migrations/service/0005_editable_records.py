"""Store column types, rules, table settings, matchers, truth labels and read-only tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name, column_type, default in (
        ("next_record_number", sa.Integer(), "0"),
        ("column_types", sa.JSON(), "{}"),
        ("column_overrides", sa.JSON(), "{}"),
        ("must_match", sa.JSON(), "[]"),
        ("cannot_differ", sa.JSON(), "[]"),
        ("table_settings", sa.JSON(), "{}"),
    ):
        op.add_column("projects", sa.Column(name, column_type, nullable=False, server_default=default))
    for table, name in (
        ("projects", "has_matcher"),
        ("projects", "needs_purge"),
        ("api_tokens", "read_only"),
    ):
        op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE projects SET next_record_number = record_count")
    op.add_column("truth", sa.Column("label", sa.Text()))
    op.create_table(
        "matchers",
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_matchers_project_id")),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_matchers")),
    )
