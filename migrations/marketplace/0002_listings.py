"""Add listings, worker profiles and qualification requests."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "market_qualification_requests",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("type_id", sa.Text(), nullable=False),
        sa.Column("worker_id", sa.Text(), nullable=False),
        sa.Column("submitted_at", sa.Double(), nullable=False),
        sa.Column("pending", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["type_id"],
            ["market_qualification_types.id"],
            name=op.f("fk_market_qualification_requests_type_id"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_market_qualification_requests")),
        sa.UniqueConstraint(
            "type_id", "worker_id", name=op.f("uq_market_qualification_requests_type_id_worker_id")
        ),
    )
    op.create_table(
        "market_worker_profiles",
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("worker_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("link_version", sa.BigInteger(), nullable=False),
        sa.Column("type_id", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("notice", sa.Text(), nullable=False),
        sa.Column("history_url", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["type_id"], ["market_hit_types.id"], name=op.f("fk_market_worker_profiles_type_id")
        ),
        sa.PrimaryKeyConstraint("account", "worker_id", name=op.f("pk_market_worker_profiles")),
    )
    with op.batch_alter_table("market_assignments") as batch_op:
        batch_op.add_column(sa.Column("partial_reward_cents", sa.BigInteger(), nullable=True))

    with op.batch_alter_table("market_hit_types") as batch_op:
        batch_op.add_column(sa.Column("notification", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(
            sa.Column("notification_active", sa.Boolean(), server_default=sa.false(), nullable=False)
        )
        batch_op.add_column(sa.Column("currency", sa.Text(), server_default="USD", nullable=False))
        batch_op.add_column(
            sa.Column("submit_on_exit", sa.Boolean(), server_default=sa.false(), nullable=False)
        )
        batch_op.add_column(
            sa.Column("listing_revision", sa.BigInteger(), server_default="0", nullable=False)
        )

    with op.batch_alter_table("market_qualification_types") as batch_op:
        batch_op.add_column(sa.Column("deleted", sa.Boolean(), server_default=sa.false(), nullable=False))
        batch_op.add_column(sa.Column("auto_granted_value", sa.BigInteger(), nullable=True))
        batch_op.add_column(sa.Column("retry_delay", sa.BigInteger(), nullable=True))
