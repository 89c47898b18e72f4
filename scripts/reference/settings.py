"""Every key of quality.toml, from the settings' classes."""

import ast
import inspect
import sys
from collections.abc import Container
from datetime import date
from itertools import pairwise
from typing import Any

import msgspec
from msgspec import inspect as kinds

from quality_pipeline.config import Settings
from quality_pipeline.records import without_nulls
from scripts.reference import markdown_table

PLAIN_TYPES = {
    kinds.BoolType: "boolean",
    kinds.StrType: "text",
    kinds.DateType: "date",
    kinds.DictType: "table",
    kinds.StructType: "table",
}


def page(section: Any = Settings, title: str = "Top-level keys", path: str = "") -> str:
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
    text = f"\n{'###' if path.count('.') > 1 else '##'} {title}\n" + (f"\n{keys}" if rows else "")
    for (held, _), alike in inner.items():  # tables with the same keys are listed once
        names, headings, told = zip(*alike, strict=True)
        listed = "\n".join(map("- {}: {}".format, headings, told)) if len(alike) > 1 else told[0]
        text += page(held, f"{', '.join(headings)}\n\n{listed}", f"{names[0]}.")
    return text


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
    if isinstance(value, msgspec.Struct):
        value = without_nulls(msgspec.structs.asdict(value))
    return "none" if value in (None, "", (), {}) else as_toml(value)


def as_toml(value: Any) -> str:
    return f"`{value if isinstance(value, date) else msgspec.json.encode(value).decode()}`"


def key_table(section: Any, leaving_out: Container[str] = (), *, defaults: bool = True) -> str:
    """The keys of a file's part, such as a suite's case. Their meanings say what they hold."""
    meanings = descriptions(section)
    fields = [field for field in kinds.type_info(section).fields if field.name not in leaving_out]
    if not defaults:
        return markdown_table(
            ["Key", "Meaning"], [[f"`{f.name}`", meanings[f.name]] for f in fields]
        )
    rows = [[f"`{field.name}`", default(field), meanings[field.name]] for field in fields]
    return markdown_table(["Key", "Default", "Meaning"], rows)


def key_section(heading: str, section: Any, leaving_out: Container[str] = ()) -> str:
    """A heading, the class's docstring, and its keys."""
    return f"\n{heading}\n\n{inspect.getdoc(section)}\n\n{key_table(section, leaving_out)}"
