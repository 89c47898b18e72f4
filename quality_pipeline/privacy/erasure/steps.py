"""An erasure, step by step. Each step can be repeated, and tombstones are finished last."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import polars as pl

from quality_pipeline.errors import AmbiguousIdError, QualityError, UsageError
from quality_pipeline.ingest import spool
from quality_pipeline.ingest.posted import POSTED_FOLDER
from quality_pipeline.insights.topics.forgetting import erase_from_topics
from quality_pipeline.privacy.erasure import later_turns, state_rows
from quality_pipeline.privacy.erasure.conversations import (
    first_turns_of,
    rework_conversations,
    with_joined_turns,
)
from quality_pipeline.privacy.erasure.examples import remove_examples
from quality_pipeline.privacy.erasure.fixtures import (
    GeneratedCase,
    case_keys,
    fixtures_of,
    generated_cases,
)
from quality_pipeline.privacy.erasure.recomputing import recompute
from quality_pipeline.privacy.erasure.search import ErasureScope, with_their_turns
from quality_pipeline.progress import Progress
from quality_pipeline.score_export.standing import copies_of
from quality_pipeline.scoring.backends.llm.concurrency import holding_shares
from quality_pipeline.triage.promotion import one_writer
from quality_pipeline.warehouse import catalogue, cleaning, tombstones
from quality_pipeline.warehouse.changing import erase_rows, keyed
from quality_pipeline.warehouse.files import FIGURES_FOLDER
from quality_pipeline.warehouse.moving import old_copies
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.scrubbing import scrub
from quality_pipeline.warehouse.shard_results import SHARD_FOLDER
from quality_pipeline.warehouse.state_tables import PROMOTIONS

WAIT_SECONDS = 600

# Inputs first: a stage that starts over then finds the turns gone.
TURN_TABLES = (
    catalogue.RAW_EVENTS,
    catalogue.EXTRACTED_TURNS,
    catalogue.JUDGED_SCORES,
    catalogue.CAUSES,
)


class Erasure(NamedTuple):
    counts: dict[str, int]  # rows of each table, and files
    sources: list[str]  # the logs that the records came from
    activated_fixtures: list[Path]
    langfuse_items: list[str]
    old_copies: list[Path]  # left by `quality move`
    exported_scores: list[str]  # the receivers that may have some, in words
    generated_cases: list[GeneratedCase]


def preview(project: Project, kind: tombstones.IdKind, name: str, app: str | None) -> Erasure:
    """Changes nothing."""
    scope = _with_turns(project, _asked_for(project, kind, name, app))
    scope = later_turns.with_their_text(project, scope)
    return _survey(project, later_turns.with_later_turns(project, scope))


def erase(
    project: Project, kind: tombstones.IdKind, name: str, app: str | None, progress: Progress
) -> Erasure:
    with one_cleaner(project):
        spool.store_posted(project, progress)  # so that it is searched and counted with the rest
        tombstones.bury(project.state, _asked_for(project, kind, name, app).hashes)
        return _finish(project, progress)


def finish_erasures(project: Project, progress: Progress) -> None:
    """Resumes those that were interrupted, unless another process is at it."""
    if tombstones.unfinished(project.state):
        with project.exclusive("cleaning", 0) as is_ours:
            if is_ours:
                found = _finish(project, progress)
                progress.notes.append("An unfinished erasure has been finished.")
                items = (f"Langfuse's dataset item {item}" for item in found.langfuse_items)
                files = *found.activated_fixtures, *found.generated_cases
                copies = *found.exported_scores, *found.old_copies
                if beyond := [*files, *items, *copies]:
                    progress.notes.append(f"Out of its reach: {', '.join(map(str, beyond))}")


@contextmanager
def one_cleaner(project: Project, lease: str = "cleaning") -> Iterator[None]:
    with project.exclusive(lease, WAIT_SECONDS) as is_ours:
        if not is_ours:
            raise QualityError(f"another process has been {lease} for too long. Run again.")
        yield


def _asked_for(
    project: Project, kind: tombstones.IdKind, name: str, app: str | None
) -> ErasureScope:
    name = name.encode(errors="backslashreplace").decode().strip()
    if not name:
        raise UsageError("the id is blank.")
    if kind == "turn_id" and app is None:
        turns = project.open(catalogue.EXTRACTED_TURNS).scan().filter(turn_id=name).select("app")
        raw = project.open(catalogue.RAW_EVENTS).scan().filter(event_id=name)
        found = pl.concat([turns, raw.filter(pl.col("kind") != "span").select("app")]).collect()
        apps = sorted({*found["app"].fill_null("")})
        if len(apps) > 1:
            raise AmbiguousIdError(name, apps)
        app = apps[0] if apps else None
    joined = first_turns_of(project, name, app) if kind == "session_id" else ()
    return ErasureScope([tombstones.subject(kind, app, name), tombstones.mention(name), *joined])


def _with_turns(project: Project, scope: ErasureScope) -> ErasureScope:
    return with_joined_turns(project, with_their_turns(project, scope))


def _finish(project: Project, progress: Progress) -> Erasure:
    spool.store_posted(project, progress)
    erase_rows(project, catalogue.RAW_EVENTS)  # after this, nothing of theirs comes in
    begun = ErasureScope(tombstones.unfinished(project.state))
    known = later_turns.with_their_text(project, _with_turns(project, begun))
    tombstones.bury(project.state, known.hashes - begun.hashes)  # before the turns' rows go
    erase_rows(project, catalogue.RAW_EVENTS)  # after this, no copy of their text comes in
    scope = later_turns.with_later_turns(project, known)
    tombstones.bury(project.state, scope.hashes - known.hashes)
    found = _survey(project, scope)
    later_turns.edit_records(project, scope, progress)
    for table in catalogue.TABLES:
        erase_rows(project, table, scope.hashes if table in TURN_TABLES else ())
    rework_conversations(project, scope)
    erase_from_topics(project, scope.hashes | scope.edited)
    later_turns.edit_scores(project, scope)
    recompute(project, progress)
    remove_examples(project, scope.has_turn)
    rules = state_rows.rules(project, scope)
    # The timer copies examples from the warnings into incidents and notices.
    with _after_calls(project, scope), one_cleaner(project, "watch"), one_writer(project):
        for path in fixtures_of(project, case_keys(project, scope)).inert:
            path.unlink(missing_ok=True)
        for state_table, rule in rules.items():
            statements = [*state_rows.statements(project, state_table, rule)]
            with project.state.transaction() as connection:
                for statement in statements:
                    connection.execute(statement)
    spool.empty_spool(project)
    spool.drop_waiting_lines(project, scope.look_up)
    cleaning.empty_folder(project, SHARD_FOLDER)
    cleaning.empty_folder(project, FIGURES_FOLDER)
    for table in catalogue.TABLES:
        cleaning.vacuum(project, table)
    scrub(project.state, [*rules, *state_rows.OF_TOPICS])
    tombstones.finish(project.state, scope.hashes)
    return found


@contextmanager
def _after_calls(project: Project, scope: ErasureScope) -> Iterator[None]:
    """Waits for the judge's calls in flight, whose replies about what stays must be deleted."""
    settings = project.settings
    levels = {scorer.level for scorer in settings.scorers.values() if scorer.type == "rubric"}
    reads_wholes = settings.conversations.outcomes or "conversation" in levels
    is_retold = scope.edited or (scope.conversations and reads_wholes)
    with ExitStack() as held:
        if is_retold and not held.enter_context(holding_shares(project, None, WAIT_SECONDS)):
            raise QualityError(
                "another process has been calling the judge for too long. Run again."
            )
        yield


