"""The bot calls a tool three times with the same arguments.

It takes five calls if what the tool reads keeps changing. Reading again after a write, or in a
later turn among other calls, does not count.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from quality_pipeline.extract.signals.tools import has_failed, tool_of
from quality_pipeline.records import Signal, ToolCall, Turn
from quality_pipeline.text.values import parse_json

FEWEST_CALLS = 3
FEWEST_WITH_NEWS = 5  # for a read whose result changes, as when a job is polled
_FURTHEST_RETRY = 3  # turns from a failed call to the next like it


@dataclass
class _Run:
    """Calls that are alike, with nothing between them that calls for another."""

    turn: int
    number: int  # the latest call's, among all calls
    writes: int  # how many new writes the conversation had by then
    result: str | None
    count: int = 0
    has_news: bool = False
    shown_in: int | None = None


def tool_loops(turns: Sequence[Turn]) -> list[Signal]:
    runs: dict[tuple[str, str], _Run] = {}
    found: dict[tuple[int, str], int] = {}
    number = writes = 0
    for place, turn in enumerate(turns):
        for call in turn.tool_calls:
            number += 1
            if (key := _key(call)) is None:
                continue
            run, failed, role = runs.get(key), has_failed(call), tool_of(call).role
            if run is None or run.writes != writes or not _goes_on(run, place, number, failed):
                writes += role != "reads" and not failed and run is None
                run = runs[key] = _Run(place, number, writes, call.result)
            run.has_news |= role != "writes" and not failed and call.result != run.result
            run.turn, run.number, run.count = place, number, run.count + 1
            if run.count >= (FEWEST_WITH_NEWS if run.has_news else FEWEST_CALLS):
                run.shown_in = place if run.shown_in is None else run.shown_in
            if run.shown_in is not None:
                where = run.shown_in, call.name
                found[where] = max(found.get(where, 0), run.count)
        writes += bool(turn.failure == "provider_error")  # the app's retry starts afresh
    return [Signal("tool_loop", at, tool=tool, count=count) for (at, tool), count in found.items()]


def _goes_on(run: _Run, place: int, number: int, failed: bool) -> bool:
    """Many agents read the same record anew for each message, among their other calls."""
    if failed:
        return place - run.turn <= _FURTHEST_RETRY
    return place == run.turn or (place == run.turn + 1 and number == run.number + 1)


def _key(call: ToolCall) -> tuple[str, str] | None:
    """With no arguments logged, only the same outcome shows that two calls were alike."""
    if call.arguments is None:
        outcome = call.error or call.result
        return (call.name, outcome) if outcome else None
    if (parsed := parse_json(call.arguments)) is None:
        return call.name, call.arguments.strip()
    try:
        return call.name, json.dumps(parsed, sort_keys=True)
    except RecursionError:
        return call.name, call.arguments
