"""The commands that show conversations and tools."""

from typing import Annotated, Literal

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
    filter_option,
    rows_to_list,
)


def conversations(
    conversation_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A conversation to read as a chat.")
    ] = None,
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    tool: Annotated[str | None, filter_option("Only those that called this tool.")] = None,
    signal: Annotated[str | None, filter_option("Only those with this signal, or any.")] = None,
    outcome: Annotated[str | None, filter_option("Only those with this outcome.")] = None,
    state: Annotated[
        Literal["open", "closed"] | None, typer.Option(help="Only the open or the closed ones.")
    ] = None,
    min_turns: Annotated[
        int | None, typer.Option(min=0, max=10**9, help="Only those with at least this many turns.")
    ] = None,
    search: Annotated[str | None, filter_option("A phrase, or an id.")] = None,
    order: Annotated[
        str, typer.Option(help="worst, time, turns, cost, risk, or a metric of conversations.")
    ] = "worst",
    limit: Limit = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """List the conversations of the latest 14 days with data, worst first, or read one."""
    from quality_pipeline.cli import conversation_view as view
    from quality_pipeline.extract.conversations.stored import find_conversation
    from quality_pipeline.reports.browsing import Filters, extent, named_app, searched_days
    from quality_pipeline.reports.conversations import Choice, list_conversations
    from quality_pipeline.reports.dialogue import read_dialogue
    from quality_pipeline.warehouse.project import Project, current_user

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag, tool)
    opened = Project(project)
    if conversation_id is not None:
        members = find_conversation(opened, conversation_id, named_app(app))
        view.print_chat(read_dialogue(opened, members, current_user(), "conversation"), form)
        return
    choice = Choice((search or "").strip() or None, signal, outcome, state, min_turns, order=order)
    days = searched_days(extent(opened, filters), filters, choice.search)
    size = rows_to_list(limit, form)
    rows, total = list_conversations(opened, filters, days, choice, current_user(), size=size)
    view.print_conversations(rows, order, form)
    if not rows:
        is_filtered = filters != Filters() or choice != Choice(order=order)
        say("No conversations match." if is_filtered else "None yet: try `quality run PATH`.")
    elif total > len(rows):
        say(f"These are {len(rows):,} of {counted(total, 'conversation')}; --limit lists more.")


def tools(
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    tool: Annotated[str | None, filter_option("Only this tool, day by day.")] = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Show each tool's calls, errors and loops in the latest 14 days with data."""
    from quality_pipeline.cli.tool_view import print_tools
    from quality_pipeline.reports.browsing import Filters, extent
    from quality_pipeline.reports.tools import list_tools
    from quality_pipeline.warehouse.project import Project, current_user

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag, tool)
    opened = Project(project)
    days = extent(opened, filters).days
    rows = list_tools(opened, filters, days, current_user())
    print_tools(rows, days, form)
    if not rows:
        say("No tool calls match." if filters != Filters() else "The logs hold no tool calls.")
