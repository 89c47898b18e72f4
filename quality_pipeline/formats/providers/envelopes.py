"""What surrounds a reply in any dialect: its chunks, its errors, and the model asked for."""

import re
from urllib.parse import unquote

from quality_pipeline.formats.bodies.aws_stream import unwrapped
from quality_pipeline.formats.bodies.encodings import Bodies, Body
from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_name, as_object, first_present, parse_json

_AWS_ERROR_KEYS = frozenset({"message", "Message", "__type", "code"})
_MODEL_IN_URL = re.compile(
    r"/model/([^?]{1,2048}?)/(?:converse|invoke)"  # Bedrock
    r"|/models/([^/:?]++):"  # Gemini and Vertex
    r"|/deployments/([^/?]++)/"  # Azure
)
_MODEL_PATH = re.compile(r"(?:^|/)models/|:(?:foundation-model|inference-profile)/")
MAX_URL_CHARACTERS = 4096


def as_stream(response: Body) -> EventStream:
    """A whole response is read as a stream of one chunk."""
    if isinstance(response, dict):
        return EventStream([response])
    if isinstance(response, EventStream):
        return response
    if not isinstance(response, list):
        return EventStream([])
    chunks = (parse_json(chunk) if isinstance(chunk, str) else chunk for chunk in response)
    events = [unwrapped(chunk) for chunk in chunks if isinstance(chunk, dict)]
    return EventStream(events, saw_done="[DONE]" in response)


def error_in(chunk: Json) -> object:
    if error := chunk.get("error") or chunk.get("Error"):
        return error
    if chunk.get("object") == "error" or chunk.get("type") == "error":
        return chunk
    if len(chunk) == 1:
        [(name, details)] = chunk.items()
        if name == "detail":  # servers built on FastAPI
            return details
        if name.endswith("Exception"):
            return as_object(details) | {"code": name[0].upper() + name[1:]}
    has_message = isinstance(chunk.get("message") or chunk.get("Message"), str)
    return chunk if has_message and chunk.keys() <= _AWS_ERROR_KEYS else None


def requested_model(bodies: Bodies) -> str | None:
    """Without the path or ARN around its name, which can hold an account's id."""
    request = as_object(bodies.request)
    model = as_name(first_present(request, ("model", "modelId")))
    if not model:
        for settings in as_object(request.get("retrieveAndGenerateConfiguration")).values():
            model = model or as_name(as_object(settings).get("modelArn"))
    if not model and bodies.url:
        found = _MODEL_IN_URL.search(unquote(bodies.url[:MAX_URL_CHARACTERS]))
        model = next(filter(None, found.groups())) if found else None
    return _MODEL_PATH.split(model)[-1] if model and "/" in model else model
