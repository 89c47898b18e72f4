"""Audits: the drawn turns, and their labels."""

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    pass
