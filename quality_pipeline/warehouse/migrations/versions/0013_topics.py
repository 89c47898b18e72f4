"""Topics, and what places a turn in one."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "topics",
        sa.Column("topic_id", sa.Integer, primary_key=True),
        sa.Column("app", sa.Text, nullable=False),
        sa.Column("since", sa.DateTime, nullable=False),
        sa.Column("merged_into", sa.Integer),
        sa.Column("given_name", sa.Text),
        sa.Column("llm_name", sa.Text),
        sa.Column("words_name", sa.Text),
        sa.Column("words", sa.Text),
    )
    op.create_table(
        "topic_models",
        sa.Column("app", sa.Text, primary_key=True),
        sa.Column("fit", sa.Integer, nullable=False),
        sa.Column("space", sa.Text),
        sa.Column("centres", sa.LargeBinary),
        sa.Column("counts", sa.JSON, nullable=False),
    )
