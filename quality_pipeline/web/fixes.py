"""The overview's list of what to fix, with the turns and the page that each line leads to."""

from datetime import date
from typing import NamedTuple

from quality_pipeline.insights.topics.records import stored_topics
from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.reports.advice import UNGRADED
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.fixes import what_to_fix
from quality_pipeline.reports.overview import is_worked_out
from quality_pipeline.warehouse.catalogue import (
    CAUSES,
    CONVERSATIONS,
    DAILY_AGGREGATES,
    EXTRACTED_TURNS,
    TURN_TOPICS,
)
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.links import filtered_link, source_url, topic_url
from quality_pipeline.web.memory import Recent

_READ = (EXTRACTED_TURNS, CONVERSATIONS, TURN_TOPICS, CAUSES, DAILY_AGGREGATES)
_LINES: Recent[list[Json]] = Recent(50, seconds=600)


class Fixes(NamedTuple):
    lines: list[Json]
    is_worked_out: bool  # without it, an empty list does not mean that all is well
    caveat: str | None = None


def fixes_of(project: Project, filters: Filters, days: list[date], actor: str) -> Fixes:
    if not days:
        return Fixes([], False)
    lines = [_linked(fix, filters, days) for fix in _lines(project, filters, days, actor)]
    caveat = None if project.settings.judge.enabled else UNGRADED
    return Fixes(lines, is_worked_out(project, days), caveat)


def _lines(project: Project, filters: Filters, days: list[date], actor: str) -> list[Json]:
    """They take a pass over every reply, so they are kept while what they are made of stands."""
    # After a restore, a table may come to the same version with other rows.
    versions = [(stored.version, hash((*stored.files(),))) for stored in map(project.open, _READ)]
    key = project.warehouse, filters, *days, *versions, *stored_topics(project).items()
    if (lines := _LINES.get(key)) is None:
        _LINES.put(key, lines := what_to_fix(project, filters, days, actor))
    else:
        shown = (row for line in lines for row in line["examples"] if row["question"])
        project.record_access(actor, "what to fix", {(row["app"], row["turn_id"]) for row in shown})
    return lines


def _linked(fix: Json, filters: Filters, days: list[date]) -> Json:
    """Adds its `url`, and the filters of its app (`within`), its turns (`all`) and the `bad`."""
    within = filters.on(days)._replace(app=fix["app"] or NO_VALUE)
    if fix["kind"] == "topic":
        scope = within._replace(topic=fix["topic_id"])
        url = filtered_link(topic_url(fix["topic_id"]), filters)
    elif fix["kind"] == "source":
        scope = within._replace(source=fix["source"], source_was="in_an_answer")
        url = source_url(fix["source"], within)
    else:
        scope = within._replace(placement="any")
        url = filtered_link("/turns", within, cause=fix["cause"])
    bad = scope._replace(cause=fix["cause"] if fix["kind"] == "cause" else "any", placement=None)
    return fix | {"url": url, "within": within, "all": scope, "bad": bad}
