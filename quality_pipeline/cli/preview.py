"""The commands that read log files and store nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.options import HERE, Format, FormatOption, Paths, ProjectOption

if TYPE_CHECKING:
    import polars as pl

    from quality_pipeline.cli.tables import Field
    from quality_pipeline.warehouse.catalogue import Table

_LISTED_ERRORS = 3
_CONTEXTS_HELP = """Without contexts, most turns cannot be graded. In quality.toml:
  if a column or field holds them:  [columns] contexts = "its name"
  if they are pasted in the prompt: [markers] context_start = "..." and context_end = "..."
For traces, turn on the capture of message content and retrieved documents. If the answer
shown is another call's, such as a guard's, set [markers] synthesis to a phrase in the prompt of
the call that answers."""


def inspect(paths: Paths, form: FormatOption = Format.table, project: ProjectOption = HERE) -> None:
    """Print the turns in the files, as extracted_turns rows. Stores nothing."""
    from quality_pipeline.cli.progress import exit_if_unfinished, shown_progress
    from quality_pipeline.cli.tables import Field, plain, prose, shown
    from quality_pipeline.config import load_settings
    from quality_pipeline.scoring.preview import preview_turns
    from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS

    fields = [
        plain("turn_id"),
        prose("question"),
        prose("answer"),
        Field("contexts", lambda row: shown(row["contexts"] and len(row["contexts"])), False, True),
        plain("parse_ok"),
    ]
    found, parse_errors = Counter[str](), Counter[str]()

    def tallied(batches: Iterable["pl.DataFrame"]) -> Iterator["pl.DataFrame"]:
        for turns in batches:
            found.update(
                turns=turns.height,
                questions=turns["question"].count(),
                answers=int(turns["has_answer"].sum()),
                contexts=int(turns["had_context"].sum()),
            )
            parse_errors.update(turns["parse_error"].drop_nulls())
            progress.advance(turns.height)
            yield turns

    with shown_progress(prints_data=True) as progress:
        batches = preview_turns(paths, load_settings(project), progress)
        _print_batches(tallied(batches), EXTRACTED_TURNS, fields, form, promoted_to=None)
    for (name, container), records in progress.input.formats.most_common():
        say(f"Format: {name}, in {container} ({counted(records, 'record')}).")
    if progress.input.formats and not found["turns"]:
        say("No span is about a model call or a retrieval, so there are no turns.")
    if found["turns"]:
        say(
            f"{counted(found['turns'], 'turn')}: {found['questions']:,} with a question, "
            f"{found['answers']:,} with an answer, {found['contexts']:,} with contexts."
        )
    for reason, number in parse_errors.most_common(_LISTED_ERRORS):
        say(f"{counted(number, 'turn')} could not be read: {reason}")
    if found["answers"] and not found["contexts"]:
        say(_CONTEXTS_HELP)
    exit_if_unfinished(progress)


def score(
    paths: Paths,
    retry_errors: Annotated[
        bool,
        typer.Option("--retry-errors", help="Pay again for turns on which the LLM judge failed."),
    ] = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Judge the turns in the files and print their judged_scores rows. Needs no warehouse."""
    from quality_pipeline.cli.progress import exit_if_unfinished, shown_progress
    from quality_pipeline.cli.tables import number, plain, prose
    from quality_pipeline.metric_names import GROUNDEDNESS_METRICS, ON_TOPIC, ON_TOPIC_CAVEAT
    from quality_pipeline.scoring.backends.providers import Backends
    from quality_pipeline.scoring.preview import preview_scores
    from quality_pipeline.warehouse.catalogue import JUDGED_SCORES
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    is_offline = opened.settings.judge.is_offline
    headings = (
        "faithfulness",
        "precision",
        ON_TOPIC if is_offline else "relevancy",
        "risk",
        "claim risk",
    )
    fields = [
        plain("turn_id"),
        plain("status", "judge_status"),
        *(number(*pair, ".2f") for pair in zip(headings, GROUNDEDNESS_METRICS, strict=True)),
        prose("reason"),
    ]
    with shown_progress(prints_data=True) as progress:
        batches = preview_scores(paths, Backends(opened, progress), retry_errors=retry_errors)
        _print_batches(batches, JUDGED_SCORES, fields, form)
    counts = progress.counts
    say(f"{counts['ok']:,} graded, {counts['skipped']:,} skipped, {counts['error']:,} errors.")
    if is_offline and counts["ok"] and form is Format.table:
        say(ON_TOPIC_CAVEAT)
    exit_if_unfinished(progress)


def _print_batches(
    batches: Iterable["pl.DataFrame"],
    table: "Table",
    fields: Sequence["Field"],
    form: Format,
    **view_only: object,
) -> None:
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import print_table

    if form is Format.table:
        for batch in batches:
            print_table(table.public_rows(batch), fields)
    else:
        rows = (row | view_only for batch in batches for row in table.public_rows(batch))
        write_rows(rows, [*(column.name for column in table.public_columns), *view_only], form)
