r"""Records what OpenTelemetry's OpenAI instrumentation sends, as fixtures for the tests.

A three-turn conversation runs against a scripted model on loopback, which also plays the collector.
The bodies posted to /v1/traces and /v1/logs are saved as they came. Its argument is a convention,
`messages` or `details`:

    uv run --no-project --with openai,opentelemetry-sdk,opentelemetry-exporter-otlp-proto-http \
        --with opentelemetry-instrumentation-openai-v2,opentelemetry-util-genai==0.4b0,httpx \
        scripts/record_otel_logs.py messages

The fixtures were made with openai 3.76.1, the SDK 1.46.1 and the instrumentation 2.4b0.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

FIXTURES = Path(__file__).parents[1] / "quality_pipeline_tests/formats/traces/recorded"
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
CONVENTIONS = {
    "messages": {CAPTURE: "true"},  # a log record for each message
    "details": {  # one for each call
        CAPTURE: "event_only",
        "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
    },
}
SYSTEM = "Answer from this.\n<context>\nThe shop opens at nine on weekdays.\n</context>"
QUESTIONS = ("When does the shop open?", "Where is order 7?", "Who carries it?")
ORDER = '{"order": 7, "status": "shipped", "carrier": "Posta"}'
LOOKUP = {"name": "get_order", "arguments": '{"order": 7}'}
REPLIES: list[dict[str, Any]] = [
    {"content": "The shop opens at nine on weekdays."},
    {"tool_calls": [{"id": "call_0", "type": "function", "function": LOOKUP}]},
    {"content": "Order 7 has shipped."},
    {"content": "The carrier is Posta."},
]


class ModelAndCollector(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        if self.path in ("/v1/traces", "/v1/logs"):
            (FIXTURES / f"{sys.argv[1]}-{self.path.removeprefix('/v1/')}.pb").write_bytes(body)
            self.end_headers()
            return
        is_streamed = json.loads(body).get("stream")
        message = {"role": "assistant"} | REPLIES.pop(0)
        choice = {"index": 0, "finish_reason": "stop" if "content" in message else "tool_calls"}
        reply = json.dumps(
            {
                "id": f"chatcmpl-{len(REPLIES)}",
                "model": "gpt-4o-mini-2024-07-18",
                "choices": [choice | {"delta" if is_streamed else "message": message}],
                "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
            }
        )
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\ndata: [DONE]\n\n" if is_streamed else reply).encode())


def answer(client: Any, messages: list[dict[str, Any]], *, stream: bool) -> str:
    reply = client.chat.completions.create(model="gpt-4o-mini", messages=messages, stream=stream)
    if stream:
        return "".join(chunk.choices[0].delta.content for chunk in reply)
    message = reply.choices[0].message
    if not message.tool_calls:
        return str(message.content)
    messages.append(message.model_dump(exclude_none=True))
    messages.append({"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": ORDER})
    return answer(client, messages, stream=False)


def main() -> None:
    os.environ |= CONVENTIONS[sys.argv[1]]
    server = ThreadingHTTPServer(("127.0.0.1", 0), ModelAndCollector)
    Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    resource = Resource({"service.name": "shop"})
    traces, logs = TracerProvider(resource=resource), LoggerProvider(resource=resource)
    traces.add_span_processor(
        BatchSpanProcessor(OTLPSpanExporter(f"{url}/traces"), schedule_delay_millis=60_000)
    )
    logs.add_log_record_processor(
        BatchLogRecordProcessor(OTLPLogExporter(f"{url}/logs"), schedule_delay_millis=60_000)
    )
    # These two are no dependencies of the project.
    instrumentor = import_module("opentelemetry.instrumentation.openai_v2").OpenAIInstrumentor()
    instrumentor.instrument(tracer_provider=traces, logger_provider=logs)
    client = import_module("openai").OpenAI(base_url=url, api_key="none")

    tracer, logger = traces.get_tracer("shop"), logs.get_logger("shop")
    logger.emit(body="The server has started.")
    messages = [{"role": "system", "content": SYSTEM}]
    for question in QUESTIONS:
        person = {"user.id": "u1", "session.id": "s1"}
        with tracer.start_as_current_span("POST /chat", attributes=person):
            logger.emit(body="A request has come.")
            messages.append({"role": "user", "content": question})
            text = answer(client, messages, stream=question == QUESTIONS[-1])
            messages.append({"role": "assistant", "content": text})
    traces.shutdown()
    logs.shutdown()


if __name__ == "__main__":
    main()
