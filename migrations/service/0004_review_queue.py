"""Store the review queue. A result from before it has items with no suspect."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("insights", sa.Column("review_items", sa.JSON(), nullable=False, server_default="[]"))
    op.execute("UPDATE insights SET review_items = doubts")
