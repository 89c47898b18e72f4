"""Delimited text as rows, where a damaged row does not take the next ones with it."""

import _csv
import csv
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import IO, NamedTuple

from quality_pipeline.formats.containers import entries

DELIMITERS = ",;\t|"

_KEPT_CHARACTERS = 10_000  # of a row that is too long
_MAX_REREADING = 8  # times what was read, so that hostile quoting stays linear


class Layout(NamedTuple):
    delimiter: str
    is_padded: bool  # with a space after each delimiter
    header_line: int  # the last, if a name has a line break in it
    header: list[str]
    widths: Collection[int]  # the numbers of cells that a whole row may have


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str
    problem: str | None = None


class _TooLongError(Exception):
    pass


def read_cells(lines: Iterable[str], delimiter: str) -> "_csv.Reader":
    """Rows read leniently and with no recovery, for a sample or a small file."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


class CsvRows:
    def __init__(self, text: IO[str], layout: Layout) -> None:
        self._text, self._layout = text, layout
        self._again: deque[str] = deque()  # lines that a damaged row had swallowed
        self._taken: list[str] = []  # the lines of the current row
        self._size = self._allowance = 0
        self._has_ended = False

    def __iter__(self) -> Iterator[Row]:
        layout, line = self._layout, self._layout.header_line + 1
        for _ in range(layout.header_line):
            self._text.readline()
        reader = csv.reader(
            iter(self._next_line, ""),
            delimiter=layout.delimiter,
            skipinitialspace=layout.is_padded,
            strict=True,
        )
        while True:
            self._taken, self._size, self._has_ended = [], 0, False
            cells: list[str] = []
            skipped = 0
            try:
                cells = next(reader)
                problem = self._width_problem(cells)
            except StopIteration:
                return
            except csv.Error:
                cells, problem = self._after_bad_quote()
            except _TooLongError:
                problem, skipped = self._after_too_long()
            if self._has_ended:  # an iterator that has ended stays so
                reader = csv.reader(iter(self._next_line, ""), reader.dialect)
            if problem and len(self._taken) > 1:
                problem += f" (it runs to line {line + len(self._taken) - 1})"
            yield Row(line, cells, "".join(self._taken), problem)
            line += len(self._taken) + skipped

    def _next_line(self) -> str:
        limit = entries.MAX_RECORD_BYTES
        if self._again:
            line = self._again.popleft()
        else:
            line = self._text.readline(limit + 1)
            self._allowance += _MAX_REREADING * len(line)
        self._has_ended = not line
        if line:
            self._taken.append(line)
        self._size += len(line)
        if self._size > limit:
            raise _TooLongError
        return line

    def _width_problem(self, cells: list[str]) -> str | None:
        if len(cells) in self._layout.widths or not "".join(cells).strip():
            return None
        counts = f"{len(cells)} cells where the header has {len(self._layout.header)}"
        if len(cells) < len(self._layout.header) and not self._taken[-1].endswith(("\n", "\r")):
            return f"the last row is unfinished, and is read again when it grows: {counts}"
        if self._swallowed_rows():
            self._give_back()
        return f"the row has {counts}; a cell with {self._layout.delimiter!r} in it needs quotes"

    def _after_bad_quote(self) -> tuple[list[str], str | None]:
        if self._has_ended and not self._swallowed_rows():
            return [], "the last row is unfinished: the file ends inside a quoted cell"
        cells = self._taken[0].rstrip("\r\n").split(self._layout.delimiter)
        self._give_back()
        is_plain = len(cells) in self._layout.widths and not any(c.count('"') % 2 for c in cells)
        if self._layout.delimiter == "\t" and is_plain and len(self._taken) == 1:
            return cells, None  # TSV is often written with no quoting at all
        return [], 'the row has a stray quote; inside a quoted cell, write " as ""'

    def _after_too_long(self) -> tuple[str, int]:
        """The reason, and how many more lines the row has."""
        if self._swallowed_rows() and len(self._taken[-1]) <= entries.MAX_RECORD_BYTES:
            self._give_back()
            return "the row has a quote that is never closed", 0
        quotes = sum(line.count('"') for line in self._taken)
        piece, skipped = self._taken[-1], len(self._taken) - 1
        while piece and (quotes % 2 or not piece.endswith(("\n", "\r"))):
            skipped += piece.endswith(("\n", "\r"))
            piece = self._again.popleft() if self._again else self._text.readline(2**20)
            quotes += piece.count('"')
        self._taken = [self._taken[0][:_KEPT_CHARACTERS]]
        return str(entries.oversized(0).value), skipped

    def _swallowed_rows(self) -> bool:
        """Whether the row's later lines look like rows of their own, not like a cell's text."""
        later = [line for line in self._taken[1:1000] if not line.isspace()]
        widths = (line.count(self._layout.delimiter) + 1 for line in later)
        return 2 * sum(width in self._layout.widths for width in widths) > len(later)

    def _give_back(self) -> None:
        if self._size <= self._allowance:
            self._allowance -= self._size
            self._again.extendleft(reversed(self._taken[1:]))
            del self._taken[1:]
