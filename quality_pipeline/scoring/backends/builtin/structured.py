"""Reads a JSON context as fields, each with its place in the text."""

import json
import re
from typing import NamedTuple

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"(?:\s*+:)?|[{}\[\]]|[^\s,"{}\[\]]++')
_WORD_BREAK = re.compile(r"(?<=[a-z]{3})(?=[A-Z])|(?<=\b[ia][sn])(?=[A-Z])|_")


class Field(NamedTuple):
    name: str  # in words: "outdoor seating"
    parent: str  # the name of the object that holds it
    value: str
    quote: str  # verbatim
    record: int  # equal for the fields of one object


def read_fields(text: str) -> list[Field] | None:
    """The scalar values in a JSON object or array; None if the text is something else."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        json.loads(text, strict=False, parse_int=str)
    except (ValueError, RecursionError):
        return None
    fields = []
    enclosing: list[tuple[str, str, int]] = []
    name, parent, record = "", "", 0
    key_start = None
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token in ("{", "["):
            enclosing.append((name, parent, record))
            if token == "{":
                name, parent, record = "", name, match.start()
        elif token in ("}", "]"):
            name, parent, record = enclosing.pop()
        elif token.endswith(":"):
            name = _WORD_BREAK.sub(" ", unescape(token[:-1].rstrip()[1:-1])[:80])
            key_start = match.start()
            continue
        else:
            value = token[1:-1] if token[0] == '"' else token
            fields.append(
                Field(name, parent, value, text[key_start or match.start() : match.end()], record)
            )
        key_start = None
    return fields


def unescape(raw: str) -> str:
    """The text that a piece of a JSON string stands for."""
    if "\\" not in raw:
        return raw
    try:
        return str(json.loads(f'"{raw}"', strict=False))
    except ValueError:  # cut inside an escape
        return raw
