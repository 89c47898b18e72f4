"""The commands that read the warehouse."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from quality_pipeline.cli.console import say
from quality_pipeline.cli.lean_start import start_lean
from quality_pipeline.cli.options import (
    HERE,
    FirstDay,
    Format,
    FormatOption,
    LastDay,
    OnlyApp,
    ProjectOption,
    check_span,
    chosen_filters,
)
from quality_pipeline.cli.report_document import (
    DOCUMENT_FORMATS,
    Asked,
    ReportFormat,
    send_document,
    write_document,
)
from quality_pipeline.errors import UsageError

TABLE_ROWS = 1_000


def status(form: FormatOption = Format.table, project: ProjectOption = HERE) -> None:
    """Show what was seen, what was judged, what waits, and the last successful run."""
    start_lean()
    from quality_pipeline.cli.formats import write_sections
    from quality_pipeline.cli.status_view import print_status
    from quality_pipeline.reports.status import build_status
    from quality_pipeline.warehouse.project import Project

    sections = build_status(Project(project))
    if form is Format.table:
        print_status(sections)
    else:
        write_sections(sections, form)


def report(
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    limit: Annotated[
        int, typer.Option(min=0, max=10_000, help="How many turns and questions to list.")
    ] = 10,
    form: Annotated[
        ReportFormat | None,
        typer.Option("--format", case_sensitive=False, help="How to print it.  [default: table]"),
    ] = None,
    project: ProjectOption = HERE,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the HTML or Markdown to this file.")
    ] = None,
    send: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NOTIFIER", help="Send it now, through this e-mail or Slack notifier."
        ),
    ] = None,
    quotes: Annotated[
        bool, typer.Option("--quotes", help="In a report to send, quote questions and claims.")
    ] = False,
    topic_names: Annotated[
        bool, typer.Option("--topic-names", help="In a report to send, name every topic.")
    ] = False,
) -> None:
    """Show what to fix, warnings, trends and the worst turns of the latest 14 days with data.

    With --format html or markdown, it is a report to send: the latest 7 days against the 7 before.
    """
    check_span(first, last)
    if not (output or send or form in DOCUMENT_FORMATS):
        if quotes or topic_names:
            raise UsageError(
                "--quotes and --topic-names go with --format html or markdown, or --send."
            )
        _print_report(first, last, app, limit, Format(form or Format.table), project)
        return
    filters = chosen_filters(first, last, app, None, None, None, None)
    asked = Asked(filters, limit if quotes else 0, topic_names)
    if not send:
        write_document(project, asked, form, output)
    elif form or output:
        raise UsageError("--send takes no --format or --output: the notifier decides the form.")
    else:
        send_document(project, asked, send)


def _print_report(
    first: date | None, last: date | None, app: str | None, limit: int, form: Format, project: Path
) -> None:
    from quality_pipeline.cli.fix_view import why_nothing
    from quality_pipeline.cli.formats import write_sections
    from quality_pipeline.cli.report_view import print_context_quality, print_report
    from quality_pipeline.pipeline import days_behind
    from quality_pipeline.reports.report import build_report
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    built = build_report(opened, first, last, app, limit)
    if form is not Format.table:
        write_sections(built.sections, form)
        if built.days and not built.sections["what_to_fix"]:
            say(f"What to fix: {why_nothing(built)}")
    elif built.days:
        print_report(built)
    else:
        print_context_quality(built)
    if days_behind(opened):
        say("Some days are behind their logs or settings; `quality run` updates them.")
    elif not built.days:
        empty = "No turns yet: try `quality run PATH`, or name another folder with --project."
        say("No turns match." if first or last or app else empty)


def explain(
    turn_id: Annotated[str, typer.Argument(metavar="TURN_ID", help="The turn's id.")],
    app: Annotated[str | None, typer.Option(help="Its app, if several have that id.")] = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Show one turn, claim by claim, with the evidence."""
    start_lean()
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.turn_view import cause_columns, explanation_row, print_explanation
    from quality_pipeline.insights.causes import cause_of
    from quality_pipeline.triage.corrections import corrected_claims
    from quality_pipeline.triage.membership import conversation_of
    from quality_pipeline.triage.turns import find_turn, read_turn
    from quality_pipeline.warehouse.project import Project, current_user

    opened = Project(project)
    place = find_turn(opened, turn_id, app)
    explanation = read_turn(opened, place, current_user(), "explain")
    cause = cause_of(opened, place.turn_key, place.day)
    member = conversation_of(opened, explanation.turn)
    if form is Format.table:
        print_explanation(explanation, corrected_claims(opened, explanation), member, cause)
    else:
        row = explanation_row(explanation, member) | cause_columns(cause)
        write_rows([row], [*row], form)


def sql(
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help="One SELECT, PIVOT or EXPLAIN, in DuckDB's SQL.")
    ],
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Run a read-only query over the views; "show tables" lists them.

    The query can write nothing, and can read no other file and no address.
    """
    start_lean("pyarrow.dataset")
    from itertools import islice

    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import fields_for, print_table, print_text
    from quality_pipeline.warehouse.project import Project
    from quality_pipeline.warehouse.query import Queries

    with Queries(Project(project)) as queries, queries.read_only(query) as (columns, rows):
        if form is not Format.table:
            write_rows(rows, columns, form)
            return
        listed = [*islice(rows, TABLE_ROWS)]
        if columns == ["explain_key", "explain_value"]:  # a drawing, which a cell would wrap
            for row in listed:
                print_text(row["explain_value"])
            return
        print_table(listed, fields_for(columns, listed))
        if next(rows, None) is not None:
            say(f"These are the first {TABLE_ROWS:,} rows; --format csv or jsonl prints all.")
