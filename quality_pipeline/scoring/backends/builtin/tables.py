"""Finds the Markdown, HTML and CSV tables in a context, and reads them as rows of cells."""

import csv
import html
import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from quality_pipeline.text.markup import TABLE_RULE

_MOST_COLUMNS = 60
_MOST_HEADER_WORDS = 6
_HTML_TABLE = re.compile(r"<table\b.*?(?:</table>|$)", re.IGNORECASE | re.DOTALL)
_HTML_ROW = re.compile(r"<tr\b.*?(?=<tr\b|</table>|</t(?:head|body)>|$)", re.IGNORECASE | re.DOTALL)
_HTML_CELL = re.compile(r"<t([dh])\b([^<>]*)>(.*?)(?=<t[dh]\b|$)", re.IGNORECASE | re.DOTALL)
_SPAN = re.compile(r"(col|row)span=\W?(\d{1,2})", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_HEADER_LINE = re.compile(
    r"\n[^\n,;:!?]{0,50}+[,;][^\n:!?]{1,600}+(?<!\.)\n\s{0,9}+[^\n,;]{0,200}+[,;]"
)
_NO_HEADER = re.compile(r": |\d,\d{3}\b")
_NAME = re.compile(r"[^\W\d]{2}")
_KEY = re.compile(
    r"year|month|date|day|week|time|age|size|version|order|(?:\w+[ _])?(?:id|no\.?|number)",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[.!?:]\s*$|[.!?] [A-Z]|[=(){}]\s*$")


class Row(NamedTuple):
    quote: str  # verbatim
    cells: list[str]


class Grid(NamedTuple):
    header: list[str]
    rows: list[Row]


def read_tables(text: str) -> list[Grid | str]:
    """The text's tables and the stretches of prose around them, in order."""
    if "<table" not in text and "<TABLE" not in text:
        lines = (
            f"\n{text}".replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else f"\n{text}"
        )
        may_have = "|" in text or "\t" in text or ("\n" in lines[1:] and _HEADER_LINE.search(lines))
        return [*_in_lines(text)] if may_have else [text]
    parts: list[Grid | str] = []
    done = 0
    for found in _HTML_TABLE.finditer(text):
        caption = _TAG.sub(" ", re.split("(?i)<tr", found[0], maxsplit=1)[0]).strip()
        parts += [*_in_lines(text[done : found.start()]), caption, _html_grid(found[0]) or found[0]]
        done = found.end()
    return [*parts, *_in_lines(text[done:])]


def with_names_first(grid: Grid) -> Grid:
    """Rows are known by their first cell, so a column of names goes before one of measures."""
    columns = [*zip_longest(*(row.cells for row in grid.rows), fillvalue="")][: len(grid.header)]
    worded = [
        at
        for at, cells in enumerate(columns)
        if len({*cells}) == len(cells) and all(map(_NAME.match, cells))
    ]
    if not worded or any(map(_NAME.match, columns[0])) or _KEY.fullmatch(grid.header[0]):
        return grid

    def moved(cells: list[str]) -> list[str]:
        return [*cells[worded[0] : worded[0] + 1], *cells[: worded[0]], *cells[worded[0] + 1 :]]

    return Grid(moved(grid.header), [Row(row.quote, moved(row.cells)) for row in grid.rows])


def _html_grid(table: str) -> Grid | None:
    rows: list[Row] = []
    header_rows = 0
    hanging: dict[int, tuple[str, int]] = {}  # by column: a cell from above, and its rows left
    for quote in _HTML_ROW.findall(table):
        cells: list[str] = []
        found = _HTML_CELL.findall(quote)[:_MOST_COLUMNS]
        for _, attributes, content in [*found, ("", 'colspan="0"', "")]:
            while (above := hanging.get(len(cells))) and above[1]:
                hanging[len(cells)] = above[0], above[1] - 1
                cells.append(above[0])
            spans = {way.lower(): int(size) for way, size in _SPAN.findall(attributes)}
            cell = " ".join(html.unescape(_TAG.sub(" ", content)).split())
            for _ in range(min(spans.get("col", 1), _MOST_COLUMNS - len(cells))):
                hanging[len(cells)] = cell, max(spans.get("row", 1) - 1, 0)
                cells.append(cell)
        header_rows += header_rows == len(rows) and all(tag in "hH" for tag, *_ in found)
        rows.append(Row(quote.strip(), cells))
    width = max((len(row.cells) for row in rows), default=0)
    while rows and len({*rows[0].cells}) < min(width, 2):  # a title, or an empty row
        rows, header_rows = rows[1:], max(header_rows - 1, 0)
    if not header_rows and width == 2:
        return Grid(["", ""], rows) if rows else None  # names and their values
    top, body = rows[: header_rows or 1], rows[header_rows or 1 :]
    columns = zip_longest(*(row.cells for row in top), [""] * width, fillvalue="")
    header = [" ".join(dict.fromkeys(names)).strip() for names in columns]
    return Grid(header, body) if body and width > 1 else None


def _in_lines(text: str) -> Iterator[Grid | str]:
    prose: list[str] = []
    # An empty line ends a Markdown table, but a spreadsheet's export may have some.
    kept = [line for line in text.splitlines() if "|" in text or line.strip(" \t,;-=")]
    for separator, alike in groupby(kept, _separator):
        lines = [*alike]
        # A sentence with a comma may stand just above or below a table.
        start = (
            next(
                (
                    at
                    for at in range(min(len(lines) - 1, 5))
                    if _grid(lines[at : at + 3], separator)
                ),
                None,
            )
            if separator
            else None
        )
        grid = None if start is None else _grid(lines[start:], separator)
        if grid is None or start is None:
            prose += lines
            continue
        yield from ("\n".join(prose + lines[:start]), grid)
        quoted = {row.quote for row in grid.rows}
        prose = [
            line
            for line in lines[start + 1 :]
            if line.strip() not in quoted and not TABLE_RULE.match(line)
        ]
    yield "\n".join(prose)


def _separator(line: str) -> str:
    if "|" in line:
        return "|"
    if "\t" in line:
        return "\t"
    return ";" if line.count(";") > (line[-1:] == ";") and "; " not in line else "," * ("," in line)


def _grid(lines: list[str], separator: str) -> Grid | None:
    """The table that starts at the first line, if that is a header."""
    if _PROSE.search(lines[0]) or TABLE_RULE.match(lines[0]):
        return None
    header = _cells(lines[0], separator)
    if separator != "|" and 2 * header.count("") > len(
        header
    ):  # a title, or a heading of several columns
        return None
    is_ruled = separator == "|" and bool(TABLE_RULE.match(lines[1]))
    if not is_ruled and _NO_HEADER.search(lines[0]):
        return None
    if not is_ruled and any(name.count(" ") >= _MOST_HEADER_WORDS for name in header):
        return None
    rows = [
        Row(line.strip(), _cells(line, separator))
        for line in lines[1:]
        if not TABLE_RULE.match(line)
    ]
    if not is_ruled:
        fitting = [row for row in rows if len(row.cells) == len(header)]
        is_sure = len(fitting) > 1 or (separator == "," and ", " not in lines[0])
        rows = fitting if is_sure and rows[:1] == fitting[:1] else []
    return Grid(header, rows) if rows and 1 < len(header) <= _MOST_COLUMNS else None


def _cells(line: str, separator: str) -> list[str]:
    if separator == "|":
        cells = line.strip().removeprefix("|").removesuffix("|").split("|")
    else:
        cells = next(
            csv.reader(
                [line[:100_000].replace("\r", "")], delimiter=separator, skipinitialspace=True
            ),
            [],
        )
    return [cell.strip(" *") for cell in cells]
