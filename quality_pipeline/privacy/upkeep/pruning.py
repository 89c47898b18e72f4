"""Deletes the state database's rows that have expired, or that nothing reads any more."""

import os
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import partial

import polars as pl
import sqlalchemy as sa

from quality_pipeline.monitor.notifiers.outbox import IS_PENDING
from quality_pipeline.records import Level
from quality_pipeline.warehouse import state_tables as tables
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.scrubbing import scrub

HISTORY = timedelta(days=90)

_TURNS_A_STATEMENT = 5_000
_POSTED, _LINKS = tables.POSTED_SCORES, tables.CASE_TURNS
_DRAWN, _LABELS = tables.AUDIT_TURNS, tables.AUDIT_LABELS
_HOLDING_TEXT = (
    *(tables.JUDGE_REPLIES, tables.REPLAYS, tables.RATINGS, tables.REJECTED_RECORDS),
    *(tables.FIXTURE_DRAFTS, tables.REMOVED_FIXTURES, tables.POSTED_SCORES),
)


def drop_text_of(project: Project, turns: pl.DataFrame) -> None:
    for keys, is_of_turns in _in_parts(turns):
        cases = sa.select(_LINKS.c.case_key).where(_LINKS.c.turn_key.in_(keys))
        _execute(
            project,
            tables.JUDGE_REPLIES.delete().where(tables.JUDGE_REPLIES.c.turn_key.in_(keys)),
            *(
                table.delete().where(table.c.turn_key.in_(keys) | table.c.turn_key.in_(cases))
                for table in (tables.REPLAYS, tables.FIXTURE_DRAFTS)
            ),
            tables.RATINGS.update().where(is_of_turns(tables.RATINGS)).values(reason=None),
            _POSTED.update().where(is_of_turns(_POSTED)).values(explanation=None),
            _DRAWN.update().where(_DRAWN.c.turn_key.in_(keys)).values(has_text=False),
        )


def drop_scores_of(project: Project, turns: pl.DataFrame) -> None:
    for keys, is_of_turns in _in_parts(turns):
        _execute(
            project,
            tables.CORRECTIONS.delete().where(tables.CORRECTIONS.c.turn_key.in_(keys)),
            tables.DISMISSALS.delete().where(tables.DISMISSALS.c.turn_key.in_(keys)),
            *(table.delete().where(is_of_turns(table)) for table in (tables.RATINGS, _POSTED)),
            # An audit's figure stays, as the daily ones do, but no longer names its turns.
            _DRAWN.update().where(_DRAWN.c.turn_key.in_(keys)).values(turn_key=None, turn_id=None),
            _LABELS.update().where(_LABELS.c.turn_key.in_(keys)).values(turn_key=None),
        )


def drop_conversation_text(project: Project, conversations: pl.DataFrame) -> None:
    for keys, is_of_them in _in_parts(conversations, "conversation"):
        _execute(
            project,
            tables.JUDGE_REPLIES.delete().where(tables.JUDGE_REPLIES.c.turn_key.in_(keys)),
            _POSTED.update().where(is_of_them(_POSTED)).values(explanation=None),
        )


def drop_conversation_scores(project: Project, conversations: pl.DataFrame) -> None:
    for _, is_of_them in _in_parts(conversations, "conversation"):
        _execute(project, _POSTED.delete().where(is_of_them(_POSTED)))


def drop_exported(project: Project, days: Sequence[date]) -> None:
    """Forgets what was sent of these days, but not that something was."""
    sent, exports, last = tables.EXPORTED_SUBJECTS, tables.SCORE_EXPORTS, max(days)
    has_sent = sa.exists().where(sent.c.export_id == exports.c.id, sent.c.day.in_(days))
    is_later = exports.c.expired_through.is_(None) | (exports.c.expired_through < last)
    _execute(
        project,
        exports.update().where(has_sent, is_later).values(expired_through=last),
        *(table.delete().where(table.c.day.in_(days)) for table in (sent, tables.EXPORTED_DAYS)),
    )


def prune(project: Project, now: datetime) -> int:
    """Deletes old bookkeeping and expired rows, and gives their number."""
    return prune_history(project, now) + _prune_expired(project, now)


