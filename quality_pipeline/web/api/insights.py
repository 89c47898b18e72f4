"""What to fix, topics and sources."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from quality_pipeline.insights.topics.records import (
    merge_topics,
    merged_into,
    rename_topic,
    unmerge_topic,
)
from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import extent
from quality_pipeline.reports.fixes import what_to_fix
from quality_pipeline.reports.sources import list_sources, source_detail
from quality_pipeline.reports.topics import list_topics, topic_coverage, topic_detail
from quality_pipeline.web.api import insight_models as models
from quality_pipeline.web.api.models import Page, page_of
from quality_pipeline.web.api.ratings import require_json
from quality_pipeline.web.requests import (
    Actor,
    CurrentFilters,
    CurrentProject,
    Limit,
    Offset,
    SourceMark,
)

router = APIRouter(prefix="/api")


@router.get("/what-to-fix", tags=["reading"], response_model=Page[models.Fix])
def fixes(
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    limit: Limit = 5,
    offset: Offset = 0,
) -> Json:
    """What to fix, with the largest excess of bad turns first.

    The read is recorded in `body_access`.
    """
    rows = what_to_fix(project, filters, extent(project, filters).days, actor, offset + limit + 1)
    return page_of(rows[offset:], limit)


@router.get("/topics", tags=["reading"], response_model=models.Topics)
def topics(
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """Topics, the most harmful first, and their `coverage` of the turns."""
    days = extent(project, filters).days
    rows = list_topics(project, filters, days, actor)
    return page_of(rows[offset:], limit) | {"coverage": topic_coverage(project, filters, days)}


@router.get("/topics/{topic_id}", tags=["reading"], response_model=models.WholeTopic)
def topic(project: CurrentProject, filters: CurrentFilters, actor: Actor, topic_id: int) -> Json:
    """One topic, with its days, examples, unanswered questions and sources.

    A merged topic's id gives the one that took it in. The read is recorded in `body_access`.
    """
    row = topic_detail(project, topic_id, filters, extent(project, filters).days, actor)
    return row | {"merged": merged_into(project, row["topic_id"])}


@router.post("/topics/{topic_id}/rename", tags=["changing"], dependencies=[Depends(require_json)])
def rename(project: CurrentProject, topic_id: int, given: models.NewName) -> models.NamedTopic:
    """Names a topic. The name lasts through refits, and notices carry it."""
    return models.NamedTopic(**rename_topic(project, topic_id, given.name)._asdict())


@router.post("/topics/{topic_id}/merge", tags=["changing"], dependencies=[Depends(require_json)])
def merge(project: CurrentProject, topic_id: int, given: models.Merge) -> models.NamedTopic:
    """Merges a topic into another, and answers with the one that took it in."""
    return models.NamedTopic(**merge_topics(project, topic_id, given.into)._asdict())


@router.post("/topics/{topic_id}/unmerge", tags=["changing"])
def unmerge(project: CurrentProject, topic_id: int) -> models.NamedTopic:
    """Takes a merge back."""
    return models.NamedTopic(**unmerge_topic(project, topic_id)._asdict())


@router.get("/sources", tags=["reading"], response_model=Page[models.Source])
def sources(
    project: CurrentProject,
    filters: CurrentFilters,
    only: SourceMark = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """Each app's sources, worst first."""
    rows = list_sources(project, filters, extent(project, filters).days)
    return page_of([row for row in rows if not only or row[f"is_{only}"]][offset:], limit)


@router.get("/sources/{source:path}", tags=["reading"], response_model=models.WholeSource)
def source(
    project: CurrentProject,
    filters: CurrentFilters,
    actor: Actor,
    source: str,
    odd_name: Annotated[
        str | None, Query(alias="id", description="For a name that a path cannot hold.")
    ] = None,
) -> Json:
    """One source, with its days, examples and topics.

    With no `app`, it is shown for the app where it fares worst. The read is recorded in
    `body_access`.
    """
    return source_detail(project, odd_name or source, filters, extent(project, filters).days, actor)
