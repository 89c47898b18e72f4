"""A stored cause, with the words that show it."""

from datetime import date

import polars as pl

from quality_pipeline.insights.causes.reasons import REASON_MEANINGS
from quality_pipeline.records import Json
from quality_pipeline.warehouse.catalogue import CAUSES, EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project


def cause_of(project: Project, turn_key: str, day: date) -> Json | None:
    """None unless the turn is bad. It is for the caller to record the read in `body_access`."""
    rows = project.open(CAUSES).scan([day]).filter(turn_key=turn_key).drop_nulls("cause").collect()
    if rows.is_empty():
        return None
    row = rows.row(0, named=True)
    return {name: row[name] for name in ("cause", "problem", "reason")} | {
        "explanation": REASON_MEANINGS[row["reason"]],
        "source": row["source"],
        "quote": _quote(project, row),
    }


def _quote(project: Project, row: Json) -> str | None:
    """None once the turn has been rewritten, since the places are those of its earlier text."""
    if row["cause"] == "provider" or row["reason"] == "own_error":
        quote = pl.col("provider_error")
    elif row["cause"] == "tool":
        quote = pl.col("tool_calls").list.get(row["place"], null_on_oob=True).struct["error"]
    elif row["quote_start"] is None:
        return None
    else:
        text = pl.col("contexts").list.get(row["place"], null_on_oob=True).struct["text"]
        quote = text.str.slice(row["quote_start"], row["quote_end"] - row["quote_start"])
    turns = project.open(EXTRACTED_TURNS).scan([row["day"]])
    found = turns.filter(turn_key=row["turn_key"], batch=row["turn_batch"]).select(quote).collect()
    return found.item() if found.height else None
