"""Turn ids for records whose own id does not name one turn.

Several calls share a `trace_id`, and batches reuse a `custom_id`. The first turn has the id as it
was logged, and each other one has it with a suffix, such as `request-1~3fa9c2d1`.

A batch's request and response share nothing but the `custom_id`, so their files decide. Files
belong together if their paths differ only in words such as `input` and `output`. Otherwise a line
joins the only turn that waits for it, first in its own folder and then anywhere. A line that fits
several turns is set aside.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, groupby
from operator import itemgetter
from pathlib import PurePath
from typing import NamedTuple

import msgspec
import polars as pl

from quality_pipeline.digests import digest
from quality_pipeline.formats.bodies.encodings import reports_failure
from quality_pipeline.formats.records.ids import turn_key
from quality_pipeline.ingest.batches import REJECTED_TEXT_BYTES, Rejection
from quality_pipeline.ingest.event import Event, stored_events
from quality_pipeline.ingest.transcripts.unnamed import with_transcript_ids
from quality_pipeline.progress import Progress
from quality_pipeline.text.values import as_object, first_present

SUFFIX = r"~[0-9a-f]{8}(?:-\d+)?$"
_MOST_COMPARED = 20  # of the turns with one question, as a health check under a fixed id has
_ASKED = ("question", "request", "request_zstd")
_SAID = ("answer", "response", "response_zstd", "response_base64")
# What tells a batch's files apart; the rest of their paths is the batch's name.
_FILE_WORDS = re.compile(
    r"(?:in|out)(?:puts?)?|req(?:uests?)?|res(?:p|ponses?|ults?)?|err(?:ors?)?"
    r"|questions|answers|predictions|jsonl?|ndjson|gz|zst"
)
_REUSED = (
    "Several batches use the same custom_id. Each has turns of its own, and the later ones' ids "
    "end in ~ and a hash."
)
_UNPAIRED = (
    "several batches use its custom_id, and nothing tells which of them it belongs to. Name a "
    "batch's files alike (monday-input.jsonl, monday-output.jsonl), or make the ids unique"
)

Line = list[Event]  # the records of one line: a batch's may hold a request and its response
Scope = Callable[[str], Hashable]  # files are near each other if it gives them the same value


class Placed(NamedTuple):
    events: list[Event]  # in their order, each with the id and key of its own turn
    unpaired: list[Rejection]
    has_reused_ids: bool = False  # a batch has made turns beside those of an earlier one

    def report(self, progress: Progress) -> None:
        if self.has_reused_ids and _REUSED not in progress.notes:
            progress.notes.append(_REUSED)
        lines = sorted((rejection.source, rejection.line) for rejection in self.unpaired)
        for source, places in groupby(lines, itemgetter(0)):
            (_, first), *rest = places
            more = f" (and {len(rest):,} more)" if rest else ""
            progress.notes.append(f"Set aside {source}, line {first}{more}: {_UNPAIRED}.")
            progress.counts["rejected"] += 1 + len(rest)


class Call(NamedTuple):
    """What tells one call from another."""

    asked: str | None
    said: str
    time: object
    reply_id: object
    has_failed: bool


def with_own_ids(events: Sequence[Event], stored: pl.LazyFrame) -> Placed:
    """Gives each event that shares its id the turn that it revises or completes, or a new one."""
    events = with_transcript_ids(events, stored)
    sharing: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        if event.shares_id:
            sharing[event.turn_key].append(event)
    if not sharing:
        return Placed([*events], [])
    known = _stored_relatives(sharing, stored)
    homes: dict[Event, str] = {}
    unpaired: list[Event] = []
    reused = 0
    for key, arrived in sharing.items():
        turns = SharedId(arrived[0].event_id, known[key])
        before = max(len(turns.records), 1)
        unpaired += turns.take(arrived)
        homes |= turns.homes
        reused += bool(arrived[0].part_id) and len(turns.records) > before
    left_out = {*unpaired}
    placed = [
        renamed(event, homes[event]) if event.shares_id else event
        for event in events
        if not (event.shares_id and event in left_out)
    ]
    return Placed(placed, [*map(_rejection, unpaired)], bool(reused))


def renamed(event: Event, turn_id: str) -> Event:
    if turn_id == event.event_id:
        return event
    key = turn_key(event.app, turn_id)
    return event._replace(event_id=turn_id, turn_key=key, former_key=event.turn_key)


class SharedId:
    """The turns that one app has logged under one id."""

    def __init__(self, logged_id: str, stored: Iterable[Event] = ()) -> None:
        self.logged_id = logged_id
        self.records: dict[str, list[Event]] = {}  # by turn id, oldest first
        self.homes: dict[Event, str] = {}  # the turn id of each event
        self._known: dict[str, str] = {}  # the turn id by record hash
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._untried: dict[str, Iterator[str]] = {}  # by stem
        for event in stored:
            self._add([event], event.event_id)

    def take(self, events: Sequence[Event]) -> list[Event]:
        """Finds the turns of events that were read together. Gives those that fit several."""
        lines, unpaired, repeats = _lines(events), [], []
        for index, line in enumerate(lines):
            if all(event.record_hash in self._known for event in line):
                self.homes |= dict.fromkeys(line, self._known[line[0].record_hash])
                repeats += line
            elif line[0].part_id is None:
                self._add(line, self._turn_of_call(line[0]))
            elif len(line) > 1:
                self._add(line, self._turn_of_pair(line[1]))
            elif turn_id := self._turn_of_part(line[0], lines[index + 1 :], events):
                self._add(line, turn_id)
            else:
                unpaired += line
        # A request that was sent again, in another batch, is that batch's question too.
        for event in (event for event in repeats if event.part_id == "request"):
            if len(named := self._near(event, self._lacking("request"), _batch_name)) == 1:
                self._add([event], named[0])
        return unpaired

    def suffixed_id(self, first: Event) -> str:
        """It follows from the question, so that a revision finds its turn."""
        stem = _stem(self.logged_id, first)
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(
            name for name in self._untried.setdefault(stem, names) if name not in self.records
        )

    def _new_id(self, first: Event) -> str:
        return self.suffixed_id(first) if self.logged_id in self.records else self.logged_id

    def _add(self, line: Line, turn_id: str) -> None:
        if turn_id not in self.records:
            self._by_stem[_stem_in(turn_id, self.logged_id)].append(turn_id)
        self.records.setdefault(turn_id, []).extend(line)
        for event in line:
            self.homes[event] = self._known[event.record_hash] = turn_id

    def _alike(self, event: Event) -> list[str]:
        """The turns that may have this event's question, newest first."""
        stems = (_stem(self.logged_id, event), self.logged_id) if self.records else ()
        return [name for stem in stems for name in self._by_stem[stem][: -_MOST_COMPARED - 1 : -1]]

    def _parts(self, turn_id: str, part_id: str | None) -> list[Event]:
        return [event for event in self.records[turn_id] if event.part_id == part_id]

    def _lacking(self, part_id: str | None) -> list[str]:
        return [name for name in self.records if not self._parts(name, part_id)]

    def _near(self, event: Event, turns: Iterable[str], scope: Scope) -> list[str]:
        return [name for name in turns if _any_near(event, self.records[name], scope)]

    def _asking(self, request: Event) -> Iterator[str]:
        for name in self._alike(request):
            if any(
                _call(old).asked == _call(request).asked for old in self._parts(name, "request")
            ):
                yield name

    def _turn_of_call(self, event: Event) -> str:
        for turn_id in self._alike(event):
            if any(_is_same_call(_call(event), _call(old)) for old in self._parts(turn_id, None)):
                return turn_id
        return self._new_id(event)

    def _turn_of_pair(self, request: Event) -> str:
        """Bedrock and Vertex repeat the request beside its response."""
        return next(self._asking(request), None) or self._new_id(request)

    def _turn_of_part(self, event: Event, later: list[Line], read: Sequence[Event]) -> str | None:
        """For a batch's request or response. None if it could belong to more than one turn.

        Only their files tell the two apart from another batch's: first by name, then by folder.
        """
        waiting = self._lacking(event.part_id)
        if named := self._near(event, waiting, _batch_name):
            return named[0] if len(named) == 1 else None
        new = (rival for line in later for rival in line if rival.record_hash not in self._known)
        rivals = [rival for rival in new if rival.record_hash != event.record_hash]
        coming = [rival for rival in rivals if rival.part_id != event.part_id]
        if not coming and (revised := self._revised_in_place(event)):
            return None if waiting else revised
        if _any_near(event, (e for e in read if e.part_id != event.part_id), _batch_name):
            return self._new_id(event)
        for scope in (_folder, _anywhere):
            if near := self._near(event, waiting, scope):
                return near[0] if len(near) == 1 and not _any_near(event, rivals, scope) else None
            if _any_near(event, coming, scope):
                return self._new_id(event)
        return self.logged_id if self._answers_again(event) else self._new_id(event)

    def _revised_in_place(self, event: Event) -> str | None:
        """The turn of the same batch whose response, or whose settings before that, changed."""
        names: Iterable[str] = reversed(self.records)
        if event.part_id == "request":
            names = (name for name in self._asking(event) if not self._parts(name, "response"))
        ours = (n for n in names if _any_near(event, self._parts(n, "request"), _batch_name))
        return next(ours, None)

    def _answers_again(self, event: Event) -> bool:
        """Whether this revises the only response so far, or is a second try after its failure."""
        if event.part_id != "response" or [*self.records] != [self.logged_id]:
            return False
        old, new = _call(self._parts(self.logged_id, "response")[-1]), _call(event)
        return old.has_failed or bool(old.reply_id and old.reply_id == new.reply_id)


