"""A checked record as a turn."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import reduce
from itertools import islice
from operator import or_
from typing import NamedTuple

import msgspec

from quality_pipeline.config import MarkerSettings, Price
from quality_pipeline.errors import describe
from quality_pipeline.extract.decisions import DecisionDetector
from quality_pipeline.extract.prices import PriceTable
from quality_pipeline.formats.bodies.encodings import read_bodies
from quality_pipeline.formats.call_turn import fill_from_call, unrepeated_tool_calls
from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.prompts.splitting import PromptReader
from quality_pipeline.formats.providers import read_call
from quality_pipeline.formats.records.common import read_common
from quality_pipeline.formats.records.fields import FIELDS_BY_KIND
from quality_pipeline.formats.records.turn_record import fill_from_turn_record
from quality_pipeline.formats.signals import turn_signals
from quality_pipeline.formats.traces import read_trace
from quality_pipeline.formats.transcripts.turn import read_transcript_record
from quality_pipeline.records import EarlierEvidence, Json, ToolResult, Turn
from quality_pipeline.text.answer_text import answer_text

_RECORDS_AT_ONCE = 100


class Record(NamedTuple):
    kind: str
    parts: list[Json]  # a trace's spans, a batch's two lines, or else one
    time: datetime | None = None


class _Draft(msgspec.Struct, gc=False):
    record: Record
    turn: Turn = msgspec.field(default_factory=Turn)
    call: ModelCall | None = None
    missing_body: object = None
    has_failed: bool = False


class Extractor:
    def __init__(self, markers: MarkerSettings, prices: Mapping[str, Price] = {}) -> None:
        self._prompts = PromptReader(markers)
        self._decisions = DecisionDetector(markers.refusals)
        self._prices = PriceTable(prices)

    def extract(
        self, kind: str, fields: Json, *other_parts: Json, time: datetime | None = None
    ) -> Turn:
        """Fill all but `turn_id`. Never raises: the turn says what went wrong."""
        return self.extract_all([Record(kind, [fields, *other_parts], time)])[0]

    def extract_all(self, records: Iterable[Record]) -> list[Turn]:
        """Takes many through each step in turn, which keeps its code in the CPU's caches."""
        waiting, turns = map(_Draft, records), list[Turn]()
        while drafts := [*islice(waiting, _RECORDS_AT_ONCE)]:
            for step in (self._read, self._split_prompt, self._decide, self._complete):
                _apply(step, drafts)
            turns += [draft.turn for draft in drafts]
        return turns

    def _read(self, draft: _Draft) -> None:
        kind, parts, _ = draft.record
        if kind == "span":
            draft.turn = read_trace(parts, self._prompts)
        elif kind == "transcript":
            draft.turn = read_transcript_record(parts[0], self._prompts)
        else:
            fields = reduce(or_, parts)  # a batch's request and its response
            draft.turn = read_common(fields, FIELDS_BY_KIND[kind])
            if kind == "turn":
                fill_from_turn_record(draft.turn, fields, self._prompts)
            else:
                draft.call = read_call(read_bodies(fields))
                draft.missing_body = fields.get("missing_body")

    def _split_prompt(self, draft: _Draft) -> None:
        turn, call = draft.turn, draft.call
        if call is None:
            return
        fill_from_call(turn, call, self._prompts)
        turn.response_id = call.response_id
        # The model did answer; it is the log that lacks the text.
        if draft.missing_body and turn.failure == "no_final_answer":
            turn.failure, turn.parse_ok, turn.parse_error = None, False, str(draft.missing_body)
        turn.unrepeated_tool_calls = unrepeated_tool_calls(turn, call)

    def _decide(self, draft: _Draft) -> None:
        turn = draft.turn
        if turn.decision is None and turn.answer and turn.is_synthesis and not turn.failure:
            turn.decision = self._decisions.detect(answer_text(turn.answer))

    def _complete(self, draft: _Draft) -> None:
        turn = draft.turn
        turn.time = draft.record.time or turn.time  # prices change
        _add_evidence(turn)
        turn.signals = turn_signals(turn)
        if turn.cost_usd is None:
            turn.cost_usd = self._prices.cost_of(turn)


def _apply(step: Callable[[_Draft], None], drafts: list[_Draft]) -> None:
    for draft in drafts:
        try:
            if not draft.has_failed:
                step(draft)
        except Exception as error:
            draft.turn, draft.has_failed = _unread_turn(draft.record, error), True


def _add_evidence(turn: Turn) -> None:
    """What the bot was given beside its contexts. A planning call is not judged, and needs none."""
    if not turn.is_synthesis:
        turn.instructions, turn.other_evidence = None, []
        return
    if not (turn.tool_calls or turn.earlier_tool_calls):
        return
    calls = (EarlierEvidence, turn.earlier_tool_calls), (ToolResult, turn.tool_calls)
    errors = [kind(call.error, call.name) for kind, made in calls for call in made if call.error]
    turn.other_evidence = [*turn.other_evidence, *errors]


def _unread_turn(record: Record, error: Exception) -> Turn:
    try:
        turn = read_common(record.parts[0], FIELDS_BY_KIND[record.kind])
    except Exception:
        turn = Turn()
    turn.parse_ok = False
    turn.parse_error = describe(error)
    return turn
