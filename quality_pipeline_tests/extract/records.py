"""Records to test with, and the way from a record to its turn."""

import base64
import json

import zstandard

from quality_pipeline.config import MarkerSettings
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.formats.records.record import check_record

MARKERS = {
    "synthesis": "Answer from the documents",
    "context_start": "<context>",
    "context_end": "</context>",
    "chunk": r"^\[(?P<source>[^\]]+)\]",
    "score": "score=",
}
SEARCH = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": "{}"}}


def extract(record, **markers):
    checked = check_record(record)
    return Extractor(MarkerSettings(**markers)).extract(checked.kind, checked.fields)


def texts(turn):
    return None if turn.contexts is None else [context.text for context in turn.contexts]


def system(content):
    return {"role": "system", "content": content}


def user(content):
    return {"role": "user", "content": content}


def completion(content="It ships today.", **message):
    reply = {"role": "assistant", "content": content, **message}
    return {
        "object": "chat.completion",
        "created": 1790000000,
        "model": "small-2026",
        "choices": [{"index": 0, "finish_reason": "stop", "message": reply}],
        "usage": {"prompt_tokens": 12, "completion_tokens": 4},
    }


def event(*messages, response=None):
    request = {"model": "small", "messages": list(messages or [user("When does it ship?")])}
    return {"request": request, "response": completion() if response is None else response}


def stream(*deltas, done=True):
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    frames = [*map(json.dumps, chunks), *(["[DONE]"] if done else [])]
    return "".join(f"data: {frame}\n\n" for frame in frames)


def as_base64(data):
    return base64.b64encode(data).decode()


def as_zstd(text):
    return as_base64(zstandard.compress(text.encode()))