def _lines(events: Sequence[Event]) -> list[Line]:
    lines: list[Line] = []
    for event in events:
        before = [(last.source, last.line, last.part_id) for line in lines[-1:] for last in line]
        if event.part_id == "request" and before == [(event.source, event.line, "response")]:
            lines[-1].append(event)
        else:
            lines.append([event])
    return lines


def _any_near(event: Event, others: Iterable[Event], scope: Scope) -> bool:
    return any(scope(other.source) == scope(event.source) for other in others)


@lru_cache(maxsize=2 * _MOST_COMPARED)
def _call(event: Event) -> Call:
    fields = msgspec.json.decode(event.body)
    asked, said = first_present(fields, _ASKED), first_present(fields, _SAID)
    if isinstance(asked, dict):  # without settings, such as the temperature
        asked = {key: value for key, value in asked.items() if not isinstance(value, int | float)}
    reply = as_object(said)
    return Call(
        None if asked is None else digest(asked),
        digest(said),
        fields.get("time"),
        first_present(reply, ("id", "responseId")),
        bool(reply.get("error") or reports_failure(fields)),
    )


def _is_same_call(new: Call, old: Call) -> bool:
    """The same question, at the same time or with the same answer."""
    if new.said == old.said:
        return new.asked == old.asked or None in (new.asked, old.asked)
    marks = (new.time, old.time), (new.reply_id, old.reply_id)
    return new.asked == old.asked and all(a == b or None in (a, b) for a, b in marks)


