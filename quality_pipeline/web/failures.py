"""A failure as a page for people, as JSON for programs, and as a Status for OTLP exporters."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from quality_pipeline.errors import NotFoundError, QualityError, StaleError, UsageError
from quality_pipeline.reports.spelling import sentence
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import media_type

PROTOBUF = "application/x-protobuf"

_LISTED_MISTAKES = 5
_PROGRAM_PATHS = ("/api/", "/v1/", "/metrics", "/healthz", "/openapi.json")


class Failure(BaseModel):
    message: str


def is_for_programs(request: Request) -> bool:
    return str(request.scope["path"]).startswith(_PROGRAM_PATHS)


def is_in_place(request: Request) -> bool:
    """Whether static/forms.js sent it, and will show the outcome in the form."""
    return "x-in-place" in request.headers


def otlp_response(request: Request, message: Message, status: int = 200) -> Response:
    """In the encoding that the request used."""
    if media_type(request) == PROTOBUF:
        return Response(message.SerializeToString(), status, media_type=PROTOBUF)
    return JSONResponse(MessageToDict(message), status)


def refusal(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    """Never a page, which would name the project. As JSON, OTLP's Status is a `Failure`."""
    message = message.encode(errors="replace").decode()
    response = otlp_response(request, Status(message=message), status)
    response.headers.update(headers or {})
    return response


def failure(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    if is_in_place(request):
        return refusal(request, status, sentence(message), headers)
    is_stranger = request.app.state.tokens and not hasattr(request.state, "actor")
    if is_for_programs(request) or is_stranger:
        return refusal(request, status, message, headers)
    title = HTTPStatus(status).phrase.capitalize()
    response = render(request, "error", status, title=title, message=message)
    response.headers.update(headers or {})
    return response


def add_failure_handlers(app: FastAPI) -> None:
    for kind in (QualityError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    match error:
        case StaleError() if is_in_place(request):
            said = {"message": sentence(str(error)), "version": error.version, "newer": error.newer}
            return JSONResponse(said, 409)
        case StaleError():
            return failure(request, 409, str(error))
        case NotFoundError():
            return failure(request, 404, str(error))
        case UsageError():
            return failure(request, 400, str(error))
        case QualityError():
            return failure(request, 503, str(error))
        case HTTPException():
            return failure(request, error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return failure(request, 400, described(error))
    return failure(request, 500, "something went wrong. The server's log has the details.")


def described(error: QualityError | RequestValidationError) -> str:
    """What is wrong, without the values, which may be conversation text."""
    if isinstance(error, QualityError):
        return str(error)
    return "; ".join(
        f"{'.'.join(map(str, mistake['loc'][1:] or mistake['loc']))}: {mistake['msg']}"
        for mistake in error.errors()[:_LISTED_MISTAKES]
    )
