"""The pipeline's first stages over files, in memory, storing nothing."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from quality_pipeline.config import Settings
from quality_pipeline.extract.rows import turn_rows
from quality_pipeline.ingest.batches import Batch
from quality_pipeline.ingest.cursors import as_new
from quality_pipeline.ingest.discovery import find_files
from quality_pipeline.ingest.events import count_rows, new_rows
from quality_pipeline.ingest.log_files import read_batches
from quality_pipeline.ingest.shared_ids import with_own_ids
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.conversations import Conversations, needs_conversations
from quality_pipeline.scoring.plan import make_plan
from quality_pipeline.scoring.rows import count_outcomes, groundedness_rows, score_rows
from quality_pipeline.scoring.scorer import Scorer, in_rounds
from quality_pipeline.scoring.scorers.groundedness import Groundedness
from quality_pipeline.warehouse.catalogue import JUDGED_SCORES, RAW_EVENTS
from quality_pipeline.warehouse.delta import in_batches

_AFTER_ANY_COMMIT = 2**40


def preview_turns(
    paths: Sequence[Path], settings: Settings, progress: Progress
) -> Iterator[pl.DataFrame]:
    """`extracted_turns` rows in the files' order, a bounded number at a time."""
    batches = read_batches(as_new(find_files(paths)), settings, progress)
    events = new_events(batches, progress, RAW_EVENTS.empty().lazy())
    progress.start("Turns", events["turn_key"].n_unique())
    return (turn_rows(part, settings) for part in in_whole_turns(events))


def preview_scores(
    paths: Sequence[Path], backends: Backends, *, retry_errors: bool = False
) -> Iterator[pl.DataFrame]:
    """The groundedness of the files' turns, in their order, with a column for each metric."""
    project = backends.project
    batches = map(with_replies, preview_turns(paths, project.settings, backends.progress))
    scorers = [Groundedness(project)]
    scores = (score_turns(turns, scorers, backends, retry_errors=retry_errors) for turns in batches)
    return map(groundedness_rows, scores)


def score_turns(
    turns: pl.DataFrame,
    scorers: Sequence[Scorer],
    backends: Backends,
    *,
    retry_errors: bool = False,
) -> pl.DataFrame:
    """`judged_scores` rows in the turns' order; a pending turn has none.

    A conversation's score stands beside each of its turns.
    Only an LLM stores anything: its replies and its spend.
    """
    conversations = None
    if any(map(needs_conversations, scorers)):
        conversations = Conversations.among(turns, backends.project.settings)
    no_scores = JUDGED_SCORES.empty().lazy()
    plan = make_plan(scorers, turns.lazy(), no_scores, conversations=conversations)
    planned = plan.for_turns(turns).with_columns(
        retry_failed_before=datetime.now(UTC) if retry_errors else None
    )
    scores = pl.concat(
        score_rows(
            planned.filter(pl.col("scorer").is_in([s.name for s in part])), part, backends
        ).rows
        for part in in_rounds(scorers)
    )
    count_outcomes(scores, backends.progress)
    if conversations:
        members = conversations.members.select("turn_key", "conversation_key").collect()
        spread = scores.drop("turn_key").join(members, "conversation_key").select(scores.columns)
        scores = pl.concat([scores.filter(pl.col("conversation_key").is_null()), spread])
    return turns.select("turn_key").join(scores, on="turn_key", maintain_order="left")


def new_events(batches: Iterable[Batch], progress: Progress, stored: pl.LazyFrame) -> pl.DataFrame:
    """Held whole, though compressed, since the last line may revise the first."""
    events = RAW_EVENTS.empty()
    for number, batch in enumerate(batches, _AFTER_ANY_COMMIT):
        known = pl.concat([stored.select(events.columns), events.lazy()])
        placed = with_own_ids(batch.events, known)
        placed.report(progress)
        rows = new_rows(placed.events, known)
        events = events.vstack(rows.with_columns(batch=pl.lit(number, pl.Int64)))
        progress.counts.update(count_rows(placed.events, rows))
    return events


def with_replies(turns: pl.DataFrame) -> pl.DataFrame:
    """Without what follows a transcript's last reply, unless it is all that the transcript has."""
    is_rest = pl.col("is_of_transcript") & ~pl.col("is_synthesis")
    return turns.filter(~is_rest | pl.col("turn_id").str.ends_with(":1"))


def in_whole_turns(events: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Bounded parts, in order, with the records of one turn together."""
    for part in in_batches(events.group_by("turn_key", maintain_order=True).agg(pl.sum("size"))):
        yield events.filter(pl.col("turn_key").is_in(part["turn_key"].implode()))
