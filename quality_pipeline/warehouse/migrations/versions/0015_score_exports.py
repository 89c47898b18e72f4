"""The scores that were sent to other systems."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "score_exports",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("first_day", sa.Date, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("not_before", sa.DateTime),
        sa.Column("paused_until", sa.DateTime),
        sa.Column("refusal", sa.Text),
        sa.Column("sent_at", sa.DateTime),
        sa.Column("expired_through", sa.Date),
    )
    op.create_table(
        "exported_days",
        sa.Column("export_id", sa.Integer, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("mark", sa.Text),
        sa.Column("sent", sa.BigInteger, nullable=False),
        sa.Column("refused", sa.BigInteger, nullable=False),
        sa.Column("untraced", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "exported_subjects",
        sa.Column("export_id", sa.Integer, primary_key=True),
        sa.Column("subject_key", sa.Text, primary_key=True),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("time", sa.DateTime, nullable=False),
        sa.Column("stamps", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("exported_subjects_by_day", "exported_subjects", ["export_id", "day"])
