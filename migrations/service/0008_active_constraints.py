"""Index the constraints of the overrides in force by record."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    constraints = op.create_table(
        "active_constraints",
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("left", sa.Integer(), nullable=False),
        sa.Column("right", sa.Integer(), nullable=False),
        sa.Column("override_id", sa.Text(), nullable=False),
        sa.Column("same", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_active_constraints_project_id")
        ),
        sa.PrimaryKeyConstraint(
            "project_id", "left", "right", "override_id", name=op.f("pk_active_constraints")
        ),
    )
    op.create_index("ix_active_constraints_project_id_right", "active_constraints", ["project_id", "right"])
    op.create_index("ix_active_constraints_override_id", "active_constraints", ["override_id"])
    in_force = sa.text("SELECT project_id, id, bindings FROM overrides WHERE undone_at IS NULL")
    op.bulk_insert(
        constraints,
        [
            {"project_id": project_id, "left": left, "right": right, "override_id": id, "same": same}
            for project_id, id, bindings in op.get_bind().execute(in_force.columns(bindings=sa.JSON))
            for left, right, same in bindings
        ],
    )
