"""Rows of labels, from a file as people save it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.config import Settings
from quality_pipeline.errors import UsageError, describe
from quality_pipeline.formats.containers import open_container
from quality_pipeline.formats.containers.json_lines import Bookmark
from quality_pipeline.formats.containers.log_file import open_log
from quality_pipeline.formats.records.fields import letters
from quality_pipeline.spreadsheets import as_text


class LabelRow(NamedTuple):
    """Each field is as it was typed, and empty if it is missing."""

    line: int
    turn_id: str
    hallucinated: str
    app: str = ""
    reviewer: str = ""
    audit_id: str = ""
    number: str = ""


def read_label_file(path: Path, settings: Settings) -> list[LabelRow]:
    """A row that cannot be read might hold a label, so it refuses the whole file."""
    if not path.exists() or path.is_dir():
        raise UsageError(f"there is no file {path}.")
    try:
        rows = [*_rows(path, settings)]
    except UsageError:
        raise
    except Exception as error:  # each compression and table library has error types of its own
        raise UsageError(f"{path} cannot be read: {describe(error)}") from None
    if not any(row.turn_id for row in rows):
        raise UsageError(f"no row of {path} has a `turn_id`. Each needs that and `hallucinated`.")
    if not any(row.hallucinated for row in rows):
        raise UsageError(f"no row of {path} has a value for `hallucinated`, such as yes or no.")
    return rows


def _rows(path: Path, settings: Settings) -> Iterator[LabelRow]:
    with open_log(path) as file:
        for line, value, *_ in open_container(file, path.name, settings, Bookmark()).entries:
            if not isinstance(value, dict):
                problem = value if isinstance(value, Exception) else "it is not an object"
                raise UsageError(f"{path}, line {line}: {problem}. No label was stored.")
            cells = {letters(name): cell for name, cell in value.items() if cell is not None}
            cells.setdefault("turnid", cells.get("id"))  # as a turn's own record names it
            typed = (_typed(cells.get(letters(name))) for name in LabelRow._fields[1:])
            yield LabelRow(line, *typed)


def _typed(cell: object) -> str:
    is_whole = isinstance(cell, float) and cell.is_integer()
    return as_text(int(cell) if isinstance(cell, float) and is_whole else cell).strip()
