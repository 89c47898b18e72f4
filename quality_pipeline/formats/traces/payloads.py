"""Values that a tracer serialised: JSON in strings, and what Python prints."""

import ast
import re
import warnings
from typing import Any

from quality_pipeline.text.printed_values import parse_printed
from quality_pipeline.text.values import as_json_text, parse_json, without_surrogates

MAX_STRING_NESTING = 4
MAX_PRINTED_CHARACTERS = 500_000

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_PRINTED = re.compile(r"\[*+(?:\{'|\(?'|[A-Z]\w{0,60}\(\s*+(?:\w{1,60}=|\)))")
# How Pydantic prints a model, and so LangChain a message or a document.
_PRINTED_FIELDS = re.compile(rf"(content|page_content)=({_STRING})(?: \w+=|$)", re.DOTALL)
_UNREADABLE = re.compile(
    r"""\[*+\{\s*+["']|\[*+[A-Z]\w{0,60}\(\s*+\w{1,60}=|(?:event: \S++\s++)?data: ?[{"]"""
    # A printed field is followed by another, and a sentence that opens like one by words.
    rf"""|\w{{1,60}}=\[*+(?:(?!{_STRING} \w++ )['"]|[A-Z]\w{{0,60}}\()"""
    r"|<[\w.<> ]{1,200} at 0x|<[\w.]{1,200}[._][\w.]{1,200}>$|<(?:async_)?generator|\[object "
    r"|(?:[A-Z][a-z]++){2,8}\(\)$"  # an object that prints none of its fields
    r"|(?:__REDACTED__|\[REDACTED\]|<not serializable>|None|null|undefined)$"
)


def decoded(value: Any) -> Any:
    """What the text is a serialisation of, or the text itself."""
    for _ in range(MAX_STRING_NESTING):
        if not isinstance(value, str):
            break
        parsed = parse_json(value)
        if parsed is None:
            parsed = _printed(value.strip())
        if parsed is None:
            break
        value = parsed
    return value


def is_unreadable(text: str) -> bool:
    """True for what is left of an object that was cut short, hidden, streamed or unprintable."""
    return bool(_UNREADABLE.match(text.strip()))


def _printed(text: str) -> Any:
    if len(text) > MAX_PRINTED_CHARACTERS:
        return None
    if text.startswith("page_content='") and text.endswith("}"):
        # A document prints its text unescaped.
        content, found, metadata = text.removeprefix("page_content='").rpartition("' metadata=")
        if found:
            return {"page_content": content, "metadata": _evaluated(metadata)}
    if fields := _PRINTED_FIELDS.match(text):
        return {fields[1]: _evaluated(fields[2]) or fields[2][1:-1]}
    if not _PRINTED.match(text) or text[0] == "'":
        return None
    return _evaluated(text) or parse_printed(text)  # NumPy's arrays are not Python


def _evaluated(text: str) -> Any:
    """Keeps the class of a message, which is its role. Parses only: nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return without_surrogates(_literal(ast.parse(text, mode="eval").body))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | float() | bool() as value):
            return value
        case ast.Constant(value=int() as number) if number.bit_length() < 64:
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float())):
            return -(_literal(node.operand) or 0)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [*map(_literal, items)]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(map(_literal, keys), map(_literal, values), strict=True)
            return {as_json_text(key) or "": value for key, value in pairs}
        case ast.Call(func=ast.Name(id=name), keywords=keywords):
            fields = {given.arg: _literal(given.value) for given in keywords if given.arg}
            return {"type": name} | fields if name.endswith("Message") else fields
    return None
