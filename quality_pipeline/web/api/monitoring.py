"""For whatever watches this server: a health check, and gauges for Prometheus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest
from pydantic import BaseModel

from quality_pipeline.errors import QualityError
from quality_pipeline.metric_names import SIGNAL_METRICS
from quality_pipeline.monitor.incidents import list_incidents
from quality_pipeline.records import Json, Level
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.reports.crowding import MOST_VALUES
from quality_pipeline.reports.metrics import metric_figures
from quality_pipeline.reports.status import build_status
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.web.requests import CurrentProject

router = APIRouter(tags=["monitoring"])

# What each gauge holds, by its name after `quality_`.
GAUGES = {
    "score": (
        "The mean on the latest day that has data, by metric, app, model, prompt_version and "
        "judge_version. Signals' rates appear once the project has shown any signal."
    ),
    "score_low": "The lower end of its 95% interval.",
    "score_high": "The upper end of its 95% interval.",
    "score_turns": "The turns in that mean.",
    "score_conversations": "The conversations in that mean.",
    "score_slices_left_out": f"Slices that have no score here: all but the {MOST_VALUES} largest.",
    "turns": "Stored turns, by status: ok, skipped, error or pending.",
    "conversations": "Stored conversations, by state: open or closed.",
    "scorer_turns": "Stored turns, by scorer and status, for each of your scorers.",
    "scorer_conversations": "Stored conversations, by scorer and status.",
    "open_incidents": "Incidents that are not resolved, by severity.",
    "rejected_records": "Records that were set aside.",
    "unread_files": "Files in incoming/ that wait to be read.",
    "days_behind": "Days that wait to be brought up to date.",
    "judge_calls_today": "Calls to the LLM judge on this UTC day.",
    "judge_cost_today_usd": "What they cost.",
    "judge_daily_budget_usd": "The cap on that cost.",
    "notices_pending": "Notices that wait to be sent.",
    "notices_failed": "Notices that were given up.",
    "last_turn_timestamp_seconds": "The time of the newest turn.",
    "last_successful_run_timestamp_seconds": "The time of the last run that finished.",
}

# A gauge's name, then each sample's value and labels.
Samples = Sequence[tuple[float | None, Json]]
Family = tuple[str, Samples]

_STATUSES = {"ok": "graded", "skipped": "skipped", "error": "errors", "pending": "pending"}
_SLICE_LABELS = ("app", "model", "prompt_version")
# Each gauge's key in the status.
_FIGURES = {
    "rejected_records": "rejected",
    "unread_files": "unread_files",
    "days_behind": "days_behind",
    "judge_calls_today": "judge_calls_today",
    "judge_cost_today_usd": "judge_cost_today_usd",
    "judge_daily_budget_usd": "daily_budget_usd",
    "notices_pending": "notices_pending",
    "notices_failed": "notices_failed",
}
_TIMES = ("last_turn", "last_successful_run")
_ESTIMATES = {"score": "mean", "score_low": "low", "score_high": "high"}


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
def health(request: Request) -> Health:
    """Whether the settings and the state database can be read. It needs no token."""
    try:
        Project(request.app.state.directory).last_successful_run()
    except QualityError:
        raise QualityError("the project cannot be opened; `quality status` says why.") from None
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(project: CurrentProject) -> Response:
    """Prometheus's text format. A figure that was not measured has no sample."""
    registry = CollectorRegistry()
    sections = build_status(project)
    has_signals = sections["summary"][0]["conversations_with_signals"] > 0
    for name, samples in (*_pipeline(project, sections), *_scores(project, has_signals)):
        if known := [(value, labels) for value, labels in samples if value is not None]:
            gauge = Gauge(f"quality_{name}", GAUGES[name], [*known[0][1]], registry=registry)
            for value, labels in known:
                (gauge.labels(**labels) if labels else gauge).set(value)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _pipeline(project: Project, sections: dict[str, list[Json]]) -> Iterator[Family]:
    (status,) = sections["summary"]
    for level in get_args(Level):
        outcomes = [
            (row[key], {"scorer": row["scorer"], "status": name})
            for row in sections["scorers"]
            for name, key in (_STATUSES | {"ok": "scored"}).items()
            if row["level"] == level
        ]
        yield f"scorer_{level}s", outcomes
    still_open = status["open_conversations"]
    states = {"open": still_open, "closed": status["conversations"] - still_open}
    yield "conversations", [(n, {"state": s}) for s, n in states.items()]
    turns = [(status[key], {"status": name}) for name, key in _STATUSES.items()]
    yield "turns", turns
    for name, key in _FIGURES.items():
        yield name, [(status[key], {})]
    for key in _TIMES:
        yield f"{key}_timestamp_seconds", [(status[key] and status[key].timestamp(), {})]
    counts = Counter(incident["severity"] for incident in list_incidents(project))
    incidents = [(counts[name], {"severity": name}) for name in ("warning", "critical")]
    yield "open_incidents", incidents


def _scores(project: Project, has_signals: bool) -> Iterator[Family]:
    """Once a project has shown any signal, each has a rate, so that alerts can see a zero."""
    with Queries(project, extent(project, Filters()).days[-1:]) as queries:
        figures = metric_figures(project, queries, Filters().labels)
    unseen = () if has_signals else SIGNAL_METRICS
    scored = [row for row in figures.versions if row["n"] and row["metric"] not in unseen]
    sizes = Counter[tuple[str, ...]]()
    for row in scored:
        sizes[_slice_of(row)] = max(sizes[_slice_of(row)], row["n"])
    kept = {place for place, _ in sizes.most_common(MOST_VALUES)}
    left_out: Samples = [(len(sizes) - len(kept), {})]
    yield "score_slices_left_out", left_out
    estimates = [
        (row, {"metric": row["metric"], **labels, "judge_version": row["version"]})
        for row in scored
        if _slice_of(row) in kept
        for labels in [dict(zip(_SLICE_LABELS, _slice_of(row), strict=True))]
    ]
    for name, part in _ESTIMATES.items():
        yield name, [(estimate[part], labels) for estimate, labels in estimates]
    for level in get_args(Level):
        counts = [(row["n"], labels) for row, labels in estimates if row["level"] == level]
        yield f"score_{level}s", counts


def _slice_of(row: Json) -> tuple[str, ...]:
    return tuple(row[label] or "" for label in _SLICE_LABELS)
