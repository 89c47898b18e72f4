"""`quality sources`: each document's record."""

from typing import Annotated

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.options import (
    HERE,
    FirstDay,
    Format,
    FormatOption,
    LastDay,
    Limit,
    Model,
    OnlyApp,
    ProjectOption,
    PromptVersion,
    Surface,
    Tag,
    chosen_filters,
    rows_to_list,
)
from quality_pipeline.errors import NotFoundError


def sources(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="A document to show in full.")
    ] = None,
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    limit: Limit = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """List the documents retrieved in the latest 14 days with data, worst first, or show one."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.source_view import print_source, print_sources
    from quality_pipeline.reports.browsing import Filters, extent
    from quality_pipeline.reports.sources import COLUMNS, list_sources, source_in_each_app
    from quality_pipeline.warehouse.project import Project, current_user

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag)
    opened = Project(project)
    days = extent(opened, filters).days
    if source is not None:
        details = source_in_each_app(opened, source, filters, days, current_user())
        if not details:
            raise NotFoundError(
                f"no turn of this period retrieved {source!r}. `quality sources` lists them."
            )
        if form is Format.table:
            for detail in details:
                print_source(detail, days)
        else:
            write_rows(details, [*details[0]], form)
        return
    rows = list_sources(opened, filters, days)
    listed = rows[: rows_to_list(limit, form)]
    if form is not Format.table:
        write_rows(listed, COLUMNS, form)
    elif rows:
        print_sources(listed, days)
    if len(listed) < len(rows):
        say(f"These are {len(listed):,} of {counted(len(rows), 'source')}; --limit lists more.")
    elif not rows and filters != Filters():
        say("No sources match.")
    elif not rows:
        say("No sources yet. They come from the `source` of each context in the logs.")
