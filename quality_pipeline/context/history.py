"""Stored days of context quality, pooled from their counts."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import msgspec
import polars as pl

from quality_pipeline.context.summary import Tally
from quality_pipeline.records import Json
from quality_pipeline.warehouse.catalogue import CONTEXT_QUALITY
from quality_pipeline.warehouse.project import Project


def stored_days(
    project: Project, first: date | None, last: date | None, app: str | None, latest: int
) -> list[Json]:
    """With no first day, the `latest` days that have samples. The app "" is no app."""
    rows = project.open(CONTEXT_QUALITY).scan()
    rows = rows if app is None else rows.filter(pl.col("app").fill_null("") == app)
    order = ("day", "app", "planner_version", "corpus_version", "profile_version")
    stored = rows.drop("batch").sort(order).collect().to_dicts()
    stored = [row for row in stored if (first or row["day"]) <= row["day"] <= (last or row["day"])]
    shown = sorted({row["day"] for row in stored})[-latest:]
    return [row for row in stored if first or row["day"] in shown]


def pooled(rows: Sequence[Json], *keys: str) -> list[Json]:
    """One summary for each distinct value of the keys."""
    tallies: defaultdict[tuple[object, ...], Tally] = defaultdict(Tally)
    for row in rows:
        tallies[tuple(row[key] for key in keys)].counts.update(msgspec.json.decode(row["counts"]))
    return [dict(zip(keys, key, strict=True)) | tally.summary() for key, tally in tallies.items()]
