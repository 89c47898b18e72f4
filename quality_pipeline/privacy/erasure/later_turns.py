"""Edits the stored turns that repeat an erased one, and what was worked out from them."""

from collections.abc import Collection
from datetime import timedelta
from functools import partial

import polars as pl

from quality_pipeline.extract.readings import is_unread
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.ingest.repeats import (
    PLACE,
    cut_bodies,
    edit_tombstones,
    text_tombstones,
    with_bodies,
)
from quality_pipeline.metric_names import is_offline_version
from quality_pipeline.privacy.erasure.conversations import conversation_tombstones
from quality_pipeline.privacy.erasure.search import ErasureScope
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.scoring.rows import WITHOUT_EXPLANATIONS
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, JUDGED_SCORES, RAW_EVENTS
from quality_pipeline.warehouse.changing import change, keyed
from quality_pipeline.warehouse.delta import StoredTable, among_turns
from quality_pipeline.warehouse.project import Project


def with_their_text(project: Project, scope: ErasureScope) -> ErasureScope:
    """Adds the tombstones of what the erased turns ask and answer."""
    raw, found = project.open(RAW_EVENTS), {*scope.hashes}
    records = keyed(raw, scope.hashes).filter(pl.col("size") > 0).select(PLACE).collect()
    for events in raw.fetch(records):
        found |= text_tombstones(project, events.sort("batch", "position"), scope.hashes)
    return ErasureScope(found)


def with_later_turns(project: Project, scope: ErasureScope) -> ErasureScope:
    """Adds a tombstone for each stored turn and conversation that must be edited."""
    raw = project.open(RAW_EVENTS)
    edits = edit_tombstones(project, raw, keyed(raw, scope.hashes), scope.look_up)
    edited = ErasureScope(scope.hashes | edits | _borrowers(project, scope))
    return ErasureScope(edited.hashes | conversation_tombstones(project, edited))


def _borrowers(project: Project, scope: ErasureScope) -> set[str]:
    """Tombstones for the turns that were judged with an erased turn's evidence or question."""
    turns = project.open(EXTRACTED_TURNS)
    erased = keyed(turns, scope.hashes).select("app", "session_id", "day", since="time").collect()
    erased = erased.drop_nulls("session_id").group_by("app", "session_id", "day").min()
    days = {day + timedelta(on) for day in erased["day"] for on in (0, 1)}
    sessions = turns.scan(days).join(erased.lazy(), ["app", "session_id"], nulls_equal=True)
    later = sessions.filter(pl.col("time") >= pl.col("since")).select("turn_key")
    scores = project.open(JUDGED_SCORES).scan(days).join(later, "turn_key", "semi")
    read = scores.filter(pl.col("evidence_kinds").is_not_null())
    read = read.select("turn_key", "judge_version", "evidence_kinds")
    # An offline judge only quotes. An LLM's explanation may retell whatever it was shown.
    return {
        tombstones.edit(key)
        for key, version, quoted in read.collect().iter_rows()
        if key not in scope.hashes
        and (not is_offline_version(version) or {"earlier_turn", "user"} & {*quoted})
    }


def edit_records(project: Project, scope: ErasureScope, progress: Progress) -> None:
    """Rewrites the later turns' records, and extracts them again."""
    raw = project.open(RAW_EVENTS)
    records = keyed(raw, scope.edited).filter(pl.col("size") > 0).select(PLACE).collect()
    for events in raw.fetch(records):
        change(project, RAW_EVENTS, partial(_rewrite, project, scope, {*events["turn_key"]}))
    EXTRACTION.advance(project, {*records["day"]}, progress)


def edit_scores(project: Project, scope: ErasureScope) -> None:
    """Takes out of the later turns' scores whatever may quote the erased one."""

    def commit(stored: StoredTable) -> None:
        rows = keyed(stored, scope.edited).collect().sort("batch")
        if rows.is_empty():
            return
        turns = keyed(project.open(EXTRACTED_TURNS), scope.edited)
        left = turns.select(
            "turn_key", "question", "contexts", "context_details", "instructions"
        ).collect()
        # One commit's rows have no order, so a skip that hides a score follows in a second.
        judged = rows.filter("from_judge").unique(["turn_key", "scorer"], keep="last")
        skipped = rows.unique(["turn_key", "scorer"], keep="last").filter(~pl.col("from_judge"))
        old = among_turns(rows["day"].unique(), scope.edited)
        stored.commit(_without_quotes(judged, left), replace=old)
        if skipped.height:
            stored.commit(_without_quotes(skipped, left))

    if scope.edited:
        change(project, JUDGED_SCORES, commit)


def _rewrite(
    project: Project, scope: ErasureScope, turn_keys: Collection[str], raw: StoredTable
) -> None:
    rows = keyed(raw, turn_keys).collect().sort("batch", "position")
    if not (bodies := cut_bodies(rows, project.settings, scope.look_up)):
        return
    # All of a turn's records move to this commit, so their positions must keep their order.
    order = pl.int_range(pl.len(), dtype=pl.Int64)
    is_news = is_unread(project.open(EXTRACTED_TURNS).marks)
    rows = with_bodies(rows, bodies).with_columns(
        position=pl.when(is_news).then(order).otherwise(order - rows.height)
    )
    old = among_turns(rows["day"].unique(), turn_keys)
    raw.commit(rows, replace=old, exclusive=True)


def _without_quotes(scores: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    rows = scores.join(turns, "turn_key", "left")
    claims = [*map(_bare_claims, rows.iter_rows(named=True))]
    return rows.with_columns(
        JUDGED_SCORES.frame({"claims": claims})["claims"],
        question_preview=pl.col("question").str.head(pl.col("question_preview").str.len_chars()),
        metrics=WITHOUT_EXPLANATIONS,
        reason=pl.col("reason").str.split(":").list.first(),
    )


def _bare_claims(row: Json) -> list[Json] | None:
    """An explanation can retell the history in any words. Evidence stays if its passage does."""
    if row["claims"] is None:
        return None
    passages = [
        *(row["contexts"] or ()),
        *(row["context_details"] or ()),
        {"": row["instructions"]},
    ]
    left = "".join(
        _squeezed(text) for p in passages for text in p.values() if isinstance(text, str)
    )
    return [
        claim
        | {"explanation": None}
        | {name: None for name in ("evidence", "source") if _squeezed(claim[name]) not in left}
        for claim in row["claims"]
    ]


def _squeezed(text: str | None) -> str:
    return "".join((text or "").casefold().split())
