"""Renaming, merging and unmerging topics."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Form, Response

from quality_pipeline.errors import UsageError
from quality_pipeline.insights.topics.records import (
    Topic,
    find_topic,
    merge_topics,
    merged_into,
    rename_topic,
    unmerge_topic,
)
from quality_pipeline.triage.versions import require_version, version_of
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.actions import Done, Undo
from quality_pipeline.web.links import filters_for, link, topic_url
from quality_pipeline.web.requests import CurrentProject, FormText, TopicId
from quality_pipeline.web.routing import page_router

FormTopic = Annotated[TopicId, Form()]

router = page_router()


def name_version(topic: Topic) -> str:
    """An automatic name may change with any run, and nobody's work is lost with it."""
    return version_of(_given_name(topic))


@router.post("/actions/rename-topic")
def rename(
    project: CurrentProject,
    topic_id: FormTopic,
    name: FormText = "",
    view: FormText = "",
    version: FormText = "",
) -> Response:
    before = _unmerged(project, topic_id)
    require_version(version, name_version(before), "the topic's name", before.name)
    topic = rename_topic(project, topic_id, name)
    again = {"topic_id": topic_id, "name": _given_name(before), "version": name_version(topic)}
    return Done(
        "Renamed." if topic.is_named_by_a_person else "The topic has its automatic name.",
        _page_of(topic_id, view),
        undo=Undo("/actions/rename-topic", again | {"view": view}),
    )


@router.post("/actions/merge-topic")
def merge(
    project: CurrentProject, topic_id: FormTopic, into: FormTopic, view: FormText = ""
) -> Response:
    _unmerged(project, topic_id)
    taken_along = " ".join(map(str, merged_into(project, topic_id)))
    kept = merge_topics(project, topic_id, into)
    return Done(
        f"Topic {topic_id} is merged into this one.",
        _page_of(kept.topic_id, view),
        undo=Undo(
            "/actions/unmerge-topic", {"topic_id": topic_id, "along": taken_along, "view": view}
        ),
    )


@router.post("/actions/unmerge-topic")
def unmerge(
    project: CurrentProject, topic_id: FormTopic, along: FormText = "", view: FormText = ""
) -> Response:
    """`along` lists the topics that it had taken in before its merge, and now gets back."""
    kept = find_topic(project, topic_id).topic_id
    unmerge_topic(project, topic_id)
    for other in merged_into(project, kept):
        if str(other) in along.split():
            unmerge_topic(project, other)
            merge_topics(project, other, topic_id)
    return Done(
        "This topic stands alone again.",
        _page_of(topic_id, view),
        undo=Undo("/actions/merge-topic", {"topic_id": topic_id, "into": kept, "view": view}),
    )


def _unmerged(project: Project, topic_id: int) -> Topic:
    """A form on an old page must not change the topic that has since taken this one in."""
    topic = find_topic(project, topic_id)
    if topic.topic_id != topic_id:
        raise UsageError(
            f"this topic is now merged into topic {topic.topic_id}, so nothing was changed. "
            "Reload the page."
        )
    return topic


def _given_name(topic: Topic) -> str:
    return topic.name if topic.is_named_by_a_person else ""


def _page_of(topic_id: int, view: str) -> str:
    """`view` is the query of the page that the form was on."""
    return link(topic_url(topic_id), filters_for("/topics", dict(parse_qsl(view))))