def _survey(project: Project, scope: ErasureScope) -> Erasure:
    rows = {table: keyed(project.open(table), scope.hashes) for table in TURN_TABLES}
    counts = {table.name: found.select(pl.len()).collect().item() for table, found in rows.items()}
    for table, rule in state_rows.rules(project, scope).items():
        counts[table.name] = sum(1 for _ in state_rows.statements(project, table, rule))
    cases = case_keys(project, scope)
    fixtures, turn_keys = fixtures_of(project, cases), scope.hashes | scope.edited
    counts["copies in later turns"] = len(scope.edited)
    joined = keyed(project.open(catalogue.CONVERSATIONS), scope.hashes).select("conversation_key")
    counts["conversations"] = joined.drop_nulls().unique().collect().height
    counts["inert fixtures"] = len(fixtures.inert)
    ours = str(project.incoming / POSTED_FOLDER)
    records = keyed(project.open(catalogue.RAW_EVENTS), turn_keys)
    sources = records.select("source").unique().collect()["source"]
    sent = project.state.read(PROMOTIONS.select().where(PROMOTIONS.c.langfuse_item_id.is_not(None)))
    return Erasure(
        counts,
        sorted(source for source in sources if not Path(source).is_relative_to(ours)),
        fixtures.activated,
        [row.langfuse_item_id for row in sent if row.turn_key in cases],
        old_copies(project),
        copies_of(project, scope.hashes | scope.conversations),
        generated_cases(project, scope),
    )
