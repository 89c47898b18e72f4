"""Spans for tests, and the way from logged values to turns."""

import gzip
import json
from collections import defaultdict

from quality_pipeline.config import MarkerSettings
from quality_pipeline.formats.prompts.splitting import PromptReader
from quality_pipeline.formats.registry import read_records
from quality_pipeline.formats.traces import read_trace
from quality_pipeline_tests.support import shared

TRACE = "0af7651916cd43dd8448eb211c80319c"
START = 1_772_445_600 * 10**9
QUESTION = "When does the shop open?"
ANSWER = "The shop opens at nine on weekdays."


def sample(name):
    text = shared(f"formats/{name}").read_text(encoding="utf-8")
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in text.splitlines()]
    value = json.loads(text)
    return value if isinstance(value, list) else [value]


def records(values):
    return [record for value in values for record in read_records(value, {})]


def turns_of(values, **markers):
    traces = defaultdict(dict)
    for record in records(values):
        traces[record.record_id][record.part_id] = json.loads(json.dumps(record.fields))
    prompts = PromptReader(MarkerSettings(**markers))
    return {key: read_trace([*spans.values()], prompts) for key, spans in traces.items()}


def turn_of(*values, **markers):
    (turn,) = turns_of(values, **markers).values()
    return turn


def span(number, parent, attributes, start=START, **fields):
    """Later numbers start later, and the root ends last."""
    return {
        "traceId": TRACE,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"step {number}",
        "startTimeUnixNano": str(start + number * 10**6),
        "endTimeUnixNano": str(start + (number * 10**6 + 1000 if parent else 10**9)),
        "attributes": pairs(attributes),
    } | fields


def pairs(attributes):
    return [
        {"key": key, "value": {"stringValue": v if isinstance(v, str) else json.dumps(v)}}
        for key, v in attributes.items()
    ]


def otlp(*spans):
    resource = {"attributes": pairs({"service.name": "shop"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def chat(messages, *reply):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 2,
        "gen_ai.input.messages": messages,
        "gen_ai.output.messages": reply,
    }


def retrieval(*texts):
    documents = {f"retrieval.documents.{n}.document.content": t for n, t in enumerate(texts)}
    return {"openinference.span.kind": "RETRIEVER", "input.value": QUESTION} | documents


def case(name):
    """The turns of a recorded conversation, in order."""
    with gzip.open(shared(f"cases/traces/{name}.jsonl.gz")) as lines:
        values = [*map(json.loads, lines)]
    kept = {record.record_id for record in records(values) if record.makes_turn}
    return [turn for key, turn in turns_of(values).items() if key in kept]