def prune_history(project: Project, now: datetime) -> int:
    """Deletes the bookkeeping that nothing reads any more, whatever `[retention]` says."""
    old = now - HISTORY
    unresolved = sa.select(tables.INCIDENTS.c.token).where(tables.INCIDENTS.c.status != "resolved")
    outbox, drift = tables.OUTBOX.c, tables.DRIFT_CHECKS.c
    last_check = sa.select(sa.func.max(drift.time)).correlate(None).scalar_subquery()
    pruned = _execute(
        project,
        tables.SILENCES.delete().where(tables.SILENCES.c.until < now),
        tables.LEASES.delete().where(tables.LEASES.c.expires_at < old),
        tables.REMOVED_FIXTURES.delete().where(tables.REMOVED_FIXTURES.c.time < old),
        tables.DRIFT_CHECKS.delete().where(drift.time < old, drift.time < last_check),
        tables.OUTBOX.delete().where(
            ~IS_PENDING, outbox.queued_at < old, outbox.incident_key.not_in(unresolved)
        ),
    )
    return pruned + _fold_ingests(project, old) + _forget_removed_files(project, old)


def _prune_expired(project: Project, now: datetime) -> int:
    """Goes by each row's own time, which also reaches those whose turn was never stored."""
    ages = project.settings.retention
    statements: list[sa.Executable] = []
    if text_days := ages.text_days or ages.scores_days:
        limit, rated, rejected = (
            now - timedelta(text_days + 1),
            tables.RATINGS.c,
            tables.REJECTED_RECORDS.c,
        )
        statements += [
            tables.JUDGE_REPLIES.delete().where(tables.JUDGE_REPLIES.c.time < limit),
            tables.REJECTED_RECORDS.delete().where(rejected.time < limit),
            tables.RATINGS.update()
            .where(rated.time < limit, rated.reason != "")
            .values(reason=None),
            _POSTED.update()
            .where(_POSTED.c.time < limit, _POSTED.c.explanation != "")
            .values(explanation=None),
        ]
    if ages.scores_days:
        limit = now - timedelta(ages.scores_days + 1)
        statements += [
            t.delete().where(t.c.time < limit) for t in (tables.RATINGS, _POSTED, tables.BODY_READS)
        ]
    pruned = _execute(project, *statements)
    if text_days:
        scrub(project.state, _HOLDING_TEXT)
    return pruned


def _fold_ingests(project: Project, before: datetime) -> int:
    """Into one row, since `quality status` shows their sums."""
    ingests = tables.INGESTS
    with project.state.transaction() as connection:
        rows = connection.execute(
            ingests.delete().where(ingests.c.time < before).returning(ingests)
        ).all()
        if rows:
            names = "added", "revisions", "duplicates", "rejected"
            sums = {name: sum(getattr(row, name) for row in rows) for name in names}
            connection.execute(ingests.insert().values(max(rows)._asdict() | sums))
    return max(len(rows) - 1, 0)


def _forget_removed_files(project: Project, before: datetime) -> int:
    """Deletes the cursors of files that are gone from `incoming/`, such as rotated logs."""
    files = tables.SOURCE_FILES
    is_dropped = files.c.path.startswith(f"{project.incoming}{os.sep}", autoescape=True)
    old = project.state.read(sa.select(files.c.path).where(is_dropped, files.c.read_at < before))
    gone = (path for (path,) in old if not os.path.lexists(path))
    return _execute(project, *(files.delete().filter_by(path=path) for path in gone))


def _in_parts(
    turns: pl.DataFrame, level: Level = "turn"
) -> Iterator[tuple[list[str], Callable[[sa.Table], sa.ColumnElement[bool]]]]:
    """The keys of some of the turns, and the test for their rows in a table that has ids."""
    for (app,), of_app in turns.group_by("app"):
        for part in of_app.iter_slices(_TURNS_A_STATEMENT):
            yield part[f"{level}_key"].to_list(), partial(_is_among, app, part[f"{level}_id"])


def _is_among(app: str | None, ids: pl.Series, table: sa.Table) -> sa.ColumnElement[bool]:
    is_of_app = table.c.app.is_(None) | (table.c.app == (app or ""))
    return is_of_app & table.c[ids.name].in_(ids.to_list())


def _execute(project: Project, *statements: sa.Executable) -> int:
    with project.state.transaction() as connection:
        return sum(connection.execute(statement).rowcount for statement in statements)
