"""An answer's lines as plain text. Patterns are anchored or bounded, since answers may be huge."""

import re
from collections.abc import Iterator

import msgspec

from quality_pipeline.text.citation_marks import (
    FOOTNOTE,
    SOURCES_HEADING,
    without_citations,
)

_LIST_MARKER = re.compile(
    r"(?:[-*+>–—]\s+|[•◦▪●·・]\s*|\(?(?:\d{1,3}|[a-z])[.)]\s+|\d{1,2}[、）]|\[[ xX]\]\s+|"
    r"Step \d{1,2}[:.]\s+){1,4}"
)
_LISTED = re.compile(r"[-*+•\[]|\d{1,3}[.)] |https?://")
_INLINE_NUMBER = re.compile(r"(?<=[.:;!]) \d{1,2}\. ")
_HEADING = re.compile(r"#{1,6}\s|\*\*[^*.!。\d]{1,80}\*\*$")
TABLE_RULE = re.compile(r"[\s:]*+\|?[\s:]*+-[-\s:|]*+$")
_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()\s]{1,500}\)")
_EMPHASIS = re.compile(r"(?<![\w*])([*_])(?=\S)([^*_]{1,200})\1(?![\w*])")
_HTML_TAG = re.compile(
    r"</?(?:b|i|p|br|em|strong|ul|ol|li|div|span|code|sup|answer|response|final_answer) ?/?>"
)


class Line(msgspec.Struct, frozen=True, gc=False):
    """A line of an answer as plain text."""

    number: int  # its index in `splitlines`
    text: str
    written: str  # the text, blank where a table's column names were put in
    is_item: bool = False  # of a list or table


def prose_lines(answer: str) -> Iterator[Line]:
    """Lines as plain text, without code, headings, sources or list markers. A row is one line."""
    lines = [*map(str.strip, answer.splitlines())]
    followers = filter(None, lines)
    next(followers, None)
    in_code = in_sources = False
    columns: list[str] = []
    for number, line in enumerate(lines):
        if not line:
            continue
        following = next(followers, "")
        first = line[0]  # which spares most lines the patterns
        if first in "`~" and line.startswith(("```", "~~~")) and line.count("```") < 2:
            in_code = not in_code
        elif in_code or (first == "[" and FOOTNOTE.match(line)):
            continue
        elif heading := SOURCES_HEADING.match(line):
            in_sources = not line[heading.end() :].strip("*_ ")
        elif (in_sources := in_sources and bool(_LISTED.match(line))) or (
            following and first in "#*" and _HEADING.match(line)
        ):
            continue
        elif "|" not in line:
            columns = []
            for item in _inline_items(_plain(line)):
                yield Line(number, item, item, line[1:2] == ")" or not first.isalpha())
        elif TABLE_RULE.match(following):
            columns = _cells(line)
        elif TABLE_RULE.match(line):
            continue
        elif columns:
            blanks, cells = [" " * len(name) for name in columns], _cells(line)
            yield Line(number, _table_row(columns, cells), _table_row(blanks, cells), True)
        else:
            yield Line(number, text := _plain(line.strip("|")), text)


def _inline_items(line: str) -> list[str]:
    """Separates a list that was written on one line: "Do this: 1. Wash it. 2. Dry it."."""
    return _INLINE_NUMBER.split(line) if " 2. " in line else [line]


def _cells(row: str) -> list[str]:
    return [_plain(cell.strip()) for cell in row.strip("|").split("|")]


def _table_row(columns: list[str], cells: list[str]) -> str:
    names = columns[: len(cells)] + [""] * (len(cells) - len(columns))
    pairs = zip(names, cells, strict=True)
    return "; ".join(f"{name[:80]}: {cell}" if name else cell for name, cell in pairs if cell)


def _plain(line: str) -> str:
    line = without_citations(line)
    if "](" in line:
        line = _LINK.sub(r"\1", line)
    if "<" in line:
        line = _HTML_TAG.sub(" ", line)
    line = line.replace("**", "").replace("`", "").strip()
    if line.startswith(("# ", "##")):
        line = line.lstrip("# ")
    if marker := _LIST_MARKER.match(line):
        line = line[marker.end() :]
    if "*" in line or "_" in line:
        line = _EMPHASIS.sub(r"\2", line)
    return line


def mask_markup(line: str, mask: str) -> str:
    """The line at its own length, with `mask` over the markup that holds letters or digits."""

    def but_for_label(link: re.Match[str]) -> str:
        return link.string[link.start() : link.end(1)].ljust(len(link[0]), mask)

    line = _LINK.sub(but_for_label, without_citations(line, mask))
    if marker := _LIST_MARKER.match(line, len(line) - len(line.lstrip())):
        line = mask * marker.end() + line[marker.end() :]
    return _HTML_TAG.sub(lambda found: mask * len(found[0]), line)
