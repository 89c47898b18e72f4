"""Incidents and silences, and each day's warnings with their slices and examples."""

import msgspec
from fastapi import Request, Response

from quality_pipeline.monitor.notifiers import unsent
from quality_pipeline.monitor.silences import list_silences
from quality_pipeline.monitor.topics import with_topics
from quality_pipeline.monitor.troubles import troubles_of
from quality_pipeline.reports.overview import incidents_in
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.web.paging import Paging
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import CurrentProject, Label, PageNumber
from quality_pipeline.web.routing import page_router

LISTED = 200
CARDS = 50

router = page_router()


@router.get("/warnings")
def show(
    request: Request, project: CurrentProject, app: Label = None, page: PageNumber = 1
) -> Response:
    with Queries(project) as queries:
        warnings = with_topics(project, queries.rows("dashboard/warnings", app=app, size=LISTED))
    listed = incidents_in(project, app, with_resolved=True)
    troubles = troubles_of(incident for incident in listed if not incident["resolved_at"])
    resolved = [incident for incident in listed if incident["resolved_at"]]
    resolved.sort(key=lambda incident: incident["resolved_at"], reverse=True)
    paging = Paging(page, CARDS).of(len(troubles))
    silences = [s for s in list_silences(project) if app is None or s.app in (None, app)]
    return render(
        request,
        "warnings",
        troubles=troubles[paging.rows],
        paging=paging,
        silences=[(s, msgspec.json.encode([s.ended]).decode()) for s in silences],
        resolved=resolved[:LISTED],
        warnings=warnings,
        listed=LISTED,
        notices=unsent(project),
        has_turns=bool(project.open(DAILY_AGGREGATES).files()),
        min_graded=project.settings.rules.min_graded,
    )
