"""Store reason codes, engine failures, each round's engine version and the overruled answers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Every sentence that revision 0001 stored, as LIKE patterns. The first match wins.
_REASON_PATTERNS = {
    "owner_paused": "Paused by the owner.",
    "owner_stopped": "Stopped by the owner.",
    "deleted": "Deleted by the owner.",
    "budget_spent": "It spent its budget.",
    "answer_limit": "It reached its answer limit.",
    "nothing_to_ask": "%No question is left that is worth its price.",
    "target_met": "An audit %, which meets the target of %",
    "audit_finished": "An audit %",
    "failure": "%",
}


def upgrade() -> None:
    op.add_column("projects", sa.Column("reason_code", sa.Text()))
    op.add_column("projects", sa.Column("engine_error", sa.Text()))
    op.add_column("rounds", sa.Column("engine_version", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("rounds", sa.Column("overruled_answers", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("insights", sa.Column("overruled_answers", sa.JSON(), nullable=False, server_default="[]"))
    op.alter_column("audits", "ended_because", new_column_name="previous_reason_code")
    _derive_codes("projects", "reason", "reason_code")
    _derive_codes("audits", "previous_reason_code", "previous_reason_code")


def _derive_codes(table_name: str, sentence_column: str, code_column: str) -> None:
    table = sa.table(table_name, *map(sa.column, {sentence_column, code_column}))
    cases = [(table.c[sentence_column].like(pattern), code) for code, pattern in _REASON_PATTERNS.items()]
    op.execute(table.update().values({code_column: sa.case(*cases)}))
