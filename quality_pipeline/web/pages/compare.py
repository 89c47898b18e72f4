"""Two prompt versions, models, surfaces or periods, side by side."""

from fastapi import Request, Response

from quality_pipeline.reports import comparison_words
from quality_pipeline.reports.browsing import extent
from quality_pipeline.reports.changes import changes
from quality_pipeline.reports.comparison_sides import (
    COLUMNS,
    DAY,
    choose_sides,
    column_named,
    stored_days,
)
from quality_pipeline.reports.comparisons import TopicChoice, compare
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import Actor, CurrentFilters, CurrentProject, Label
from quality_pipeline.web.routing import page_router

_EXAMPLES = 2
_SUGGESTED = 5

router = page_router()


@router.get("/compare")
def show(
    request: Request,
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    column: Label = None,
    a: Label = None,
    b: Label = None,
    metric: Label = None,
) -> Response:
    """Until both sides are chosen, it offers the latest changes."""
    span, column = extent(project, filters), column_named(column or "prompt_version")
    sides = found = None
    if a and (b or column == DAY):
        sides = choose_sides(project, filters, column, a, b)
        found = compare(project, sides, TopicChoice(metric=metric, examples=_EXAMPLES, actor=actor))
    made = [] if found else changes(project, stored_days(project, filters), **filters.labels)
    return render(
        request,
        "compare",
        span=span,
        columns=COLUMNS,
        column=column,
        sides=sides,
        found=found,
        latest=[change for change in made[::-1] if change["kind"] in COLUMNS][:_SUGGESTED],
        said=comparison_words,
    )
