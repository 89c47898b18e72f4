"""What to fix, trends, coverage, warnings, the worst turns and the unanswered questions."""

from datetime import date
from itertools import islice
from typing import NamedTuple

from quality_pipeline.context.history import pooled, stored_days
from quality_pipeline.insights.topics.asking import is_small_talk
from quality_pipeline.metric_names import DOUBTFUL_FROM, GROUNDEDNESS
from quality_pipeline.monitor.topics import with_topics
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import DEFAULT_DAYS, Filters
from quality_pipeline.reports.fixes import EXAMPLES, what_to_fix
from quality_pipeline.reports.metrics import metric_figures, without_unseen_signals
from quality_pipeline.reports.scorers import reasons
from quality_pipeline.warehouse.catalogue import CAUSES, DAILY_AGGREGATES
from quality_pipeline.warehouse.project import Project, current_user
from quality_pipeline.warehouse.query import Queries

_OF_A_METRIC = (
    "metric",
    "level",
    "version",
    "app",
    "surface",
    "n",
    "mean",
    "low",
    "high",
    "skipped",
    "errors",
)
_GROUPED_BY = {
    "coverage": ("app", "surface"),
    "trend": ("day",),
    "versions": ("app", "model", "prompt_version"),
}


class Report(NamedTuple):
    days: list[date]
    rules_are_on: bool
    sections: dict[str, list[Json]]
    has_causes: bool = True  # without them, an empty list of what to fix is no good news
    is_narrowed: bool = False  # another command would not choose these days by itself


def build_report(
    project: Project, first: date | None, last: date | None, app: str | None, size: int
) -> Report:
    """With no first day, the latest days that have data. `size` bounds each list of turns."""
    days = _days_with_data(project, first, last, app)
    with Queries(project, days) as queries:
        labels = {"app": app, "surface": None, "model": None, "prompt_version": None}
        rollup = queries.rows("reports/rollup", **labels)
        figures = metric_figures(project, queries, labels)
        caveats = {row["metric"]: row["caveat"] for row in figures.totals}
        sections = {name: _section_of(rollup, name) for name in _GROUPED_BY} | {
            "metrics": [
                {k: r[k] for k in _OF_A_METRIC} | {"caveat": caveats[r["metric"]]}
                for r in without_unseen_signals(figures.subjects)
                if r["scorer"] != GROUNDEDNESS
            ],
            "reasons": reasons(queries, app),
            "disputes": queries.rows("reports/disputes", app=app),
            "warnings": [
                {key: value for key, value in row.items() if key != "evidence"}
                for row in with_topics(project, queries.rows("reports/warnings", app=app))
            ],
            "judge_changes": queries.rows("reports/judge_changes", app=app),
            "worst_turns": queries.rows(
                "reports/worst_turns", app=app, size=size, doubtful_from=DOUBTFUL_FROM
            ),
            "unanswered": _unanswered(queries, app, size),
        }
    samples = stored_days(project, first, last, app, DEFAULT_DAYS)
    sections["context_quality"] = pooled(samples, "app", "planner_version")
    quoted = sections["worst_turns"] + sections["unanswered"]
    project.record_access(current_user(), "report", {(r["app"], r["turn_id"]) for r in quoted})
    examples = min(size, EXAMPLES)
    fixes = what_to_fix(project, Filters(app=app), days, current_user(), examples=examples)
    has_causes = bool(project.open(CAUSES).files(days))
    sections = {"what_to_fix": fixes} | sections
    return Report(
        days, project.settings.judge.enabled, sections, has_causes, any((first, last, app))
    )


def _unanswered(queries: Queries, app: str | None, size: int) -> list[Json]:
    rows = queries.frame("reports/unanswered", app=app).iter_rows(named=True)
    return [*islice((row for row in rows if not is_small_talk(row["question"])), size)]


def _days_with_data(
    project: Project, first: date | None, last: date | None, app: str | None
) -> list[date]:
    rows = project.open(DAILY_AGGREGATES).scan()
    rows = rows if app is None else rows.filter(app=app)
    stored = rows.select("day").unique().collect()["day"].sort()
    days = [day for day in stored if (first or day) <= day <= (last or day)]
    return days if first else days[-DEFAULT_DAYS:]


def _section_of(rollup: list[Json], name: str) -> list[Json]:
    others = {"section", "last_day", *(key for keys in _GROUPED_BY.values() for key in keys)}
    others -= {*_GROUPED_BY[name]}
    return [
        {key: value for key, value in row.items() if key not in others}
        for row in rollup
        if row["section"] == name
    ]
