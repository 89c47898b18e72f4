"""A scripted chat service on loopback, which answers in JSON or streams its events."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: object
    body: object
    size: int


class Reply(NamedTuple):
    chunks: list
    content_type: str = "application/json"
    status: int = 200
    headers: dict = {}  # noqa: RUF012
    pause_seconds: float = 0  # before each chunk
    hangs_up: bool = False  # before the closing chunk


def json_reply(body, status=200, **options):
    return Reply([json.dumps(body)], status=status, **options)


def stream(*events, **options):
    """An event is an object, raw text, or a pair of its name and either."""
    return Reply([*map(_frame, events)], "text/event-stream", **options)


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"object": "chat.completion.chunk", "model": "gpt-4o-mini", "choices": [choice]}


def agent_stream(answer, *tools, **options):
    """The Vercel AI SDK's events. A tool is its name, its arguments and its result."""
    events = [{"type": "start"}]
    for number, (name, arguments, result) in enumerate(tools):
        call = {"toolCallId": f"call_{number}"}
        events.append(call | {"type": "tool-input-available", "toolName": name, "input": arguments})
        events.append(call | {"type": "tool-output-available", "output": result})
    pieces = [answer[start : start + 5] for start in range(0, len(answer), 5)] or [""]
    events += [{"type": "text-delta", "id": "t", "delta": piece} for piece in pieces]
    return stream(*events, {"type": "finish"}, "[DONE]", **options)


def _frame(event):
    name, data = event if isinstance(event, tuple) else (None, event)
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    lines = "".join(f"data: {line}\n" for line in text.split("\n"))
    return f"event: {name}\n{lines}\n" if name else f"{lines}\n"


class ChatServer(ThreadingHTTPServer):
    """`with ChatServer(script) as server`, where the script turns a Request into a Reply."""

    request_queue_size = 256
    decode = staticmethod(json.loads)

    def __init__(self, script=lambda request: json_reply({"answer": "Hello."})):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.seen = script, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = self.server.decode(content) if content else None
        request = Request(self.command, self.path, self.headers, body, len(content))
        self.server.seen.append(request)
        reply = self.server.script(request)
        self.send_response(reply.status)
        fixed = {"Content-Type": reply.content_type, "Transfer-Encoding": "chunked"}
        for name, value in (fixed | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in filter(None, reply.chunks):
            if reply.pause_seconds:
                time.sleep(reply.pause_seconds)
            data = piece if isinstance(piece, bytes) else piece.encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if reply.hangs_up:
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    do_GET = do_PUT = do_DELETE = do_POST

    def log_message(self, *_):
        pass
