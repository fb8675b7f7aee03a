"""Add queued uploads, the search index, batches of chunk tasks and the progress of jobs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    _create_table(
        "chunk_batches",
        ["project_id"],
        key=sa.Text(),
        chunk_count=sa.Integer(),
        claimed_count=sa.Integer(),
    )
    _create_table("search_segments", ["project_id", "part"], part=sa.Integer(), data=sa.LargeBinary())
    _create_table(
        "upload_parts",
        ["project_id", "upload_id", "part"],
        upload_id=sa.Text(),
        part=sa.Integer(),
        data=sa.LargeBinary(),
    )
    _create_table("uploads", ["id"], id=sa.Text(), created_at=sa.Double(), options=sa.JSON())
    for name, kind in (("finished_at", sa.Double()), ("result", sa.JSON()), ("error", sa.JSON())):
        op.add_column("uploads", sa.Column(name, kind))
    op.create_index("ix_uploads_project_id_created_at", "uploads", ["project_id", "created_at"])
    op.add_column("jobs", sa.Column("progress", sa.JSON()))
    for step in ("import", "index"):
        op.execute(f"INSERT INTO jobs (project_id, step, failures) SELECT id, '{step}', 0 FROM projects")
    op.execute(
        "UPDATE jobs SET due_at = (SELECT created_at FROM projects WHERE id = project_id) "
        "WHERE step = 'index' AND project_id IN (SELECT id FROM projects WHERE next_record_number >= 4096)"
    )


def _create_table(name: str, primary_key: list[str], /, **columns: sa.types.TypeEngine[Any]) -> None:
    op.create_table(
        name,
        sa.Column("project_id", sa.Text(), nullable=False),
        *(sa.Column(column, kind, nullable=False) for column, kind in columns.items()),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f(f"fk_{name}_project_id")),
        sa.PrimaryKeyConstraint(*primary_key, name=op.f(f"pk_{name}")),
    )
