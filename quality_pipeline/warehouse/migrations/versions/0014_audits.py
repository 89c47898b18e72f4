"""Audits: the drawn turns, and their labels."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "audits",
        sa.Column("audit_id", sa.Integer, primary_key=True),
        sa.Column("time", sa.DateTime, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("first_day", sa.Date, nullable=False),
        sa.Column("last_day", sa.Date, nullable=False),
        sa.Column("filters", sa.JSON, nullable=False),
        sa.Column("answers", sa.Integer, nullable=False),
        sa.Column("unscored", sa.Integer, nullable=False),
        sa.Column("judges", sa.Integer, nullable=False),
        sa.Column("judge_flag_rate", sa.Double),
        sa.Column("size", sa.Integer, nullable=False),
    )
    op.create_table(
        "audit_turns",
        sa.Column("audit_id", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("turn_key", sa.Text, index=True),
        sa.Column("turn_id", sa.Text),
        sa.Column("app", sa.Text),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("centred_risk", sa.Double, nullable=False),
        sa.Column("has_text", sa.Boolean, nullable=False),
    )
    op.create_table(
        "audit_labels",
        sa.Column("audit_id", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("is_llm", sa.Boolean, primary_key=True),
        sa.Column("reviewer", sa.Text, primary_key=True),
        sa.Column("turn_key", sa.Text),
        sa.Column("hallucinated", sa.Boolean, nullable=False),
        sa.Column("time", sa.DateTime, nullable=False),
    )
