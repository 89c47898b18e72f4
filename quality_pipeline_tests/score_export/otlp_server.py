"""An OTLP/HTTP receiver of logs on loopback, as strict as the schema and the event's convention."""

import gzip

from google.protobuf.unknown_fields import UnknownFieldSet
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from quality_pipeline_tests.chat_server import ChatServer, Reply

PROTOBUF = "application/x-protobuf"
VALUE = "gen_ai.evaluation.score.value"
TEXTS = {"gen_ai.evaluation.name", "gen_ai.evaluation.explanation", "gen_ai.response.id"}
TEXTS |= {"gen_ai.conversation.id", "error.type", "event.name", "deployment.environment.name"}


def protobuf_reply(message, status=200, **options):
    return Reply([message.SerializeToString()], PROTOBUF, status, **options)


class OtlpServer(ChatServer):
    decode = staticmethod(bytes)

    def __init__(self):
        super().__init__(self._route)
        self.bodies, self.events = [], []
        self.interruptions = []  # replies that come before any real one
        self.most_records = 10**6

    def _route(self, request):
        if self.interruptions:
            return self.interruptions.pop(0)
        if not request.path.partition("?")[0].endswith("/v1/logs"):
            return protobuf_reply(Status(message="not found"), 404)
        if request.headers["Content-Type"] != PROTOBUF:
            return protobuf_reply(Status(message="unsupported"), 415)
        is_packed = request.headers["Content-Encoding"] == "gzip"
        body = gzip.decompress(request.body) if is_packed else request.body
        try:
            events = _events(ExportLogsServiceRequest.FromString(body))
        except AssertionError as error:
            return protobuf_reply(Status(message=str(error)), 400)
        if len(events) > self.most_records:
            return protobuf_reply(Status(message="too large"), 413)
        self.bodies.append(body)
        self.events += events
        return Reply([], PROTOBUF)


def _events(request):
    _check_known(request)
    scopes = [scope for resource in request.resource_logs for scope in resource.scope_logs]
    assert scopes, "an empty envelope"
    assert all(scope.log_records and scope.scope.name for scope in scopes), "an empty scope"
    return [_event(record) for scope in scopes for record in scope.log_records]


def _check_known(message):
    assert not len(UnknownFieldSet(message)), "a field that the schema lacks"
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                _check_known(inner)


def _event(record):
    assert record.event_name == "gen_ai.evaluation.result", "another event"
    assert record.time_unix_nano, "no time"
    assert record.observed_time_unix_nano, "no observed time"
    assert not record.HasField("body"), "the event has no body"
    ids = (len(record.trace_id), len(record.span_id))
    assert ids in ((0, 0), (16, 0), (16, 8)), "ids of the wrong size"
    event = {}
    for pair in record.attributes:
        kind = pair.value.WhichOneof("value")
        assert pair.key not in event, "a repeated attribute"
        assert pair.key in (*TEXTS, VALUE) or pair.key.startswith("quality_pipeline."), pair.key
        assert kind == ("double_value" if pair.key == VALUE else "string_value"), pair.key
        event[pair.key] = getattr(pair.value, kind)
    assert event.get("gen_ai.evaluation.name"), "no name"
    assert (VALUE in event) != ("error.type" in event), "neither a value nor an error, or both"
    return event | {"trace": record.trace_id.hex(), "span": record.span_id.hex()}
