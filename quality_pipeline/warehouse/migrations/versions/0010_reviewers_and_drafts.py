"""A correction for each reviewer, the log's rating at a dismissal, and fixtures' drafts."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    # SQLite cannot change a primary key, so the table is made anew.
    op.rename_table("corrections", "single_corrections")
    corrections = op.create_table(
        "corrections",
        sa.Column("turn_key", sa.Text, primary_key=True),
        sa.Column("claim_index", sa.Integer, primary_key=True),
        sa.Column("turn_id", sa.Text, nullable=False),
        sa.Column("app", sa.Text),
        sa.Column("content", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("judge_verdict", sa.Text, nullable=False),
        sa.Column("actor", sa.Text, primary_key=True),
        sa.Column("time", sa.DateTime, nullable=False),
    )
    names = corrections.c.keys()
    earlier = sa.table("single_corrections", *map(sa.column, names))
    op.execute(corrections.insert().from_select(names, earlier.select()))
    op.drop_table("single_corrections")

    op.add_column("dismissals", sa.Column("logged_rating", sa.Text))

    op.create_table(
        "fixture_drafts",
        sa.Column("turn_key", sa.Text, primary_key=True),
        sa.Column("promoted_to", sa.Text, primary_key=True),
        sa.Column("hide", sa.JSON, nullable=False),
        sa.Column("keep", sa.JSON, nullable=False),
        sa.Column("originals", sa.JSON, nullable=False),
        sa.Column("text", sa.Text),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("time", sa.DateTime, nullable=False),
    )
    op.create_table(
        "removed_fixtures",
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("turn_key", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("promotion", sa.JSON),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("time", sa.DateTime, nullable=False),
    )
