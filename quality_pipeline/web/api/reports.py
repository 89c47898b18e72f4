"""The summary, the worst turns, the inbox, warnings and eval runs."""

from typing import Annotated

from fastapi import APIRouter

from quality_pipeline.evals.store import latest_runs
from quality_pipeline.monitor.figures.slices import JUDGED
from quality_pipeline.monitor.topics import with_topics
from quality_pipeline.records import InboxReason, Json
from quality_pipeline.reports.browsing import Status, extent
from quality_pipeline.reports.crowding import crowding_hints
from quality_pipeline.reports.overview import incidents_in, overview
from quality_pipeline.reports.turn_list import list_turns
from quality_pipeline.triage.inbox import read_inbox
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.web.api.models import (
    EvalRun,
    FiredWarning,
    InboxItem,
    ListedTurn,
    Page,
    Summary,
    page_of,
)
from quality_pipeline.web.requests import (
    BLANK_IS_NONE,
    Actor,
    CurrentFilters,
    CurrentProject,
    Label,
    Limit,
    Offset,
    TurnFilters,
)

router = APIRouter(prefix="/api", tags=["reading"])


@router.get("/summary", response_model=Summary)
def summary(project: CurrentProject, filters: CurrentFilters) -> Json:
    """Every metric with its count and interval, coverage, cost, latency and open incidents.

    The figures are given in all and by day. A metric's `level` says whether it counts turns or
    conversations.
    """
    found = overview(project, filters, extent(project, filters).days)
    newest = found.totals | {"graded": found.totals["scored"]}
    return {
        "totals": found.totals if found.days else None,
        "scores": scores_of(newest) if newest["graded"] else None,
        "metrics": found.metrics.totals,
        "days": [
            day
            | {"scores": [scores_of(row) for row in found.scores if row["day"] == day["day"]]}
            | {"metrics": [row for row in found.metrics.days if row["day"] == day["day"]]}
            for day in found.days
        ],
        "incidents": incidents_in(project, filters.app),
        "hints": crowding_hints(found.crowded),
    }


@router.get("/worst-turns", response_model=Page[ListedTurn])
def worst_turns(
    project: CurrentProject,
    filters: TurnFilters,
    actor: Actor,
    status: Annotated[Status | None, BLANK_IS_NONE] = "ok",
    order: str = "risk",
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """Graded turns, worst first, each with its topic and cause.

    A blank `status` lists all turns. The read is recorded in `body_access`.
    """
    days = extent(project, filters).days
    rows, total = list_turns(
        project, filters, days, actor, status=status, order=order, size=limit, skip=offset
    )
    return {"items": rows, "has_more": total > offset + limit}


@router.get("/inbox", response_model=Page[InboxItem])
def inbox(
    project: CurrentProject,
    actor: Actor,
    why: Annotated[InboxReason | None, BLANK_IS_NONE] = None,
    app: Label = None,
    dismissed: bool = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """The inbox's turns, the most pressing first.

    The read is recorded in `body_access`.
    """
    items, counts = read_inbox(
        project, actor, why=why, app=app, dismissed=dismissed, size=limit, skip=offset
    )
    return {"items": items, "has_more": counts.get(why or "all", 0) > offset + limit}


@router.get("/warnings", response_model=Page[FiredWarning])
def warnings(
    project: CurrentProject, app: Label = None, limit: Limit = 50, offset: Offset = 0
) -> Json:
    """Each day's warnings of each rule and subject, newest first."""
    with Queries(project) as queries:
        rows = queries.rows("dashboard/warnings", app=app, size=offset + limit + 1)
    return page_of(with_topics(project, rows[offset:]), limit)


@router.get("/eval-runs", response_model=Page[EvalRun])
def eval_runs(
    project: CurrentProject, experiment: Label = None, limit: Limit = 50, offset: Offset = 0
) -> Json:
    """Eval runs, newest first."""
    return page_of(latest_runs(project, experiment, offset + limit + 1)[offset:], limit)


def scores_of(row: Json) -> Json:
    """A row of the roll-up, with each metric beside its interval and count."""
    return row | {
        metric: {
            "mean": row[metric],
            "low": row[f"{metric}_low"],
            "high": row[f"{metric}_high"],
            "n": row.get(f"{metric}_n", row["graded"]),
        }
        if row[metric] is not None
        else None
        for metric in JUDGED
    }
