"""What every page and action gets: a wrong filter keeps its page, and an action runs once."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from quality_pipeline.digests import digest
from quality_pipeline.errors import FieldError
from quality_pipeline.web.actions import Done
from quality_pipeline.web.failures import described, is_in_place
from quality_pipeline.web.links import own_url
from quality_pipeline.web.memory import Recent

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

_OUTCOMES: Recent[Future[Response]] = Recent(1000, seconds=3600)


def page_router() -> APIRouter:
    return APIRouter(route_class=PageRoute, include_in_schema=False)


class PageRoute(APIRoute):
    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_page_or_action(request: Request) -> Response:
            if request.method != "POST":
                return await _despite_mistakes(request, handle)
            response = await _once(request, handle)
            return _without_redirect(response) if is_in_place(request) else response

        return handle_page_or_action


async def _despite_mistakes(request: Request, handle: Handler) -> Response:
    """Draws the page without the parameters that are wrong. `render` then says which they are."""
    errors: list[Exception] = []
    request.state.typed, request.state.mistakes = dict(request.query_params), []
    while True:
        try:
            response = await handle(request)
        except (FieldError, RequestValidationError) as error:
            asked = dict(request.query_params)
            if (mended := _mended(asked, error)) == asked:
                raise (errors[0] if errors else error) from None
            errors.append(error)
            request.state.mistakes.append(described(error))
            query = urlencode(mended).encode()
            request = Request({**request.scope, "query_string": query}, request.receive)
            continue
        if errors and not isinstance(response, HTMLResponse):
            raise errors[0]  # a download cannot say that it ignored a filter
        if any(not getattr(error, "instead", None) for error in errors):
            response.status_code = 400
        return response


def _mended(query: dict[str, str], error: FieldError | RequestValidationError) -> dict[str, str]:
    if isinstance(error, FieldError):
        wrong, instead = {*error.fields}, {name: str(v) for name, v in error.instead.items()}
    else:
        wrong, instead = {m["loc"][1] for m in error.errors() if m["loc"][0] == "query"}, {}
    return {name: value for name, value in query.items() if name not in wrong} | instead


async def _once(request: Request, handle: Handler) -> Response:
    """Runs an action, or gives the outcome of the same form that was sent before."""
    form = await request.form()
    fields = [(name, ascii(value)) for name, value in form.multi_items()]
    actor = getattr(request.state, "actor", None)
    key = id(request.app), digest(request.url.path, actor, fields)
    outcome: Future[Response] = Future()
    if (earlier := _OUTCOMES.setdefault(key, outcome)) is not outcome:
        return await asyncio.shield(asyncio.wrap_future(earlier))
    try:
        response = await handle(request)
    except BaseException as error:
        _OUTCOMES.pop(key)
        outcome.set_exception(error)
        raise
    if isinstance(response, Done):
        response.address(own_url(str(form.get("_origin", ""))) or referring_page(request))
    # Only a page's own form says which sending it is. A program may mean to repeat itself.
    if not (isinstance(response, Done) and form.get("_once")):
        _OUTCOMES.pop(key)
    outcome.set_result(response)
    return response


def referring_page(request: Request) -> str | None:
    """The path and query of the page that a form was on."""
    try:
        page = urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return None
    is_ours = page.netloc == request.headers.get("host")
    return own_url(f"{page.path}?{page.query}".removesuffix("?")) if is_ours else None


def _without_redirect(response: Response) -> Response:
    """A script cannot look at a redirect, and following it would use up the next page's toast."""
    if response.status_code != 303:
        return response
    plain = Response(status_code=204)
    plain.raw_headers = [h for h in response.raw_headers if h[0] != b"content-length"]
    return plain
