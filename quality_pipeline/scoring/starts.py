"""The day from which each scorer works, so that a new one does not pay for the whole past."""

from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, timedelta

from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.scoring.scorer import Scorer
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import SCORER_STARTS

FIRST_DAYS = 14


def first_days(
    project: Project, scorers: Sequence[Scorer], days: Collection[date], *, store: bool = False
) -> dict[str, date]:
    """By scorer. One that is new, or has a new definition, starts with the latest of `days`."""
    stored = {row.scorer: row for row in project.state.read(SCORER_STARTS.select())}
    newest = max(days, default=datetime.now(UTC).date())
    found, changed = {GROUNDEDNESS: date.min}, list[tuple[str, str | None, date]]()
    for scorer in (scorer for scorer in scorers if scorer.name != GROUNDEDNESS):
        row = stored.pop(scorer.name, None)
        if row and row.definition == scorer.definition:
            found[scorer.name] = row.first_day
        else:
            found[scorer.name] = newest - timedelta(FIRST_DAYS - 1)
            changed.append((scorer.name, scorer.definition, found[scorer.name]))
    # One that is taken out and put back is new again.
    changed += [(row.scorer, None, row.first_day) for row in stored.values() if row.definition]
    if store and changed:
        with project.state.transaction() as connection:
            names = SCORER_STARTS.c.keys()
            upsert(connection, SCORER_STARTS, [dict(zip(names, r, strict=True)) for r in changed])
    return found


def taken_names(project: Project) -> set[str]:
    """What an own score cannot be called: a past or present scorer's name, or one switched off."""
    past = {row.scorer for row in project.state.read(SCORER_STARTS.select())}
    tables = project.settings.scorers.items()
    return past | {name for name, options in tables if options.enabled != (options.type == "own")}
