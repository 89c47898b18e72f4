"""A browser trades a token for a session cookie, and gives it up again."""

import time
from typing import Annotated

from fastapi import Form, Query, Request, Response

from quality_pipeline.web.failures import is_in_place, refusal
from quality_pipeline.web.links import own_url
from quality_pipeline.web.rendering import render, see_other
from quality_pipeline.web.routing import page_router
from quality_pipeline.web.tokens import SESSION_COOKIE, SESSION_SECONDS, by_secret

_REFUSED = "That is not a reading token."

router = page_router()


@router.get("/sign-in")
def show(request: Request, wanted: Annotated[str, Query(alias="next")] = "/") -> Response:
    if not request.app.state.tokens:
        return see_other("/")
    return render(request, "sign_in", wanted=wanted)


@router.post("/sign-in")
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", wanted: Annotated[str, Form()] = "/"
) -> Response:
    found = by_secret(request.app.state.tokens, token)
    if not found or found.role == "sender":
        if is_in_place(request):
            return refusal(request, 403, _REFUSED)
        return render(request, "sign_in", 403, wanted=wanted, refusal=_REFUSED)
    response = see_other(own_url(wanted) or "/")
    response.set_cookie(
        SESSION_COOKIE,
        found.session(int(time.time()) + SESSION_SECONDS),
        httponly=True,
        samesite="lax",
        # Behind a proxy, only the browser knows that the connection is encrypted.
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
    )
    return response


@router.post("/sign-out")
def sign_out() -> Response:
    response = see_other("/sign-in")
    response.delete_cookie(SESSION_COOKIE)
    return response
