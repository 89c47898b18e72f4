"""`quality context`: what went into the prompts."""

from pathlib import Path
from typing import Annotated

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.context_compare import compare
from quality_pipeline.cli.options import (
    HERE,
    FirstDay,
    Format,
    FormatOption,
    LastDay,
    ProjectOption,
    Timing,
    check_span,
)
from quality_pipeline.errors import UsageError

app = typer.Typer(name="context")


@app.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    first: FirstDay = None,
    last: LastDay = None,
    only_app: Annotated[str | None, typer.Option("--app", help="Only this app.")] = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Show the context quality of the latest 14 days with samples, then their summary."""
    if context.invoked_subcommand:
        return
    from quality_pipeline.cli.context_view import print_days, print_summary
    from quality_pipeline.cli.formats import write_sections
    from quality_pipeline.context.history import pooled, stored_days
    from quality_pipeline.ingest.news import recorder_has_news
    from quality_pipeline.reports.browsing import DEFAULT_DAYS
    from quality_pipeline.warehouse.project import Project

    check_span(first, last)
    opened = Project(project)
    days = stored_days(opened, first, last, only_app, DEFAULT_DAYS)
    if form is not Format.table:
        rows = [{name: value for name, value in day.items() if name != "counts"} for day in days]
        write_sections({"days": rows, "summary": pooled(days)}, form)
    elif days:
        print_days(days)
        print_summary(*pooled(days))
    if recorder_has_news(opened):
        say("The recorder holds newer samples; `quality run` takes them in.")
    elif not days and (first or last or only_app):
        say("No samples match.")
    elif not days:
        field = opened.settings.context.field
        say(f"No samples. Use the recorder, or log a manifest as `{field}` with each turn.")


@app.command()
def score(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Manifests, one JSON line each.")],
    timing: Timing = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Print the context-quality-v1 summary of a file of manifests. Stores nothing."""
    from quality_pipeline.cli.context_view import print_summary
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.config import load_settings
    from quality_pipeline.context.files import score_file
    from quality_pipeline.spreadsheets import as_text

    tally, problems = score_file(file, load_settings(project))
    for line, problem in problems:
        say(f"{file}:{line}: {problem}")
    summary = tally.summary()
    if form is Format.table:
        print_summary(summary)
    else:
        write_rows([summary], [*summary], form)
    if timing:
        say(as_text(tally.timing()))
    if left_out := summary["invalid_samples"]:
        say(f"Left out {counted(left_out, 'sample')}.")
    if not summary["samples"]:
        raise UsageError(
            f"{file} holds no usable manifest. One needs a positive budget_tokens, and items "
            "that each have kind, tokens and selected."
        )


app.command()(compare)
