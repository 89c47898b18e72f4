"""One question and its streamed answer in every dialect, and the framings that carry them."""

import json
import struct
import zlib
from collections.abc import Callable
from typing import NamedTuple

from quality_pipeline_tests.extract.records import as_base64, user

QUESTION = "When does it ship?"
CHAT = {"messages": [user(QUESTION)]}
CONVERSE = {"messages": [user([{"text": QUESTION}])]}
GEMINI = {"contents": [{"role": "user", "parts": [{"text": QUESTION}]}]}


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


def sse(events):
    return "".join(f"data: {dumps(event)}\r\n\r\n" for event in events).encode()


def json_lines(events):
    return "".join(f"{dumps(event)}\n" for event in events).encode()


def json_array(events):
    return json.dumps(events, ensure_ascii=False, indent=1).encode()


def frame(name, payload, kind="event"):
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in {f":{kind}-type": name, ":message-type": kind}.items()
    )
    body = dumps(payload).encode()
    message = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message += struct.pack(">I", zlib.crc32(message)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def frames(events):
    return b"".join(frame(*named) for event in events for named in event.items())


def invoke_frames(events):
    return frames({"chunk": {"bytes": as_base64(dumps(event).encode())}} for event in events)


class Wire(NamedTuple):
    request: dict
    delta: Callable
    closing: dict
    framing: Callable

    def events(self, *pieces):
        return [*map(self.delta, pieces), self.closing]

    def record(self, data):
        return {"request": self.request, "response_base64": as_base64(data)}


def candidate(*parts, **fields):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **fields}]}


def _anthropic(text):
    return {"type": "content_block_delta", "index": 0, "delta": {"text": text}}


_END_TURN = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
WIRES = {
    "openai chat": Wire(
        CHAT,
        lambda text: {"choices": [{"delta": {"content": text}}]},
        {"choices": [{"delta": {}, "finish_reason": "stop"}]},
        sse,
    ),
    "openai completions": Wire(
        {"prompt": [QUESTION]},
        lambda text: {"choices": [{"text": text}]},
        {"choices": [{"text": "", "finish_reason": "stop"}]},
        sse,
    ),
    "responses": Wire(
        {"input": QUESTION},
        lambda text: {"type": "response.output_text.delta", "output_index": 0, "delta": text},
        {"type": "response.completed", "response": {"status": "completed", "output": []}},
        sse,
    ),
    "anthropic": Wire(CHAT, _anthropic, _END_TURN, sse),
    "anthropic on bedrock": Wire(CHAT, _anthropic, _END_TURN, invoke_frames),
    "converse": Wire(
        CONVERSE,
        lambda text: {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}}},
        {"messageStop": {"stopReason": "end_turn"}},
        frames,
    ),
    "nova": Wire(
        CONVERSE,
        lambda text: {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}}},
        {"messageStop": {"stopReason": "end_turn"}},
        invoke_frames,
    ),
    "claude 2": Wire(
        {"prompt": f"Be brief.\n\nHuman: Hi\n\nAssistant: Hi\n\nHuman: {QUESTION}\n\nAssistant:"},
        lambda text: {"completion": text, "stop_reason": None},
        {"completion": "", "stop_reason": "stop_sequence"},
        invoke_frames,
    ),
    "titan": Wire(
        {"inputText": f"User: {QUESTION}\nBot:"},
        lambda text: {"outputText": text, "completionReason": None},
        {"outputText": "", "completionReason": "FINISH"},
        invoke_frames,
    ),
    "llama": Wire(
        {
            "prompt": f"<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n{QUESTION}"
            "<|eot_id|><|start_header_id|>assistant<|end_header_id|>"
        },
        lambda text: {"generation": text, "stop_reason": None},
        {"generation": "", "stop_reason": "stop"},
        invoke_frames,
    ),
    "mistral": Wire(
        {"prompt": f"<s>[INST] <<SYS>>Be brief.<</SYS>> {QUESTION} [/INST]"},
        lambda text: {"outputs": [{"text": text, "stop_reason": None}]},
        {"outputs": [{"text": "", "stop_reason": "stop"}]},
        invoke_frames,
    ),
    "mistral chat": Wire(
        CHAT,
        lambda text: {"choices": [{"message": {"content": text}, "stop_reason": None}]},
        {"choices": [{"message": {"content": ""}, "stop_reason": "stop"}]},
        invoke_frames,
    ),
    "cohere 1": Wire(
        {"message": QUESTION},
        lambda text: {"is_finished": False, "event_type": "text-generation", "text": text},
        {"is_finished": True, "event_type": "stream-end", "finish_reason": "COMPLETE"},
        json_lines,
    ),
    "cohere 2": Wire(
        CHAT,
        lambda text: {"type": "content-delta", "delta": {"message": {"content": {"text": text}}}},
        {"type": "message-end", "delta": {"finish_reason": "COMPLETE"}},
        sse,
    ),
    "gemini": Wire(
        GEMINI, lambda text: candidate({"text": text}), candidate(finishReason="STOP"), sse
    ),
    "gemini array": Wire(
        GEMINI, lambda text: candidate({"text": text}), candidate(finish_reason="STOP"), json_array
    ),
    "ollama": Wire(
        CHAT,
        lambda text: {"message": {"content": text}, "done": False},
        {"message": {"content": ""}, "done": True},
        json_lines,
    ),
}
