"""The topics, and one of them."""

from typing import Annotated, Literal

from fastapi import Request, Response

from quality_pipeline.insights.causes import CAUSE_MEANINGS
from quality_pipeline.insights.topics.records import (
    LONGEST_NAME,
    find_topic,
    merged_names,
    stored_topics,
)
from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.reports.browsing import extent
from quality_pipeline.reports.overview import is_worked_out
from quality_pipeline.reports.topics import list_topics, topic_coverage, topic_detail
from quality_pipeline.web.links import filtered_link, link, topic_url
from quality_pipeline.web.pages.topic_actions import name_version
from quality_pipeline.web.paging import Paging
from quality_pipeline.web.rendering import render, see_other
from quality_pipeline.web.requests import (
    BLANK_IS_NONE,
    Actor,
    CurrentFilters,
    CurrentProject,
    PageNumber,
)
from quality_pipeline.web.routing import page_router
from quality_pipeline.web.volumes import USUAL, Mark, day_charts, volume_chart

PAGE_SIZE = 50

_TABS = {"gaps": "is_gap", "new": "is_new"}

router = page_router()


@router.get("/topics")
def show_list(
    request: Request,
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    only: Annotated[Literal["gaps", "new"] | None, BLANK_IS_NONE] = None,
    page: PageNumber = 1,
) -> Response:
    def mark(row: Json) -> Mark:
        kind = "gap" if row["is_gap"] else "stands out" if row["stands_out"] else None
        url = filtered_link(topic_url(row["topic_id"]), filters)
        return Mark(row["name"], kind or ("new" if row["is_new"] else USUAL), url)

    span = extent(project, filters)
    topics = list_topics(project, filters, span.days, actor)
    kinds = {"all": topics} | {kind: [t for t in topics if t[key]] for kind, key in _TABS.items()}
    chosen = kinds[only or "all"]
    paging = Paging(page, PAGE_SIZE).of(len(chosen))
    return render(
        request,
        "topics",
        span=span,
        scope=filters.on(span.days),
        coverage=topic_coverage(project, filters, span.days),
        counts={kind: len(found) for kind, found in kinds.items()},
        topics=chosen[paging.rows],
        has_apps=len({row["app"] for row in topics}) > 1,
        paging=paging,
        is_worked_out=is_worked_out(project, span.days),
        charts=[volume_chart(topics, "turns", "topic", mark)],
    )


@router.get("/topics/{topic_id:int}")
def show(
    request: Request, project: CurrentProject, filters: CurrentFilters, actor: Actor, topic_id: int
) -> Response:
    topic = find_topic(project, topic_id)
    if topic.topic_id != topic_id:
        return see_other(link(topic_url(topic.topic_id), request.query_params))
    span = extent(project, filters)
    row = topic_detail(project, topic_id, filters, span.days, actor)
    scope = filters.on(span.days)._replace(topic=topic_id)
    of_its_app = {other for other in stored_topics(project).values() if other.app == topic.app}
    return render(
        request,
        "topic",
        span=span,
        scope=scope,
        within=scope._replace(app=topic.app or NO_VALUE, topic=None),
        topic=topic,
        row=row,
        charts=day_charts(row["days"], scope),
        cause_meanings=CAUSE_MEANINGS,
        others=sorted(of_its_app - {topic}, key=lambda t: (t.name.casefold(), t.topic_id)),
        merged=merged_names(project, topic_id),
        name_version=name_version(topic),
        longest_name=LONGEST_NAME,
    )
