"""Options that several commands share."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from quality_pipeline.errors import UsageError

if TYPE_CHECKING:
    from quality_pipeline.reports.browsing import Filters

_TABLE_ROWS = 50


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def option(flags: str, description: str, **more: Any) -> Any:
    """`flags` are parted by spaces, as in "--output -o"."""
    return typer.Option(*flags.split(), help=description, **more)


def _given_anywhere(context: typer.Context, directory: Path) -> Path:
    """--project may also stand before the command, or between a group and its command."""
    group, between = context.parent, None
    # A group also takes it from the environment, which must not outrank the command's own.
    if group and (source := group.get_parameter_source("project")) and source.name == "COMMANDLINE":
        between = group.params["project"]
    return Path(context.find_root().params.get("project") or between or directory)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a day such as 2026-11-30") from None


def _day_option(flag: str, description: str) -> Any:
    return typer.Option(flag, parser=_day, metavar="DAY", help=description)


def unicode_text(text: str | None) -> str | None:
    if text and text.encode(errors="replace").decode() != text:
        raise typer.BadParameter("it is not valid UTF-8")
    return text


def filter_option(description: str) -> Any:
    """Text that goes into a query. An argument can be any bytes."""
    return typer.Option(callback=unicode_text, help=description)


OnlyApp = Annotated[str | None, filter_option("Only this app.")]
Surface = Annotated[str | None, filter_option("Only this surface.")]
Model = Annotated[str | None, filter_option("Only this model.")]
PromptVersion = Annotated[str | None, filter_option("Only this prompt version.")]
Tag = Annotated[str | None, filter_option("Only what has this tag.")]
Limit = Annotated[
    int | None,
    typer.Option(min=1, max=10**9, help=f"How many to list: {_TABLE_ROWS} in a table, else all."),
]
ProjectOption = Annotated[
    Path,
    typer.Option(
        "--project",
        metavar="DIR",
        envvar="QUALITY_PROJECT",
        callback=_given_anywhere,
        help="The project's folder.",
    ),
]
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the data.")
]
FirstDay = Annotated[date | None, _day_option("--from", "The first day, in UTC.")]
LastDay = Annotated[date | None, _day_option("--to", "The last day, in UTC.")]
Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Log files or folders.")]
Timing = Annotated[bool, typer.Option("--timing", help="Write planning times to standard error.")]

HERE = Path()


def check_span(first: date | None, last: date | None) -> None:
    if first and last and first > last:
        raise UsageError(f"--from ({first}) is after --to ({last}).")


def pass_options_on(context: typer.Context) -> bool:
    """Whether a group's command follows. The options given before its name hold for it too."""
    if context.invoked_subcommand:
        given = {name: str(value) for name, value in context.params.items() if value is not None}
        context.default_map = {context.invoked_subcommand: given}
    return bool(context.invoked_subcommand)


def rows_to_list(limit: int | None, form: Format) -> int | None:
    return limit or (_TABLE_ROWS if form is Format.table else None)


def chosen_filters(
    first: date | None,
    last: date | None,
    app: str | None,
    surface: str | None,
    model: str | None,
    prompt_version: str | None,
    tag: str | None,
    tool: str | None = None,
) -> "Filters":
    """An empty app stands for the turns that have none."""
    from quality_pipeline.records import NO_VALUE
    from quality_pipeline.reports.browsing import Filters

    check_span(first, last)
    app = NO_VALUE if app == "" else app
    return Filters(first, last, app, surface, model, prompt_version, tool=tool, tag=tag)
