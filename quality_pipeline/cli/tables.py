"""Rows as tables for people."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from math import ceil
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from quality_pipeline.cli.console import data_console, printable
from quality_pipeline.records import Json
from quality_pipeline.spreadsheets import as_text

ABSENT = "-"
PREVIEW_CHARACTERS = 120
_NARROWEST_PROSE = 16
_BARS, _MOST_BARS = " ▁▂▃▄▅▆▇█", 30


class Field(NamedTuple):
    heading: str
    cell: Callable[[Json], str]
    is_prose: bool = False  # may wrap; ids and figures never do
    is_number: bool = False


def plain(heading: str, key: str | None = None) -> Field:
    return Field(heading, lambda row: shown(row[key or heading]))


def number(heading: str, key: str | None = None, spelling: str = ",") -> Field:
    def cell(row: Json) -> str:
        value = row[key or heading]
        return ABSENT if value is None else format(value, spelling)

    return Field(heading, cell, is_number=True)


def prose(heading: str, key: str | None = None, limit: int = PREVIEW_CHARACTERS) -> Field:
    return Field(heading, lambda row: preview(shown(row[key or heading]), limit), is_prose=True)


def estimate(heading: str, key: str, spelling: str = ".2f") -> Field:
    def cell(row: Json) -> str:
        if row[key] is None:
            return ABSENT
        low, high = (row.get(f"{key}_{end}", row.get(end)) for end in ("low", "high"))
        return f"{row[key]:{spelling}} ({low:{spelling}}-{high:{spelling}})"

    return Field(heading, cell)


def bars(by_day: Iterable[Json], key: str, days: Sequence[date]) -> str:
    """A count on each of the latest days, as a small chart."""
    counts = {row["day"]: row[key] for row in by_day}
    most = max(counts.values(), default=0) or 1
    heights = (counts.get(day, 0) / most for day in days[-_MOST_BARS:])
    return "".join(_BARS[ceil(height * (len(_BARS) - 1))] for height in heights)


def shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 0.01 else f"{value:.3g}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S %Z}".strip()
    return ABSENT if value is None else as_text(value)


def preview(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else f"{line[: limit - 1].rstrip()}…"


def print_heading(text: str) -> None:
    data_console().print(Text(f"\n{printable(text)}", style="bold"))


def print_text(text: str) -> None:
    data_console().print(Text(printable(text)))


def print_table(rows: Iterable[Json], fields: Sequence[Field], title: str | None = None) -> None:
    """Rows too wide for the terminal are printed one field a line, so that nothing is cut."""
    cells = [[printable(field.cell(row)) for field in fields] for row in rows]
    if title:
        if not cells:
            return
        print_heading(title)
    console = data_console()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    needed = 0
    for index, field in enumerate(fields):
        heading = printable(field.heading)
        width = max(map(cell_len, [*heading.split(), *(row[index] for row in cells)]), default=0)
        needed += 2 + (min(width, _NARROWEST_PROSE) if field.is_prose else width)
        table.add_column(
            Text(heading),
            justify="right" if field.is_number else "left",
            overflow="fold",
            width=None if field.is_prose else width,
        )
    if needed - 2 <= console.width or not cells:
        for row in cells:
            table.add_row(*map(Text, row))
        console.print(table)
        return
    for row in cells:
        print_pairs(zip((field.heading for field in fields), row, strict=True))
        console.print()


def print_pairs(pairs: Iterable[tuple[str, str]]) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in pairs:
        grid.add_row(Text(printable(name)), Text(printable(value)))
    data_console().print(grid)


def fields_for(columns: Sequence[str], rows: Sequence[Json]) -> list[Field]:
    """Fields for rows of any shape, with nothing shortened."""

    def field(name: str) -> Field:
        return Field(
            name,
            lambda row: shown(row[name]),
            is_prose=any(" " in as_text(row[name]) for row in rows),
            is_number=any(type(row[name]) in (int, float, Decimal) for row in rows),
        )

    return [field(name) for name in columns]
