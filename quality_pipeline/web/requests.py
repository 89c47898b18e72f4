"""What a route takes from its request."""

from datetime import UTC, date, datetime
from typing import Annotated, Literal

from fastapi import Depends, Form, Query, Request
from pydantic import BeforeValidator, Field

from quality_pipeline.errors import FieldError, QualityError, UsageError
from quality_pipeline.records import Cause
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.conversations import Choice, ScoreStatus, State
from quality_pipeline.reports.narrowing import Placement, SourceRole
from quality_pipeline.warehouse.project import Project, current_user

# A form sends the fields that were left empty too.
BLANK_IS_NONE = BeforeValidator(lambda value: value or None)

Label = Annotated[str | None, BLANK_IS_NONE]
# A browser sends each line break of a form's field as CRLF.
FormText = Annotated[str, BeforeValidator(lambda text: str(text).replace("\r\n", "\n")), Form()]
Share = Annotated[float, Field(ge=0, le=1)]
TopicId = Annotated[int, Field(ge=0, lt=2**31)]
SourceMark = Annotated[Literal["harmful", "noise"] | None, BLANK_IS_NONE]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=100_000_000)]


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _project(request: Request) -> Project:
    """Opened for each request, so that edited settings need no restart."""
    try:
        return Project(request.app.state.directory)
    except UsageError as error:  # not the caller's mistake: a sender must keep its data and retry
        raise QualityError(str(error)) from None


def _actor(request: Request) -> str:
    """Whom `body_access` names."""
    return getattr(request.state, "actor", None) or current_user()


def _filters(
    first: Annotated[date | None, BLANK_IS_NONE, Query(alias="from")] = None,
    last: Annotated[date | None, BLANK_IS_NONE, Query(alias="to")] = None,
    app: Label = None,
    surface: Label = None,
    model: Label = None,
    prompt_version: Label = None,
) -> Filters:
    if first and last and first > last:
        raise FieldError(f"the first day ({first}) is after the last ({last}).", "from", "to")
    return Filters(first, last, app, surface, model, prompt_version)


def _list_filters(
    filters: Annotated[Filters, Depends(_filters)],
    source: Label = None,
    tool: Label = None,
    tag: Label = None,
    since: Annotated[datetime | None, BLANK_IS_NONE] = None,
    until: Annotated[datetime | None, BLANK_IS_NONE] = None,
    metric: Label = None,
    at_least: Annotated[Share | None, BLANK_IS_NONE] = None,
    at_most: Annotated[Share | None, BLANK_IS_NONE] = None,
) -> Filters:
    if not metric and (at_least, at_most) != (None, None):
        raise FieldError("choose the metric that the bounds are for.", "at_least", "at_most")
    try:
        since, until = (
            t and t.replace(tzinfo=t.tzinfo or UTC).astimezone(UTC) for t in (since, until)
        )
    except OverflowError:
        raise FieldError("a time must be within the years 1 to 9999.", "since", "until") from None
    if since and until and since > until:
        raise FieldError("the time `since` is after the time `until`.", "since", "until")
    return filters._replace(
        source=source,
        tool=tool,
        tag=tag,
        since=since,
        until=until,
        metric=metric,
        at_least=at_least,
        at_most=at_most,
    )


def _turn_filters(
    filters: Annotated[Filters, Depends(_list_filters)],
    topic: Annotated[TopicId | None, BLANK_IS_NONE] = None,
    cause: Annotated[Literal[Cause, "any", "none"] | None, BLANK_IS_NONE] = None,
    placement: Annotated[Placement | None, BLANK_IS_NONE] = None,
    source_was: Annotated[SourceRole | None, BLANK_IS_NONE] = None,
    asked_as: Label = None,
) -> Filters:
    if source_was and not filters.source:
        raise FieldError("choose the source that `source_was` is about.", "source_was")
    return filters._replace(
        topic=topic, cause=cause, placement=placement, source_was=source_was, asked_as=asked_as
    )


def _choice(
    q: Label = None,
    signal: Label = None,
    outcome: Label = None,
    state: Annotated[State | None, BLANK_IS_NONE] = None,
    min_turns: Annotated[Annotated[int, Field(ge=0, lt=2**31)] | None, BLANK_IS_NONE] = None,
    status: Annotated[ScoreStatus | None, BLANK_IS_NONE] = None,
    order: Label = None,
) -> Choice:
    search = (q or "").strip() or None
    return Choice(search, signal, outcome, state, min_turns, status, order or "worst")


def _tool_filters(
    filters: Annotated[Filters, Depends(_filters)], tool: Label = None, tag: Label = None
) -> Filters:
    return filters._replace(tool=tool, tag=tag)


CurrentProject = Annotated[Project, Depends(_project)]
Actor = Annotated[str, Depends(_actor)]
CurrentFilters = Annotated[Filters, Depends(_filters)]
# With those that only a list can obey, since the daily figures do not hold them.
ListFilters = Annotated[Filters, Depends(_list_filters)]
TurnFilters = Annotated[Filters, Depends(_turn_filters)]
ToolFilters = Annotated[Filters, Depends(_tool_filters)]
ConversationChoice = Annotated[Choice, Depends(_choice)]
