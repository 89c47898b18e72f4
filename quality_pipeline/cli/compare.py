"""`quality compare`: whether a change helped, on live traffic."""

from typing import Annotated

import typer

from quality_pipeline.cli.console import say
from quality_pipeline.cli.options import (
    HERE,
    FirstDay,
    Format,
    FormatOption,
    LastDay,
    Model,
    OnlyApp,
    ProjectOption,
    PromptVersion,
    Surface,
    Tag,
    chosen_filters,
    filter_option,
    unicode_text,
)


def compare(
    column: Annotated[
        str, typer.Argument(metavar="COLUMN", help="prompt_version, model, surface or day.")
    ],
    a: Annotated[
        str,
        typer.Argument(
            metavar="A", callback=unicode_text, help="A value, a day, or days as FIRST..LAST."
        ),
    ],
    b: Annotated[
        str | None,
        typer.Argument(
            metavar="[B]",
            callback=unicode_text,
            help="The other side. Without it, the days before day A are compared with the rest.",
        ),
    ] = None,
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    metric: Annotated[str | None, filter_option("List the topics by this metric.")] = None,
    topics: Annotated[
        bool, typer.Option("--topics", help="Print only the topics that moved, and more of them.")
    ] = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Say whether B is better than A for every metric, on live traffic of the same kind."""
    from quality_pipeline.cli.compare_view import print_metrics, print_topics
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.insights.comparisons.metrics import COLUMNS
    from quality_pipeline.insights.comparisons.topics import TOPIC_COLUMNS
    from quality_pipeline.pipeline import days_behind
    from quality_pipeline.reports import comparisons
    from quality_pipeline.reports.comparison_sides import choose_sides
    from quality_pipeline.warehouse.project import Project, current_user

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag)
    opened = Project(project)
    sides = choose_sides(opened, filters, column, a, b)
    size = 10 if topics else comparisons.TOPICS if form is Format.table else 0
    choice = comparisons.TopicChoice(size, metric, 2 if topics else 1, current_user())
    found = comparisons.compare(opened, sides, choice)
    if form is Format.table:
        if not topics:
            print_metrics(found)
        print_topics(found)
    else:
        rows, columns = (found.topics, TOPIC_COLUMNS) if topics else (found.metrics, COLUMNS)
        write_rows(rows, columns, form)
        for sentence in (found.summary, *found.warnings):
            say(sentence)
    if days_behind(opened):
        say("Some days are behind their logs or settings; `quality run` updates them.")
