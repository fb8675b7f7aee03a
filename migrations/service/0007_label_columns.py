"""Store the order in which columns are used for records' labels."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("projects", sa.Column("label_columns", sa.JSON(), nullable=False, server_default="[]"))
