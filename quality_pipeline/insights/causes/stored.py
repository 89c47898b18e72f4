"""A stored cause, with the words that show it."""

from datetime import date

from quality_pipeline.insights.causes.reasons import REASON_MEANINGS
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries


def cause_of(project: Project, turn_key: str, day: date) -> Json | None:
    """None unless the turn is bad. It is for the caller to record the read in `body_access`."""
    with Queries(project, [day]) as queries:
        rows = queries.rows("causes/of_turn", turn_key=turn_key)
    if not rows:
        return None
    row = rows[0]
    return {name: row[name] for name in ("cause", "problem", "reason")} | {
        "explanation": REASON_MEANINGS[row["reason"]],
        "source": row["source"],
        "quote": row["quote"],
    }
