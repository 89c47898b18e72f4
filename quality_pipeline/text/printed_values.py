"""Lists and objects as Python and NumPy print them, which is how data frames save them.

`ast.literal_eval` would fuse the items of a NumPy array, which has no commas between them.
"""

import re
import sys
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(
    r"""[\s,]*+(?:
        (?P<text>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
      | (?P<number>-?\d{1,40}+(?:\.\d*+)?(?:[eE][+-]?\d{1,3})?)(?![\w.-])
      | (?P<call>[A-Za-z_][\w.]*+)\(
      | (?P<keyword>[A-Za-z_]\w*+)=
      | (?P<word>[A-Za-z_]\w*+)
      | (?P<mark>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_WORDS = {"True": True, "true": True, "False": False, "false": False}
_NOTHING = ("None", "null", "nan", "inf")
_CLOSING = {"[": "]", "(": ")", "{": "}"}

Tokens = Iterator[tuple[str, str]]


def parse_printed(text: str) -> Any:
    """The list or object that the whole text prints, or None."""
    text = text.strip()
    if not (text.startswith(("[", "{", "array([")) and text.endswith(("]", "}", ")"))):
        return None
    tokens = _tokens(text)
    try:
        value = _value(next(tokens), tokens)
    except (ValueError, RecursionError):
        return None
    return None if next(tokens, None) else value


def _tokens(text: str) -> Tokens:
    position = 0
    while (found := _TOKEN.match(text, position)) and found.lastgroup:
        yield found.lastgroup, found[found.lastgroup]
        position = found.end()


def _value(token: tuple[str, str], tokens: Tokens) -> Any:
    kind, text = token
    if kind == "text":
        return _ESCAPE.sub(_unescaped, text[1:-1])
    if kind == "number":
        return int(text) if text.lstrip("-").isdigit() else float(text)
    if kind == "word" and (text in _WORDS or text in _NOTHING):
        return _WORDS.get(text)
    if kind == "call":  # array([...]), np.float32(0.5) or Document(page_content='...')
        items, named = _members(")", tokens)
        return named if not items else items[0] if len(items) == 1 else items
    if kind == "mark" and text in _CLOSING:
        items, named = _members(_CLOSING[text], tokens)
        if not (items and named):
            return named if named or (text == "{" and not items) else items
    raise ValueError(text)


def _members(closing: str, tokens: Tokens) -> tuple[list[Any], dict[str, Any]]:
    items: list[Any] = []
    named: dict[str, Any] = {}
    for token in tokens:
        if token == ("mark", closing):
            return items, named
        if token == ("keyword", "dtype"):
            next(tokens, None)
        elif token[0] == "keyword" or (token == ("mark", ":") and items and closing == "}"):
            key = token[1] if token[0] == "keyword" else str(items.pop())
            named[key] = _value(next(tokens, ("end", "")), tokens)
        else:
            items.append(_value(token, tokens))
    raise ValueError(closing)


def _unescaped(found: re.Match[str]) -> str:
    escape = found[0]
    if len(escape) == 2:
        return _ESCAPED.get(escape[1], escape)
    code = int(escape[2:], 16)
    return "\ufffd" if 0xD800 <= code <= 0xDFFF or code > sys.maxunicode else chr(code)
