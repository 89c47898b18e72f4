"""The turns that deserve a person's look."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import polars as pl

from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.triage.inbox_reasons import REASONS, turns_with_reasons
from quality_pipeline.triage.membership import days_of_conversations, described, standing
from quality_pipeline.triage.turns import Place
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import DISMISSALS


class Inbox(NamedTuple):
    items: list[Json]
    counts: dict[str, int]  # by reason, and of `all`


def read_inbox(
    project: Project,
    actor: str,
    *,
    why: str | None = None,
    app: str | None = None,
    dismissed: bool = False,
    size: int = 50,
    skip: int = 0,
) -> Inbox:
    """The items of `list_inbox`, with their words. The read is recorded in `body_access`."""
    items, counts = list_inbox(project, why=why, app=app, dismissed=dismissed, size=size, skip=skip)
    return Inbox(with_words(project, items, actor), counts)


def list_inbox(
    project: Project,
    *,
    why: str | None = None,
    app: str | None = None,
    dismissed: bool = False,
    size: int = 50,
    skip: int = 0,
) -> Inbox:
    """By each turn's most pressing reason, then newest first. No text is read."""
    with Queries(project) as queries:
        turns = turns_with_reasons(project, queries).filter(is_dismissed=dismissed)
    if app is not None:
        turns = turns.filter(pl.col("app").fill_null(NO_VALUE) == app)
    counts = turns.select(pl.col(REASONS).sum(), all=pl.len()).row(0, named=True)
    if why is not None:
        turns = turns.filter(why) if why in REASONS else turns.clear()
    urgency = pl.coalesce(pl.when(reason).then(place) for place, reason in enumerate(REASONS))
    order = urgency, pl.coalesce("rated_at", "time"), "turn_key"
    ordered = turns.lazy().sort(order, descending=[False, True, False])
    page = ordered.slice(min(skip, turns.height), size).collect()
    return Inbox(_items(page), {name: count for name, count in counts.items() if count})


def with_words(project: Project, items: Sequence[Json], actor: str) -> list[Json]:
    """Adds each turn's question and signals. One that has been erased since is left out."""
    if not items:
        return []
    keys = " ".join(item["turn_key"] for item in items)
    with Queries(project, {item["day"] for item in items}) as queries:
        read = {
            row["turn_key"]: row for row in queries.rows("dashboard/inbox_page", turn_keys=keys)
        }
    worded = [item | read[item["turn_key"]] for item in items if item["turn_key"] in read]
    for item in worded:
        stored, turn = item.pop("turn_signals"), item.pop("quoted")
        signals = (s for s in standing(stored, is_closed=True) if s.name in item["why"])
        item["signals"] = described(signals, turn)
    project.record_access(actor, "inbox", [(item["app"], item["turn_id"]) for item in worded])
    return worded


def inbox_item(project: Project, place: Place) -> Json | None:
    """The turn's reasons, and whether it `is_dismissed`. None if it has no reason."""
    with Queries(project, days_of_conversations(project, [place.day])) as queries:
        turns = turns_with_reasons(project, queries)
    return next(iter(_items(turns.filter(turn_key=place.turn_key))), None)


def _items(turns: pl.DataFrame) -> list[Json]:
    why = pl.concat_list(pl.when(reason).then(pl.lit(reason)) for reason in REASONS)
    return turns.select(pl.exclude(REASONS), why=why.list.drop_nulls()).to_dicts()


def dismiss(project: Project, place: Place, actor: str, *, undo: bool = False) -> None:
    """Takes a turn out of the inbox, until it is rated again or its log's rating changes."""
    if undo:
        with project.state.transaction() as connection:
            connection.execute(DISMISSALS.delete().filter_by(turn_key=place.turn_key))
        return
    turn = project.open(EXTRACTED_TURNS).scan([place.day]).filter(turn_key=place.turn_key)
    row = {
        "turn_key": place.turn_key,
        "actor": actor,
        "time": datetime.now(UTC),
        "logged_rating": turn.select("rating").collect()["rating"].first() or "",
    }
    with project.state.transaction() as connection:
        upsert(connection, DISMISSALS, [row])