def _stem(logged_id: str, event: Event) -> str:
    call = _call(event)
    return f"{logged_id}~{(call.said if event.part_id == 'response' else digest(call.asked))[:8]}"


def _stem_in(turn_id: str, logged_id: str) -> str:
    return turn_id[: len(logged_id) + len("~01234567")]


@lru_cache(maxsize=1024)
def _batch_name(source: str) -> Hashable:
    words = re.findall(r"[^\W\d_]+|\d+", source.lower())
    return tuple(word for word in words if not _FILE_WORDS.fullmatch(word))


@lru_cache(maxsize=1024)
def _folder(source: str) -> Hashable:
    return PurePath(source).parent


def _anywhere(source: str) -> Hashable:
    return None


def _stored_relatives(
    sharing: dict[str, list[Event]], stored: pl.LazyFrame
) -> dict[str, list[Event]]:
    """By shared key, the stored records, with a body where a new event is compared with it."""
    keys = {(events[0].app, events[0].event_id): key for key, events in sharing.items()}
    logged_ids = pl.Series([logged_id for _, logged_id in keys])
    rows = stored.filter(pl.col("kind").is_in(["turn", "event"]), pl.col("size") > 0)
    found = rows.filter(pl.col("event_id").str.replace(SUFFIX, "").is_in(logged_ids.implode()))
    relatives: dict[str, list[Event]] = defaultdict(list)
    light = found.drop("body").collect()
    for event in stored_events(light):
        if key := keys.get((event.app, re.sub(SUFFIX, "", event.event_id))):
            relatives[key].append(event)
    compared: set[str] = set()
    for key, olds in relatives.items():
        hashes, logged_id = {old.record_hash for old in olds}, sharing[key][0].event_id
        if any(event.record_hash not in hashes for event in sharing[key]):
            stems = {logged_id, *(_stem(logged_id, event) for event in sharing[key])}
            compared.update(o.turn_key for o in olds if _stem_in(o.event_id, logged_id) in stems)
    if compared:
        wanted = pl.col("day").is_in(light["day"].unique().implode())
        whole = rows.filter(wanted, pl.col("turn_key").is_in([*compared])).collect()
        bodies = {event.record_hash: event.body for event in stored_events(whole)}
        for olds in relatives.values():
            olds[:] = [old._replace(body=bodies.get(old.record_hash, b"")) for old in olds]
    return relatives


def _rejection(event: Event) -> Rejection:
    text = event.body[:REJECTED_TEXT_BYTES].decode(errors="replace")
    return Rejection(event.source, event.line, _UNPAIRED, text)
