"""Write the reference pages from the code. With --check, fail if one is out of date."""

import ast
import inspect
import sys
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import typer.main
from msgspec import inspect as kinds

from quality_pipeline.cli.main import app
from quality_pipeline.config import Settings
from quality_pipeline.scoring.selection import REASONS
from quality_pipeline.warehouse.catalogue import TABLES

DOCS = Path(__file__).parent.parent / "docs"
MARK = "<!-- The rest is written by scripts/write_reference.py (make docs). -->\n"
PLAIN_TYPES = {
    kinds.BoolType: "boolean",
    kinds.StrType: "text",
    kinds.DateType: "date",
    kinds.DictType: "table",
    kinds.StructType: "table",
}


def markdown_table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |\n" for line in lines)


def commands(command: Any = None, name: str = "quality") -> str:
    command = command or typer.main.get_command(app)
    children = getattr(command, "commands", {})
    below = "".join(commands(child, f"{name} {key}") for key, child in children.items())
    if children and not command.invoke_without_command:
        return below
    rows = [
        [f"`{spelling(parameter)}`", getattr(parameter, "help", None) or ""]
        for parameter in command.params
        if parameter.name not in ("project", "form")
    ]
    listed = f"\n{markdown_table(['Argument', 'Meaning'], rows)}" if rows else ""
    return f"\n## `{name}`\n\n{inspect.cleandoc(command.help)}\n{listed}{below}"


def spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
    return parameter.opts[0] + value


def tables() -> str:
    pages = [
        f"\n## `{table.name}`\n\nOne row for each {table.grain}.\n\n"
        + markdown_table(
            ["Column", "Meaning"],
            [[f"`{c.name}`", c.description] for c in table.public_columns],
        )
        for table in TABLES
    ]
    reasons = [[f"`{code}`", meaning] for code, meaning in REASONS.items()]
    return "".join(pages) + "\n## Reasons\n\n" + markdown_table(["Reason", "Meaning"], reasons)


def settings(section: Any = Settings, title: str = "Top-level keys", path: str = "") -> str:
    """A table of the section's plain keys, and then the sections inside it."""
    meanings, rows = descriptions(section), []
    inner: dict[tuple[type, str], list[tuple[str, str, str]]] = {}
    for field in kinds.type_info(section).fields:
        name, meaning = f"{path}{field.encode_name}", meanings[field.name]
        held = getattr(field.type, "item_type", getattr(field.type, "value_type", field.type))
        if isinstance(held, kinds.StructType):
            forms = {kinds.DictType: f"[{name}.NAME]", kinds.VarTupleType: f"[[{name}]]"}
            heading = f"`{forms.get(type(field.type), f'[{name}]')}`"
            alike = inner.setdefault((held.cls, repr(field.default)), [])
            alike.append((name, heading, meaning))
        else:
            rows.append([f"`{field.encode_name}`", type_name(field.type), default(field), meaning])
    keys = markdown_table(["Key", "Type", "Default", "Meaning"], rows)
    page = f"\n{'###' if path.count('.') > 1 else '##'} {title}\n" + (f"\n{keys}" if rows else "")
    for (held, _), alike in inner.items():  # tables with the same keys are listed once
        names, headings, told = zip(*alike, strict=True)
        listed = "\n".join(map("- {}: {}".format, headings, told)) if len(alike) > 1 else told[0]
        page += settings(held, f"{', '.join(headings)}\n\n{listed}", f"{names[0]}.")
    return page


def descriptions(section: Any) -> dict[str, str]:
    """Each key's description is the docstring on the line below it."""
    found = {}
    for owner in reversed([base for base in section.__mro__ if inspect.get_annotations(base)]):
        for pair in pairwise(ast.parse(inspect.getsource(owner)).body[0].body):
            match pair:
                case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                    found[key] = " ".join(text.split())
    if missing := [key for key in section.__struct_fields__ if not found.get(key)]:
        sys.exit(f"{section.__name__}.{missing[0]} has no description: put a docstring below it.")
    return found


def type_name(kind: Any) -> str:
    match kind:
        case kinds.UnionType():
            return " or ".join(type_name(t) for t in kind.types if t != kinds.NoneType())
        case kinds.LiteralType():
            return ", ".join(map(as_toml, kind.values))
        case kinds.VarTupleType():
            return f"list of {type_name(kind.item_type)}"
        case kinds.IntType() | kinds.FloatType():
            bounds = {">": kind.gt, "≥": kind.ge, "<": kind.lt, "≤": kind.le}
            said = (f", {sign} {edge:,.12g}" for sign, edge in bounds.items() if edge is not None)
            return ("integer" if isinstance(kind, kinds.IntType) else "number") + "".join(said)
    return PLAIN_TYPES[type(kind)]


def default(field: kinds.Field) -> str:
    if field.required:
        return "required"
    value = field.default_factory() if callable(field.default_factory) else field.default
    return "none" if value in (None, "", (), {}) else as_toml(value)


def as_toml(value: Any) -> str:
    return f"`{value if isinstance(value, date) else msgspec.json.encode(value).decode()}`"


def main() -> None:
    pages = {"commands.md": commands, "settings.md": settings, "tables.md": tables}
    for name, write in pages.items():
        current = (DOCS / name).read_text(encoding="utf-8")
        wanted = current.partition(MARK)[0] + MARK + write()
        if "--check" not in sys.argv:
            (DOCS / name).write_text(wanted, encoding="utf-8")
        elif current != wanted:
            sys.exit(f"docs/{name} is out of date: run `make docs`.")


if __name__ == "__main__":
    main()
