"""A whole table in one JSON object, as pandas, Ragas and `datasets` write it, read row by row."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from quality_pipeline.config import Field, Settings
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.containers.entries import Entry
from quality_pipeline.formats.datasets import check_row
from quality_pipeline.formats.records.column_names import Naming, naming_of
from quality_pipeline.formats.records.ids import event_id_of, turn_key
from quality_pipeline.formats.transcripts.layouts import is_lone_message, transcript_in
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_object

_ROW_LISTS = ("data", "feedback_data")  # the second is Dify's
_SPLIT_KEYS = frozenset({"columns", "index", "data", "index_names", "column_names"})
_OF_ONE_TURN = ("id", "event_id", "time")
# With these alone, a table of one row and a record of lists are the same turn.
_TEXTS = frozenset({"id", "question", "answer", "contexts", "reference"})


def with_rows(entries: Iterable[Entry], settings: Settings) -> Iterator[Entry]:
    """The entries, with each table's rows in its place."""
    for entry in entries:
        value = entry.value
        if not isinstance(value, dict) or isinstance(value.get("answer"), str):
            yield entry
            continue
        try:
            rows = table_rows(value, settings.columns)
        except RecordError as error:
            yield entry._replace(value=error)
            continue
        if rows is None:
            yield entry
        else:
            former_key = _key_as_one_turn(value, settings.columns)
            yield from (Entry(entry.line, row, former_key=former_key) for row in rows)


def table_rows(value: Json, columns: Mapping[Field, str]) -> list[Json] | None:
    """None if the value is no table. Raises RecordError if it may be either."""
    kinds = {*map(type, value.values())}
    if list not in kinds:
        return _labelled_rows(value, columns) if kinds == {dict} else None
    if {"columns", "data"} <= value.keys() <= _SPLIT_KEYS:
        return _split_rows(value["columns"], value["data"])
    naming = naming_of(tuple(value), columns)
    if rows := _transcript_rows(value, naming):
        return rows
    return _column_rows(value, naming) if naming.holds_turns else _listed_rows(value, columns)


def _labelled_rows(value: dict[str, Json], columns: Mapping[Field, str]) -> list[Json] | None:
    """pandas' default, which is by column and then by row, and its orient="index"."""
    labels = dict.fromkeys(label for cells in value.values() for label in cells)
    is_named = naming_of(tuple(value), columns).holds_turns
    is_even = all(len(cells) == len(labels) for cells in value.values())
    is_message = not labels.keys().isdisjoint(("content", "text"))
    if labels and (_are_numbers(labels) or (is_named and is_even and not is_message)):
        return [{name: cells.get(label) for name, cells in value.items()} for label in labels]
    rows = [*value.values()]
    if is_named or not (_are_numbers(value) or _hold_turns(rows, columns)):
        return None
    # Each may be a table under a name, such as a data set's split.
    return [row for item in rows for row in _own_rows(item, columns) or [item]]


def _own_rows(item: Json, columns: Mapping[Field, str]) -> list[Json] | None:
    return table_rows(item, columns) if _hold_turns([item], columns) else None


def _split_rows(names: object, data: object) -> list[Json] | None:
    """pandas' orient="split" and "tight"."""
    if not (isinstance(names, list) and isinstance(data, list)):
        return None
    if not all(isinstance(cells, list) and len(cells) == len(names) for cells in data):
        raise RecordError(
            f"each row of `data` must be a list of {len(names)} values, as `columns` is"
        )
    return [dict(zip(map(str, names), cells, strict=True)) for cells in data]


def _listed_rows(value: Json, columns: Mapping[Field, str]) -> list[Json] | None:
    """pandas' orient="table", and a page of an API."""
    rows = next((value[key] for key in _ROW_LISTS if isinstance(value.get(key), list)), None)
    if not rows or not all(isinstance(row, dict) for row in rows):
        return None
    if "fields" in as_object(value.get("schema")):
        # Without pandas' row numbers, a row is the same record in every orient.
        return [{name: cell for name, cell in row.items() if name != "index"} for row in rows]
    hold_messages = all(isinstance(row.get("messages"), list) for row in rows)
    return rows if hold_messages or _hold_turns(rows, columns) else None


def _column_rows(value: Json, naming: Naming) -> list[Json] | None:
    """One list for each column. A record's question and answer may be lists of parts too."""
    given = {field: value[name] for field, name in naming.sources.items()}
    given |= {field: value[path[0]] for field, path in naming.paths.items()}
    given = {field: cells for field, cells in given.items() if cells is not None}
    spoken = [given[field] for field in ("question", "answer", "request") if field in given]
    if not spoken or not all(isinstance(cells, list) and cells for cells in spoken):
        return None
    lengths = {name: len(cells) for name, cells in value.items() if isinstance(cells, list)}
    singles = [name for name, cell in value.items() if name not in lengths and cell is not None]
    size = len(spoken[0])
    is_even = {*lengths.values()} == {size}
    has_many_ids = any(_is_several(given.get(field)) for field in _OF_ONE_TURN)
    has_one_id = any(naming.sources.get(field) in singles for field in _OF_ONE_TURN)
    is_per_row = has_many_ids or _is_nested(given.get("contexts"))
    if not is_per_row:
        has_parts = any(isinstance(item, dict) for cells in spoken for item in cells)
        is_lone = len(spoken) == 1 or (not is_even and min(map(len, spoken)) == 1)
        if has_parts or has_one_id or is_lone:
            return None
    if max(map(len, spoken)) == 1 and (singles or not is_even or given.keys() <= _TEXTS):
        return None
    if is_even and (has_many_ids or not singles or (is_per_row and not has_one_id)):
        return [
            {name: cells[row] if name in lengths else cells for name, cells in value.items()}
            for row in range(size)
        ]
    sizes = ", ".join(f"`{name}` has {length:,}" for name, length in lengths.items())
    why = f"`{singles[0]}` is no list" if is_even else f"their lengths differ ({sizes})"
    raise RecordError(
        f"it looks like a table with one list for each column, but {why}. Give every column one "
        "value for each row or, if it is one turn, write its question and answer as text"
    )


def _transcript_rows(value: Json, naming: Naming) -> list[Json] | None:
    """One list for each column, of which one has a list of messages for each row."""
    if "answer" in naming.sources or not all(isinstance(cells, list) for cells in value.values()):
        return None
    if len({*map(len, value.values())}) != 1 or not any(
        cells and isinstance(cells[0], list) and any(map(is_lone_message, cells[0]))
        for cells in value.values()
    ):
        return None
    rows = [dict(zip(value, cells, strict=True)) for cells in zip(*value.values(), strict=True)]
    return rows if transcript_in(rows[0]) else None


def _is_several(cells: object) -> bool:
    return isinstance(cells, list) and len(cells) > 1


def _is_nested(contexts: Any) -> bool:
    """Whether there is a list of contexts for each row. A passage and its score are not one."""
    lists = [row for row in contexts if isinstance(row, list)] if isinstance(contexts, list) else []
    return any(not any(isinstance(item, int | float) for item in row) for row in lists)


def _are_numbers(labels: Iterable[str]) -> bool:
    return all(label.isdecimal() for label in labels)


def _hold_turns(rows: list[Json], columns: Mapping[Field, str]) -> bool:
    return all(naming_of(tuple(row), columns).holds_turns for row in rows)


def _key_as_one_turn(table: Json, columns: Mapping[Field, str]) -> str | None:
    try:
        record = check_row(table, columns)
    except RecordError:
        return None
    return turn_key(record.app, event_id_of(record))
