"""What an erasure does to each table of the state database."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
import polars as pl
import sqlalchemy as sa

from quality_pipeline.evals.rubrics import case_key
from quality_pipeline.extract.conversations.grouping import conversation_key
from quality_pipeline.ingest.admission import withheld, withheld_problem
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.privacy.erasure.examples import without_examples
from quality_pipeline.privacy.erasure.fixtures import case_keys
from quality_pipeline.privacy.erasure.search import ErasureScope
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.llm.batch_ledger import Entry
from quality_pipeline.warehouse import state_tables as tables
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.catalogue import CONVERSATIONS
from quality_pipeline.warehouse.project import Project

# They hold counts, times, hashes and operators' names.
IMPERSONAL = (
    *(tables.SOURCE_CURSORS, tables.INGESTS, tables.HEARTBEATS, tables.LEASES, tables.TOMBSTONES),
    *(tables.JUDGE_SPEND, tables.REJUDGE_REQUESTS, tables.EVAL_RUNS, tables.CASE_TURNS),
    *(tables.SILENCES, tables.SCORER_STARTS, tables.RUBRIC_SETS, tables.SCORE_NAMES),
    *(tables.SCORE_EXPORTS, tables.EXPORTED_DAYS),
    tables.AUDITS,
)
# Made of many turns, and so made again without the erased ones.
OF_TOPICS = (tables.TOPICS, tables.TOPIC_MODELS)


class _Rule(NamedTuple):
    reads: tuple[str, ...]  # besides the primary key
    changes: Callable[[Json], Json | None]  # a row's new values; None deletes it


def rules(project: Project, scope: ErasureScope) -> dict[sa.Table, _Rule]:
    # What was made from an edited turn can quote the erased one. A fixture's case has a turn's key.
    keys = {k for key in case_keys(project, scope) for k in (key, case_key(key))}
    changed = scope.edited | scope.conversations

    def by_key(column: str, gone: set[str] = keys) -> _Rule:
        return _Rule((column,), lambda row: None if row[column] in gone else {})

    def open_batch(row: Json) -> Json:
        """A reply is saved only for the turns that its entry lists."""
        old = msgspec.json.decode(row["calls"], type=dict[str, Entry])
        new = {
            name: entry._replace(turn_keys=[k for k in entry.turn_keys if k not in changed])
            for name, entry in old.items()
        }
        return {} if new == old else {"calls": msgspec.json.encode(new).decode()}

    def rating(row: Json) -> Json | None:
        rater = (tombstones.subject("user_id", app, row["rater"]) for app in (None, row["app"]))
        return None if scope.has_turn(row["app"], row["turn_id"]) or scope.look_up(rater) else {}

    def posted_score(row: Json) -> Json | None:
        if (name := row["conversation_id"]) is None:
            return None if scope.has_turn(row["app"], row["turn_id"]) else {}
        is_changed = conversation_key(row["app"], name) in scope.conversations
        return None if is_changed or scope.has_session(row["app"], name) else {}

    def score_change(row: Json) -> Json | None:
        name = row["turn_id"]
        return None if scope.has_turn(None, name) or scope.has_session(None, name) else {}

    def body_read(row: Json) -> Json:
        turns = msgspec.json.decode(row["turns"])
        kept = [(app, name) for app, name in turns if not scope.has_turn(app or "", name)]
        return {"turns": msgspec.json.encode(kept).decode()} if len(kept) < len(turns) else {}

    def firing(row: Json) -> Json:
        old = msgspec.convert(row["evidence"], Firing)
        new = without_examples(old, scope.has_turn)
        words = new.words(project.settings.rules.language)
        return {} if new == old else {"evidence": msgspec.to_builtins(new), **words}

    def notice(row: Json) -> Json:
        old = row["notice"]
        gone = [name for name in old["turn_ids"] if scope.has_turn(old["app"], name)]
        # The detail ends by listing the examples.
        start, listed, end = old["detail"].rpartition(", ".join(old["turn_ids"]) or "\0")
        kept = [name for name in old["turn_ids"] if name not in gone]
        detail = start + ", ".join("…" if n in gone else n for n in old["turn_ids"]) + end
        listing = {"turn_ids": kept, "detail": detail if listed else old["title"]}
        return {"notice": old | listing} if gone else {}

    def drift_check(row: Json) -> Json:
        return {
            "turn_keys": [key for key in row["turn_keys"] if key not in keys],
            "changed_turn_ids": [n for n in row["changed_turn_ids"] if not scope.has_turn(None, n)],
        }

    of_a_turn = tables.JUDGE_REPLIES, tables.REPLAYS
    return {
        tables.REJECTED_RECORDS: _Rule(("text", "reason"), lambda r: withheld(r, scope.look_up)),
        tables.SOURCE_FILES: _Rule(("problem",), lambda r: withheld_problem(r, scope.look_up)),
        **dict.fromkeys((*of_a_turn, tables.PROMOTIONS), by_key("turn_key")),
        **dict.fromkeys((tables.FIXTURE_DRAFTS, tables.REMOVED_FIXTURES), by_key("turn_key")),
        **dict.fromkeys((tables.EVAL_RESULTS, tables.EVAL_ANSWERS), by_key("case_id")),
        **dict.fromkeys((tables.CORRECTIONS, tables.DISMISSALS), by_key("turn_key", scope.hashes)),
        **dict.fromkeys(
            (tables.AUDIT_TURNS, tables.AUDIT_LABELS), by_key("turn_key", scope.hashes)
        ),
        tables.EXPORTED_SUBJECTS: by_key("subject_key", scope.hashes | _ended(project, scope)),
        tables.JUDGE_BATCHES: _Rule(("calls",), open_batch),
        tables.RATINGS: _Rule(("app", "turn_id", "rater"), rating),
        tables.POSTED_SCORES: _Rule(("app", "turn_id", "conversation_id"), posted_score),
        tables.SCORE_CHANGES: _Rule(("turn_id",), score_change),
        tables.BODY_READS: _Rule(("turns",), body_read),
        **dict.fromkeys((tables.TIMED_WARNINGS, tables.INCIDENTS), _Rule(("evidence",), firing)),
        tables.OUTBOX: _Rule(("notice",), notice),
        tables.DRIFT_CHECKS: _Rule(("turn_keys", "changed_turn_ids"), drift_check),
    }


def _ended(project: Project, scope: ErasureScope) -> set[str]:
    """The conversations of which no turn is left. The others' exported scores are still kept up."""
    if not scope.conversations:
        return set()
    keys = project.open(CONVERSATIONS).scan().select("conversation_key")
    left = keys.filter(pl.col("conversation_key").is_in([*scope.conversations])).collect()
    return scope.conversations.difference(left["conversation_key"])


def statements(project: Project, table: sa.Table, rule: _Rule) -> Iterator[sa.Executable]:
    """One for each row that must go or change."""
    read = {column.name: column for column in (*table.primary_key, *table.c[rule.reads])}
    for found in project.state.read(sa.select(*read.values())):
        row = found._asdict()
        changes = rule.changes(row)
        if changes is None or row | changes != row:
            statement = table.delete() if changes is None else table.update().values(changes)
            yield statement.filter_by(**{c.name: row[c.name] for c in table.primary_key})
