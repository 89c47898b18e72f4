"""Figures over time and the open incidents, under one set of filters."""

from datetime import date
from typing import NamedTuple

from quality_pipeline.monitor.incidents import firing_of, list_incidents
from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.changes import changes
from quality_pipeline.reports.crowding import crowded_labels
from quality_pipeline.reports.metrics import MetricFigures, metric_figures
from quality_pipeline.warehouse.catalogue import CAUSES, TURN_TOPICS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries


class Overview(NamedTuple):
    totals: Json  # its means are those of the newest judge
    days: list[Json]
    scores: list[Json]  # for each day and judge
    versions: list[Json]
    changes: list[Json]
    crowded: dict[str, int]  # the labels with too many values, and how many
    metrics: MetricFigures


def overview(project: Project, filters: Filters, days: list[date]) -> Overview:
    with Queries(project, days) as queries:
        rollup = queries.rows("reports/rollup", **filters.labels)
        *traffic, whole = queries.rows("dashboard/traffic", **filters.labels)
        metrics = metric_figures(project, queries, filters.labels)
    parts = {
        name: [row for row in rollup if row["section"] == name and row["graded"]]
        for name in ("trend", "versions", "judge")
    }
    newest = max(parts["judge"], key=lambda row: (row["last_day"], row["graded"]), default={})
    means = {key: value for key, value in newest.items() if key not in whole}
    totals = means | whole | {"judges": len(parts["judge"]), "scored": newest.get("graded", 0)}
    crowded = crowded_labels(rollup)
    found = changes(project, days, **filters.labels)
    marks = [change for change in found if change["kind"] not in crowded]
    return Overview(totals, traffic, parts["trend"], parts["versions"], marks, crowded, metrics)


def is_worked_out(project: Project, days: list[date]) -> bool:
    """Whether these days have their topics and causes. If not, finding nothing means nothing."""
    return all(project.open(table).marks.keys() >= {*days} for table in (TURN_TOPICS, CAUSES))


def incidents_in(project: Project, app: str | None, *, with_resolved: bool = False) -> list[Json]:
    """The incidents of this app, and those that are about no one app."""
    return [
        incident
        for incident in list_incidents(project, with_resolved=with_resolved)
        if app is None or (firing_of(incident).scope.get("app", app) or NO_VALUE) == app
    ]
