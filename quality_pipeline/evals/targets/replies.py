"""What a live target sent back, as a turn with its decision and cost."""

from typing import Any

from quality_pipeline.config import Settings
from quality_pipeline.errors import RecordError, TargetError
from quality_pipeline.evals.http_calls import HttpReply
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.assembly import Assembly, dialect_of
from quality_pipeline.evals.targets.events import Event, read_events, read_json_lines
from quality_pipeline.evals.targets.reply_paths import ReplyPaths
from quality_pipeline.extract.prices import PriceTable
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.formats.bodies.sse import is_event_stream
from quality_pipeline.formats.datasets import check_row
from quality_pipeline.formats.records.record import NotARecordError
from quality_pipeline.records import Json, Turn
from quality_pipeline.text.values import as_object, parse_json, show_keys, type_name

_NO_PATHS = ReplyPaths()


class ReplyReader:
    def __init__(self, settings: Settings, paths: ReplyPaths = _NO_PATHS) -> None:
        self._paths = paths
        self._extractor = Extractor(settings.markers, settings.prices)
        self._prices = PriceTable(settings.prices)

    def from_http(self, reply: HttpReply, variant: Variant) -> Turn:
        kind, text = reply.content_type, reply.text
        if not text.strip():
            raise TargetError("the reply is empty")
        if (body := parse_json(text)) is not None and not kind.endswith(("ndjson", "jsonl")):
            return self.from_value(body, variant)
        if kind == "text/event-stream" or is_event_stream(text):
            return self._from_events(read_events(text), variant)
        if isinstance(parse_json(text.partition("\n")[0]), dict):
            return self._from_events(read_json_lines(text), variant)
        if kind in ("text/plain", "text/markdown") and not text.startswith('{"'):
            return self.from_value(text, variant)
        raise TargetError(f"the reply ({kind}) is not whole JSON, a stream or plain text: {text}")

    def from_value(self, body: Any, variant: Variant) -> Turn:
        """Text, a turn record, a provider's response, or whatever the paths describe."""
        assembly = Assembly(self._paths)
        assembly.read_whole(body)
        if (answer := assembly.answer()) is not None:
            return self._turn({"answer": answer}, assembly, variant)
        if self._paths.answer is None and isinstance(body, str):
            return self._turn({"answer": body}, assembly, variant)
        if self._paths.answer is None and isinstance(body, dict) and not dialect_of(body):
            try:
                # With a question beside it, `response` is read as the answer.
                record = check_row({"question": ""} | body, {}).fields
            except NotARecordError:
                record = {}
            except RecordError as error:
                raise TargetError(f"the reply cannot be read: {error}") from None
            if "answer" in record or record.get("error"):
                return self._turn({"answer": ""} | record, assembly, variant)
        found = f"has the keys {show_keys(body)}" if as_object(body) else f"is {type_name(body)}"
        raise self._no_answer(f"the reply {found}")

    def _from_events(self, events: list[Event], variant: Variant) -> Turn:
        assembly = Assembly(self._paths)
        assembly.read_stream(events)
        if (answer := assembly.answer()) is None and not assembly.conversation.tools.calls:
            names = dict.fromkeys(event.name or "message" for event in events)
            raise self._no_answer(f"the stream has the events {show_keys(names)}")
        return self._turn({"answer": answer or ""}, assembly, variant)

    def _no_answer(self, found: str) -> TargetError:
        place = self._paths.places().get("answer")
        wanted = " ".join(filter(None, (place.event, place.path))) if place else "answer"
        return TargetError(f"there is no `{wanted}`: {found}")

    def _turn(self, record: Json, assembly: Assembly, variant: Variant) -> Turn:
        calls, conversation = assembly.calls, assembly.conversation
        record = record | assembly.fields
        if "tool_calls" not in record or self._paths.tool_calls or self._paths.tool_results:
            record["tool_calls"] = [call._asdict() for call in conversation.tools.calls]
        turn = self._extractor.extract("turn", record)
        turn.model = turn.model or (calls[-1].model if calls else None) or variant.model
        if turn.contexts is None:
            turn.contexts = conversation.documents
        if calls and calls[-1].declined:
            turn.decision = "abstain"
        turn.usage = [used._replace(model=used.model or turn.model) for used in assembly.usage()]
        if turn.usage:
            turn.input_tokens = sum(
                used.input_tokens + used.cache_read_tokens + used.cache_write_tokens
                for used in turn.usage
            )
            turn.output_tokens = sum(used.output_tokens for used in turn.usage)
        if "cost_usd" not in record:
            billed = [call.cost_usd for call in calls if call.cost_usd is not None]
            is_billed = billed and len(billed) == len(calls)
            turn.cost_usd = sum(billed) if is_billed else self._prices.cost_of(turn)
        return turn
