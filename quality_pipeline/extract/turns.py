"""A checked record as a turn."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from quality_pipeline.config import MarkerSettings, Price
from quality_pipeline.errors import describe
from quality_pipeline.extract.decisions import DecisionDetector
from quality_pipeline.extract.prices import PriceTable
from quality_pipeline.formats.bodies.encodings import read_bodies
from quality_pipeline.formats.call_turn import fill_from_call, unrepeated_tool_calls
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


class Extractor:
    def __init__(self, markers: MarkerSettings, prices: Mapping[str, Price] = {}) -> None:
        self._prompts = PromptReader(markers)
        self._decisions = DecisionDetector(markers.refusals)
        self._prices = PriceTable(prices)

    def extract(
        self, kind: str, fields: Json, *other_parts: Json, time: datetime | None = None
    ) -> Turn:
        """Fill all but `turn_id`. Never raises: the turn says what went wrong."""
        try:
            turn = self._read(kind, fields, other_parts)
            turn.time = time or turn.time  # prices change
            if turn.decision is None and turn.answer and turn.is_synthesis and not turn.failure:
                turn.decision = self._decisions.detect(answer_text(turn.answer))
            _add_evidence(turn)
            turn.signals = turn_signals(turn)
            if turn.cost_usd is None:
                turn.cost_usd = self._prices.cost_of(turn)
        except Exception as error:
            return _unread_turn(kind, fields, error)
        return turn

    def _read(self, kind: str, fields: Json, other_parts: Sequence[Json]) -> Turn:
        if kind == "span":
            return read_trace([fields, *other_parts], self._prompts)
        if kind == "transcript":
            return read_transcript_record(fields, self._prompts)
        for part in other_parts:  # a batch's request and its response
            fields = fields | part
        turn = read_common(fields, FIELDS_BY_KIND[kind])
        if kind == "turn":
            fill_from_turn_record(turn, fields, self._prompts)
        else:
            call = read_call(read_bodies(fields))
            fill_from_call(turn, call, self._prompts)
            turn.response_id = call.response_id
            # The model did answer; it is the log that lacks the text.
            if (missing := fields.get("missing_body")) and turn.failure == "no_final_answer":
                turn.failure, turn.parse_ok, turn.parse_error = None, False, str(missing)
            turn.unrepeated_tool_calls = unrepeated_tool_calls(turn, call)
        return turn


def _add_evidence(turn: Turn) -> None:
    """What the bot was given beside its contexts. A planning call is not judged, and needs none."""
    if not turn.is_synthesis:
        turn.instructions, turn.other_evidence = None, []
        return
    calls = (EarlierEvidence, turn.earlier_tool_calls), (ToolResult, turn.tool_calls)
    errors = [kind(call.error, call.name) for kind, made in calls for call in made if call.error]
    turn.other_evidence = [*turn.other_evidence, *errors]


def _unread_turn(kind: str, fields: Json, error: Exception) -> Turn:
    try:
        turn = read_common(fields, FIELDS_BY_KIND[kind])
    except Exception:
        turn = Turn()
    turn.parse_ok = False
    turn.parse_error = describe(error)
    return turn
