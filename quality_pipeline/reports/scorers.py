"""What has become of the turns under each scorer in `[scorers]`."""

import polars as pl

from quality_pipeline.records import Json
from quality_pipeline.scoring.conversations import Conversations
from quality_pipeline.scoring.scorers import configured_scorers
from quality_pipeline.scoring.selection import REASONS
from quality_pipeline.scoring.starts import first_days
from quality_pipeline.warehouse.catalogue import RAW_EVENTS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

_COUNTS = {"scored": "ok", "skipped": "skipped", "errors": "error"}


def scorer_sections(project: Project, queries: Queries) -> dict[str, list[Json]]:
    """A row for each scorer, and one for each reason why it has given no score."""
    _, *scorers = configured_scorers(project)
    if not scorers:
        return {"scorers": [], "scorer_reasons": []}
    starts = first_days(project, scorers, project.open(RAW_EVENTS).marks)
    names = [scorer.name for scorer in scorers]
    outcomes = queries.rows(
        "reports/scorer_outcomes", names=names, first_days=[starts[name] for name in names]
    )
    conversations = Conversations.stored(project)
    subjects = {
        "turn": conversations.turns,
        "conversation": conversations.wholes().filter("is_closed"),
    }
    levels = {scorer.name: scorer.level for scorer in scorers}
    days = {level: subjects[level].group_by("day").len().collect() for level in {*levels.values()}}
    rows = []
    for scorer in scorers:
        own = [row for row in outcomes if row["scorer"] == scorer.name]
        due = days[scorer.level].filter(pl.col("day") >= starts[scorer.name])["len"].sum()
        rows.append(
            {
                "scorer": scorer.name,
                "type": scorer.kind,
                "level": scorer.level,
                "version": scorer.version,
            }
            | {"description": scorer.description, "first_day": starts[scorer.name]}
            | {n: sum(r["turns"] for r in own if r["status"] == s) for n, s in _COUNTS.items()}
            | {"pending": due - sum(row.pop("since_start") for row in own)}
        )
    reasons = [
        row | {"meaning": REASONS.get(row["reason"]), "level": levels[row["scorer"]]}
        for row in outcomes
        if row["reason"]
    ]
    return {"scorers": rows, "scorer_reasons": reasons}


def reasons(queries: Queries, app: str | None = None) -> list[Json]:
    """Why turns have no score, and how many."""
    rows = queries.rows("reports/reasons", app=app)
    return [row | {"meaning": REASONS.get(row["reason"])} for row in rows]
