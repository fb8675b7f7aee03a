"""Add a language model's options, questions and calls, and image embeddings."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "embedding_runs",
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("model_key", sa.Text(), nullable=True),
        sa.Column("is_pending", sa.Boolean(), nullable=False),
        sa.Column("has_new_vectors", sa.Boolean(), nullable=False),
        sa.Column("image_count", sa.Integer(), nullable=False),
        sa.Column("embedded_count", sa.Integer(), nullable=False),
        sa.Column("failed_count", sa.Integer(), nullable=False),
        sa.Column("message", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_embedding_runs_project_id")),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_embedding_runs")),
    )
    op.create_table(
        "image_embeddings",
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_image_embeddings_project_id")),
        sa.PrimaryKeyConstraint("project_id", "content_hash", name=op.f("pk_image_embeddings")),
    )
    op.create_table(
        "model_calls",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("max_cost", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.BigInteger(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=True),
        sa.Column("output_tokens", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_model_calls_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_model_calls")),
    )
    op.create_index("ix_model_calls_project_id_state", "model_calls", ["project_id", "state"])

    op.create_table(
        "model_questions",
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("left", sa.Integer(), nullable=False),
        sa.Column("right", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("call_id", sa.BigInteger(), nullable=True),
        sa.Column("attempt_count", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_model_questions_project_id")),
        sa.PrimaryKeyConstraint("project_id", "left", "right", name=op.f("pk_model_questions")),
    )
    op.create_index("ix_model_questions_project_id_state", "model_questions", ["project_id", "state"])

    op.create_table(
        "model_runs",
        sa.Column("project_id", sa.Text(), nullable=False),
        sa.Column("answer_count", sa.Integer(), nullable=False),
        sa.Column("lost_call_count", sa.Integer(), nullable=False),
        sa.Column("spent", sa.BigInteger(), nullable=False),
        sa.Column("reserved", sa.BigInteger(), nullable=False),
        sa.Column("stop_reason", sa.Text(), nullable=True),
        sa.Column("failed_batch_count", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.Double(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.CheckConstraint("spent >= 0 AND reserved >= 0", name=op.f("ck_model_runs_no_negative_money")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_model_runs_project_id")),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_model_runs")),
    )
    with op.batch_alter_table("ledger", schema=None) as batch_op:
        batch_op.alter_column("slot_id", existing_type=sa.TEXT(), nullable=True)

    op.add_column("media_files", sa.Column("content_hash", sa.Text()))
    op.add_column("projects", sa.Column("model", sa.JSON(none_as_null=True)))
    for step in ("ask_model", "embed"):
        op.execute(f"INSERT INTO jobs (project_id, step, failures) SELECT id, '{step}', 0 FROM projects")
