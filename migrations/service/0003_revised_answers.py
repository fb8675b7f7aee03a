"""Add revised answers, partial rewards, replaceable links and a project's currency."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ANSWERS = sa.text("kind = 'answer'")


def upgrade() -> None:
    op.add_column("projects", sa.Column("currency", sa.Text(), server_default="USD", nullable=False))
    op.add_column("slots", sa.Column("partial_reward", sa.BigInteger(), nullable=True))
    op.add_column("workers", sa.Column("link_version", sa.Integer(), server_default="0", nullable=False))
    op.add_column("events", sa.Column("superseded_by", sa.Integer(), server_default="0", nullable=False))
    op.drop_index("one_opinion_a_pair", "events")
    op.create_index(
        "one_opinion_a_pair",
        "events",
        ["project_id", "left", "right", "worker", "superseded_by"],
        unique=True,
        sqlite_where=_ANSWERS,
        postgresql_where=_ANSWERS,
    )
    # Existing projects send their listing to the marketplace, and deleted ones erase it.
    op.execute(
        "UPDATE jobs SET due_at = 0 WHERE due_at IS NULL AND EXISTS (SELECT 1 FROM projects "
        "WHERE id = project_id AND state = 'finished' "
        "AND CASE WHEN deleted THEN step = 'erase' ELSE step = 'publish' AND crowd = 'team' END)"
    )
