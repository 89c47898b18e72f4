"""Streams of JSON events: server-sent, one to a line, or in an array."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from quality_pipeline.records import Json
from quality_pipeline.text.values import parse_json, without_surrogates

DONE = "[DONE]"

_FIRST_LINE = re.compile(r"\s*+(?:data|event|id|retry|):")
_NEXT_OBJECT = re.compile(r"[\s,]*+(?=\{)")
_OPEN_ARRAY = re.compile(r"\s*+\[\s*+(?=\{|\Z)")


class EventStream(NamedTuple):
    events: list[Json]
    saw_done: bool = False  # OpenAI's closing `[DONE]`
    ends_inside_event: bool = False  # known only of binary frames


def frames(text: str) -> Iterator[tuple[str, list[str]]]:
    """The name and the data lines of each server-sent event. The name may be empty."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    for block in text.split("\n\n"):
        name, lines = "", []
        for line in block.split("\n"):
            field, _, value = line.partition(":")
            if field == "data":
                lines.append(value.removeprefix(" "))
            elif field == "event":
                name = name or value.strip()
        yield name, lines


def is_event_stream(text: str) -> bool:
    return _FIRST_LINE.match(text) is not None


def read_event_stream(text: str) -> EventStream:
    """An event that was cut short is dropped. Blank lines between events may have been lost."""
    events: list[Json] = []
    saw_done = False
    for _, lines in frames(text.lstrip()):
        if len(lines) > 1 and isinstance(whole := parse_json("\n".join(lines)), dict):
            events.append(whole)
            continue
        for line in lines:
            if line.strip() == DONE:
                saw_done = True
            elif isinstance(event := parse_json(line), dict):
                events.append(event)
    return EventStream(events, saw_done)


def read_json_stream(text: str) -> EventStream | None:
    """The whole objects of JSON lines or of an unclosed array. None if the text is neither."""
    array = _OPEN_ARRAY.match(text)
    position = array.end() if array else 0
    events: list[Json] = []
    decoder = json.JSONDecoder()
    while start := _NEXT_OBJECT.match(text, position):
        try:
            event, position = decoder.raw_decode(text, start.end())
            events.append(without_surrogates(event))
        except (ValueError, RecursionError):
            # Later events must not make a damaged stream look complete.
            break
    return EventStream(events) if events or array else None
