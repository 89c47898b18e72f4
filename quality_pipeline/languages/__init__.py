"""The words of warnings and notifications. Another language is one more file in this folder."""

import tomllib
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

_FOLDER = Path(__file__).parent
_LONGEST_LABEL = 200

LANGUAGES = sorted(path.stem for path in _FOLDER.glob("*.toml"))


class Language(Formatter):
    """Fills the file's templates.

    `{name!w}` gives the language's word for a value, and `{count:~key}` the form of a phrase in
    `[plurals]` that goes with the count.
    """

    def __init__(self, code: str) -> None:
        self.texts = tomllib.loads((_FOLDER / f"{code}.toml").read_text(encoding="utf-8"))
        marks = self.texts["numbers"]
        self._marks = str.maketrans({".": marks["decimal"], ",": marks["thousands"]})

    def say(self, table: str, key: str, values: Mapping[str, Any]) -> str:
        return self.vformat(self.texts[table][key], (), values)

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return self.texts["words"].get(value, value) if conversion == "w" else value

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, datetime):
            return f"{value:%Y-%m-%d %H:%M} UTC"
        if format_spec.startswith("~"):
            forms: list[str] = self.texts["plurals"][format_spec[1:]].split("|")
            return forms[0] if value == 1 else forms[-1]
        if format_spec == "%":  # a limit, with the digits that it was set with
            return f"{value * 100:g}%".translate(self._marks)
        if isinstance(value, int | float):
            return format(value, format_spec or ",").translate(self._marks)
        labels = value if isinstance(value, list | tuple) else [value]
        return ", ".join(" ".join(str(label).split())[:_LONGEST_LABEL] for label in labels)


@cache
def language(code: str) -> Language:
    return Language(code)
