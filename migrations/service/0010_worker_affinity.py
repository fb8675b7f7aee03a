"""Remember which worker holds a project's engine, and which records its candidate cache covers."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("queue", sa.Text()))
    for name in ("end_number", "event_count"):
        op.add_column("features", sa.Column(name, sa.Integer()))
