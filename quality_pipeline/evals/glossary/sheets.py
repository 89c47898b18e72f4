"""CSV files as spreadsheets and database consoles save them."""

import csv
from collections.abc import Sequence
from pathlib import Path

from quality_pipeline.errors import UsageError
from quality_pipeline.evals.ranking.text_files import read_lines
from quality_pipeline.formats.containers.tables.csv_rows import DELIMITERS, read_cells


def heading(text: str) -> str:
    return "_".join(text.lower().replace("-", " ").split())


def read_sheet(path: Path, required: Sequence[str]) -> list[dict[str, str]]:
    """The rows under the first line that has one of the required headings."""
    lines = [*read_lines(path)]
    try:
        for start, line in enumerate(lines):
            delimiter = max(DELIMITERS, key=line.count)
            headings = [*map(heading, next(read_cells([line], delimiter), []))]
            if not {*required}.isdisjoint(headings):
                rows = read_cells(lines[start + 1 :], delimiter)
                cells = ([*map(str.strip, row)] for row in rows)
                return [dict(zip(headings, row, strict=False)) for row in cells if any(row)]
    except csv.Error as error:
        raise UsageError(f"{path} is not CSV: {error}.") from None
    raise UsageError(f"{path} has no column headed {' or '.join(required)}.")
