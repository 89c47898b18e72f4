"""Each tool's calls, errors and loops."""

from collections.abc import Callable, Sequence

from fastapi import Request, Response

from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.reports.charts import chart, series
from quality_pipeline.reports.tools import days_of_all, list_tools
from quality_pipeline.web.links import filtered_link
from quality_pipeline.web.paging import Paging
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import Actor, CurrentProject, PageNumber, ToolFilters
from quality_pipeline.web.routing import page_router

PAGE_SIZE = 50

router = page_router()


@router.get("/tools")
def show(
    request: Request,
    project: CurrentProject,
    filters: ToolFilters,
    actor: Actor,
    page: PageNumber = 1,
) -> Response:
    span = extent(project, filters)
    tools = list_tools(project, filters, span.days, actor)
    paging = Paging(page, PAGE_SIZE).of(len(tools))
    return render(
        request,
        "tools",
        span=span,
        tools=tools[paging.rows],
        paging=paging,
        charts=_charts(days_of_all(tools), filters),
    )


def _charts(days: Sequence[Json], filters: Filters) -> list[Json]:
    def on_day(path: str, **chosen: str) -> Callable[[Json], str]:
        return lambda row: filtered_link(
            path, filters._replace(first=row["day"], last=row["day"]), **chosen
        )

    failed = on_day("/turns", status="tool_error")
    rows = [day | {"succeeded": day["calls"] - day["errors"]} for day in days]
    calls = [
        series("succeeded", rows, "succeeded", on_day("/turns" if filters.tool else "/tools")),
        series("failed", rows, "errors", failed),
    ]
    rate = [series("error rate", rows, "error_rate", failed, count="calls")]
    return [
        chart("Calls", "number", calls, bars=True),
        chart("Error rate", "rate", rate, note="Of the calls. The band is the 95% interval."),
    ]
