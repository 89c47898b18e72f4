"""Tables and columns from a file: a plain listing, information_schema's rows, or dbt's catalog."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from quality_pipeline.errors import UsageError
from quality_pipeline.evals.glossary.schema import Table, split_name
from quality_pipeline.evals.glossary.sheets import heading, read_sheet
from quality_pipeline.evals.ranking.text_files import read_lines
from quality_pipeline.evals.yaml_reader import read_yaml
from quality_pipeline.text.values import as_object

_PATH_HEADINGS = (
    ("table_catalog", "database_name", "database"),
    ("table_schema", "schema_name", "schema", "owner"),
    ("table_name", "table"),
)
_COLUMN_HEADINGS = ("column_name", "column", "field_name", "field")


def read_catalogue(path: Path) -> list[Table]:
    suffixes = {suffix.lower() for suffix in path.suffixes}
    try:
        if suffixes & {".yaml", ".yml"}:
            return [*_tables(read_yaml(path, Any))]
        if ".json" in suffixes:
            return [*_tables(msgspec.json.decode("".join(read_lines(path))))]
        return _from_rows(read_sheet(path, _PATH_HEADINGS[-1]))
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not a catalogue: {error}.") from None


def _from_rows(rows: Iterable[Mapping[str, Any]]) -> list[Table]:
    columns: dict[tuple[str, ...], list[str]] = {}
    for number, row in enumerate(rows, 1):
        cells = {heading(str(key)): str(cell or "").strip() for key, cell in row.items()}
        *path, column = (
            next((cells[name] for name in names if name in cells), "")
            for names in (*_PATH_HEADINGS, _COLUMN_HEADINGS)
        )
        if path[-1]:
            name = (*filter(None, path),) if any(path[:-1]) else split_name(path[-1])
            columns.setdefault(name, []).extend(filter(None, [column]))
        elif any(cells.values()):
            raise ValueError(f"row {number} has no table_name")
    return [Table(*table) for table in columns.items()]


def _tables(document: Any) -> Iterator[Table]:
    if isinstance(document, dict) and "dbt_schema_version" in as_object(document.get("metadata")):
        yield from _from_dbt(document)
        return
    if isinstance(document, dict) and "tables" in document:
        document = document["tables"]
    if isinstance(document, dict):
        for name, entry in document.items():
            yield Table(split_name(name), _columns(name, entry))
    elif not isinstance(document, list):
        raise ValueError("expected tables, each with its columns")
    elif all("name" in as_object(entry) for entry in document):
        for entry in document:
            schema = split_name(str(entry["schema"])) if entry.get("schema") else ()
            listed = entry.get("columns", entry.get("fields"))
            yield Table((*schema, *split_name(str(entry["name"]))), _columns(entry["name"], listed))
    elif all(isinstance(entry, dict) for entry in document):
        yield from _from_rows(document)
    else:
        yield from (Table(split_name(str(name)), ()) for name in document)


def _from_dbt(document: dict[str, Any]) -> Iterator[Table]:
    if document.get("errors"):
        raise ValueError("dbt met errors while it wrote the file, so tables may be missing")
    nodes = as_object(document.get("nodes")) | as_object(document.get("sources"))
    for key, node in nodes.items():
        metadata = as_object(as_object(node).get("metadata"))
        if not metadata.get("name"):
            raise ValueError(
                f"{key} has no metadata.name; use dbt's catalog.json, not its manifest"
            )
        path = (metadata.get(part) for part in ("database", "schema", "name"))
        yield Table(tuple(map(str, filter(None, path))), _columns(key, node.get("columns")))


def _columns(table: str, entry: Any) -> list[str]:
    for key in ("columns", "fields"):
        inner = as_object(entry).get(key)
        # dbt describes a column that is itself called "fields" with keys such as these.
        if isinstance(inner, list | dict) and not {"type", "index"} <= as_object(inner).keys():
            entry = inner
            break
    if not isinstance(entry, list | dict | None):
        raise ValueError(f"the columns of {table} must be a list")
    return [_column(table, column) for column in entry or ()]


def _column(table: str, column: Any) -> str:
    if not isinstance(column, dict):
        return str(column)
    if len(column) == 1 and "name" not in column:  # "- id: integer"
        return str(*column)
    if "name" not in column:
        raise ValueError(f"a column of {table} has no name")
    return str(column["name"])
