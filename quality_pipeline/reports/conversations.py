"""Lists of conversations, worst first."""

from collections.abc import Iterable
from datetime import date
from typing import Literal, NamedTuple, get_args

from quality_pipeline.errors import FieldError
from quality_pipeline.metric_names import SIGNAL_METRICS
from quality_pipeline.records import NO_VALUE, ConversationOutcome, Json
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.metrics import metrics_at
from quality_pipeline.reports.search import phrase_pattern, snippet
from quality_pipeline.triage.membership import days_of_conversations
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

GRAVE_SIGNALS = ("unbacked_action", "tool_loop")  # the gravest first
WORST_MEANS = (
    "Worst first: an unresolved outcome, then an unbacked action, a tool loop, more signals, "
    "thumbs-down and risk. It is an order to read in, and no measure of satisfaction."
)
ORDERS = ("worst", "time", "turns", "cost", "risk")  # besides the metrics
ANY_SIGNAL = "any"

State = Literal["open", "closed"]
ScoreStatus = Literal["ok", "skipped", "error", "pending"]


class Choice(NamedTuple):
    """What a list of conversations obeys besides the usual filters."""

    search: str | None = None
    signal: str | None = None
    outcome: str | None = None
    state: State | None = None
    min_turns: int | None = None
    status: ScoreStatus | None = None  # of `shown_metric`
    order: str = "worst"

    def shown_metric(self, filters: Filters) -> str | None:
        return filters.metric or (None if self.order in ORDERS else self.order)


def list_conversations(
    project: Project,
    filters: Filters,
    days: list[date] | None,
    choice: Choice,
    actor: str | None,
    *,
    size: int | None = 50,
    skip: int = 0,
) -> tuple[list[Json], int]:
    """A page of the conversations that began on these days, and how many match.

    With no `actor`, it is for the caller to pass the rows that it shows to `record_listing`.
    """
    metrics, order = metrics_at(project, "conversation"), choice.order
    _require("order", order, [*ORDERS, *metrics])
    _require("metric", filters.metric, metrics, "at_least", "at_most")
    _require("signal", choice.signal, [*SIGNAL_METRICS, ANY_SIGNAL])
    _require("outcome", choice.outcome, [*get_args(ConversationOutcome), NO_VALUE])
    if choice.status and not choice.shown_metric(filters):
        raise FieldError("status needs a metric, as the filter or the order.", "status")
    with Queries(project, days and days_of_conversations(project, days)) as queries:
        rows = queries.rows(
            "dashboard/conversations",
            **filters.labels,
            days=days,
            source=filters.source,
            tool=filters.tool,
            tag=filters.tag,
            since=filters.since,
            until=filters.until,
            search=choice.search and phrase_pattern(choice.search),
            signal=choice.signal,
            outcome=choice.outcome,
            state=choice.state,
            min_turns=choice.min_turns,
            metric=choice.shown_metric(filters),
            status=choice.status or ("ok" if filters.metric else None),
            at_least=filters.at_least,
            at_most=filters.at_most,
            sort=order,
            sort_metric=None if order in ORDERS else order,
            highest_first=order in metrics and not metrics[order].higher_is_better,
            grave=[*GRAVE_SIGNALS],
            size=size,
            skip=skip,
        )
    for row in rows:
        row["match"] = _match(row, choice.search)
    if actor:
        record_listing(project, actor, rows)
    return rows, max((row.pop("matches") for row in rows), default=0)


def record_listing(project: Project, actor: str, rows: Iterable[Json]) -> None:
    """Notes in `body_access` the turns that these rows quote."""
    quoted = {
        (row["app"], turn_id): None
        for row in rows
        for turn_id in (row["opening_turn_id"], (row["match"] or {}).get("turn_id"))
        if turn_id is not None
    }
    project.record_access(actor, "conversation list", quoted)


def _match(row: Json, search: str | None) -> Json | None:
    """The first turn that holds the phrase, and the words around it."""
    texts, turn_key = row.pop("found_texts"), row.pop("found_turn_key")
    found = snippet(search, texts) if search and texts else None
    return found and found._asdict() | {"turn_id": texts["turn_id"], "turn_key": turn_key}


def _require(field: str, value: str | None, known: Iterable[str], *dependent: str) -> None:
    if value is not None and value not in known:
        raise FieldError(f"{field} must be one of {', '.join(known)}.", field, *dependent)
