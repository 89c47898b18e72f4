"""`extracted_turns` to `conversations`."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date

import polars as pl
from msgspec.structs import replace

from quality_pipeline.digests import digest
from quality_pipeline.extract.conversations.grouping import CONVERSATION
from quality_pipeline.extract.conversations.relinking import LINKS, call_columns, new_links
from quality_pipeline.extract.conversations.rows import FACTS, conversation_rows
from quality_pipeline.extract.signals import SIGNALS_REVISION
from quality_pipeline.warehouse.catalogue import CONVERSATIONS, EXTRACTED_TURNS
from quality_pipeline.warehouse.changing import change, replace_rows
from quality_pipeline.warehouse.delta import TURNS_AT_ONCE, DayMark, StoredTable
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.stages import Stage, Work

_REVISION = 1  # raise it when the same turns give other conversations
_PLACE = ("turn_key", "day")


def _join(work: Work) -> None:
    for days in reversed([*work.input.day_groups(work.targets, TURNS_AT_ONCE)]):
        marks = {day: replace(work.targets[day], not_before=None) for day in days}
        current = [
            day
            for day, mark in work.output.marks.items()
            if day in marks and mark.fingerprint == marks[day].fingerprint and not work.force
        ]
        turns = work.input.scan(days).select(*_PLACE, turn_batch="batch").collect()
        stored = work.output.scan(days).select(*_PLACE, "turn_batch").collect()
        new = turns.join(stored.filter(pl.col("day").is_in(current)), turns.columns, "anti")
        changed = pl.concat([new, stored.join(turns, "turn_key", "anti")])
        work.progress.start("Joining conversations", changed.height)
        rework = _Rework(work.project, work.input, work.output, changed)
        work.progress.counts["conversations"] += rework.commit(marks)
        work.progress.advance(changed.height)


def drop_removed_turns(project: Project, which: pl.Expr, *, have_expired: bool = False) -> None:
    """Takes these rows out of their conversations, once `extracted_turns` no longer has them."""

    def commit(stored: StoredTable) -> None:
        gone = stored.scan().filter(which).select(*_PLACE, "turn_batch").collect()
        if gone.height:
            _Rework(project, project.open(EXTRACTED_TURNS), stored, gone).commit(
                {}, is_cut=have_expired
            )

    change(project, CONVERSATIONS, commit)


class _Rework:
    """Works out again the conversations of the turns that are new, changed or removed."""

    def __init__(
        self, project: Project, turns: StoredTable, stored: StoredTable, changed: pl.DataFrame
    ) -> None:
        self._project, self._turns, self._stored, self._changed = project, turns, stored, changed

    def commit(self, marks: Mapping[date, DayMark], *, is_cut: bool = False) -> int:
        """Gives the number of conversations that were worked out."""
        stored = self._stored
        if self._changed.is_empty():
            stored.commit(CONVERSATIONS.empty(), marks)
            return 0
        links = new_links(self._changed, self._linked)
        before = self._stored_members(links)
        rows = conversation_rows(self._members(before, links), self._read, self._project.settings)
        rows = rows.with_columns(is_cut=pl.when(pl.col("content_hash").is_not_null()).then(is_cut))
        compared = [name for name in rows.columns if name != "batch"]
        same = before.join(rows, "turn_key", suffix="_now").filter(
            pl.col(name).eq_missing(pl.col(f"{name}_now"))
            for name in compared
            if name != "turn_key"
        )
        old, new = (part.join(same, "turn_key", "anti") for part in (before, rows))
        # Exclusive, since a run on other days may be adding to the same conversations.
        replace_rows(stored, old, new, marks, exclusive=True)
        return rows["content_hash"].count()

    def _linked(self, days: Collection[date], which: pl.Expr) -> pl.DataFrame:
        """A turn that is neither stored nor among the changed ones waits for its own day's run."""
        calls = call_columns(self._turns.scan(days)).filter(which).collect()
        stored = _rows_of(self._stored, calls).select(LINKS.names()).collect()
        known = pl.concat(part.select("turn_key") for part in (stored, self._changed))
        return calls.join(known, "turn_key", "semi").join(stored, "turn_key", "left")

    def _stored_members(self, links: pl.DataFrame) -> pl.DataFrame:
        """The stored rows of every conversation that gains, loses or has a changed turn."""
        stored, changed = self._stored, self._changed
        known = stored.scan({*links["day"]}).select(LINKS.names()).collect()
        moved = links.join(known, LINKS.names(), "anti", nulls_equal=True)
        keys = pl.concat([changed["turn_key"], moved["turn_key"], moved["parent_key"].drop_nulls()])
        sessions = (
            self._facts(changed)
            .select("app", conversation_id="session_id")
            .drop_nulls("conversation_id")
        )
        names = stored.scan().select(*_PLACE, *CONVERSATION)
        touched = names.filter(pl.col("turn_key").is_in(keys.implode())).collect()
        named = pl.concat([sessions.collect(), touched.select(CONVERSATION)]).unique()
        named = named.drop_nulls("conversation_id")
        if named.height:
            theirs = names.filter(
                pl.col("conversation_id").is_in(named["conversation_id"].implode())
            )
            theirs = theirs.join(named.lazy(), CONVERSATION, "semi", nulls_equal=True)
            touched = pl.concat([touched, theirs.collect()])
        return CONVERSATIONS.conform(_rows_of(stored, touched).collect())

    def _members(self, before: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
        """The `FACTS` of these rows' turns and of the changed ones, with their present links."""
        places = pl.concat(part.select(*_PLACE, "turn_batch") for part in (self._changed, before))
        linked = pl.concat(part.select(LINKS.names()) for part in (links, before))
        return (
            self._facts(places)
            .collect()
            .join(places.drop("day").unique("turn_key", keep="first"), "turn_key")
            .join(linked.unique("turn_key", keep="first"), "turn_key", "left")
            .join(before.select("turn_key", "turn_signals"), "turn_key", "left")
        )

    def _facts(self, places: pl.DataFrame) -> pl.LazyFrame:
        return _rows_of(self._turns, places).select(FACTS)

    def _read(self, turns: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        read = turns.select("app", "turn_id").iter_rows()
        self._project.record_access("conversations", "finding signals", read)
        return pl.concat(self._turns.fetch(turns, ["turn_key", *columns]))


def _rows_of(table: StoredTable, places: pl.DataFrame) -> pl.LazyFrame:
    keys = places["turn_key"].implode()
    return table.scan({*places["day"].unique()}).filter(pl.col("turn_key").is_in(keys))


def _fingerprint(project: Project) -> str:
    settings = project.settings
    quiet = settings.conversations.quiet_minutes
    return digest(_REVISION, SIGNALS_REVISION, quiet, settings.select)


JOINING = Stage(EXTRACTED_TURNS, CONVERSATIONS, _fingerprint, _join)
