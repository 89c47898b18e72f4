"""A stream's events with their names, which extraction's reader drops, and what each one means."""

from typing import Any, NamedTuple

from quality_pipeline.errors import TargetError
from quality_pipeline.formats.bodies.sse import DONE, frames
from quality_pipeline.formats.records.fields import letters
from quality_pipeline.text.values import as_name, as_object, first_present, parse_json

CUT_OFF = "the stream was cut off before its end"

# The names of the Vercel AI SDK, of AG-UI, and the usual home-made ones, as `letters` gives them.
_NAMES = {
    "text": "text textdelta token delta content chunk answer textmessagecontent textmessagechunk",
    "new_text": "textstart textmessagestart",
    "tool_calls": "toolcall toolcalls tooluse tool toolstart toolinputavailable functioncall",
    "tool_start": "toolcallstart",
    "tool_arguments": "toolcallargs",
    "tool_results": "toolresult toolresults tooloutput toolend toolresponse toolcallresult "
    "tooloutputavailable tooloutputerror toolerror",
    "contexts": "contexts context sources source documents citations retrieval",
    "usage": "usage metadata messagemetadata",
    "end": "done end finish final complete completed runfinished messageend streamend",
    "error": "error runerror abort",
}
_MEANINGS = {name: meaning for meaning, names in _NAMES.items() for name in names.split()}


class Event(NamedTuple):
    name: str  # empty when it has none
    data: Any

    @property
    def meaning(self) -> str | None:
        if self.data == DONE:
            return "end"
        return _MEANINGS.get(letters(self.name.removeprefix("data-")))


def named(data: Any, frame_name: str = "") -> Event:
    """`message` is the name of every frame that was given none."""
    own = as_name(first_present(as_object(data), ("type", "event"))) or ""
    framed = Event("" if frame_name == "message" else frame_name, data)
    return framed if framed.meaning or own in ("", "message") else Event(own, data)


def read_events(text: str) -> list[Event]:
    """Raises TargetError for a damaged event: an answer with a piece missing is no answer."""
    events = []
    for name, lines in frames(text):
        if len(lines) > 1 and all(line == DONE or parse_json(line) for line in lines):
            events += [named(_data(line), name) for line in lines]  # no blank lines between them
        elif lines or name:
            events.append(named(_data("\n".join(lines)), name))
    return events


def read_json_lines(text: str) -> list[Event]:
    return [named(_data(line)) for line in text.split("\n") if line.strip()]


def _data(text: str) -> Any:
    parsed = parse_json(text)
    if parsed is None and text.startswith('{"'):
        raise TargetError(f"{CUT_OFF}, or has a damaged event: {text[:80]}")
    # In a stream of plain words, "[1]" is a citation and not a list.
    is_words = isinstance(parsed, list) and parsed and type(parsed[0]) is int
    return text if parsed is None or is_words else parsed
