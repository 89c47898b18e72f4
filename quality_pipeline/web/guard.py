"""What every request passes first: its host, its origin, its token and its declared size."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import quote

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from quality_pipeline.config import ServeSettings
from quality_pipeline.web.failures import failure, is_for_programs, is_in_place, refusal
from quality_pipeline.web.links import link
from quality_pipeline.web.rendering import see_other
from quality_pipeline.web.routing import referring_page
from quality_pipeline.web.tokens import (
    SESSION_COOKIE,
    VARIABLES,
    Role,
    Token,
    by_secret,
    by_session,
)

_SENDING_PATHS = ("/api/events", "/api/ratings", "/api/scores", "/v1/")
_OPEN_PATHS = ("/healthz", "/sign-in", "/sign-out")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")
_HEADERS = {
    # Plotly styles its charts inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, a browser would send our own forms with a null Origin.
    "Referrer-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def needs_tokens(settings: ServeSettings) -> bool:
    """A name besides localhost means that a proxy brings other machines in."""
    return settings.require_tokens or not all(
        map(is_loopback, (settings.host, *settings.allowed_hosts))
    )


@dataclass
class Guard:
    app: ASGIApp
    settings: ServeSettings
    tokens: Sequence[Token]  # none on loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if not scope["path"].startswith("/static/"):
                    headers.setdefault("Cache-Control", "no-store")
            await send(message)

        request = Request(scope)
        refused = self._foreign(request) or self._unauthorised(request) or self._oversized(request)
        return await (refused or self.app)(scope, receive, send_with_headers)

    def _foreign(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_ours(host):
            hint = "To use another name, add it to `allowed_hosts` under [serve]."
            return refusal(request, 403, f"this server does not answer to that Host. {hint}")
        if _is_from_another_site(request, host):
            return refusal(request, 403, "requests from other sites are refused.")
        return None

    def _is_ours(self, host: str) -> bool:
        if not (found := _HOST.fullmatch(host)):
            return False
        name = found[1] or found[2]
        named = {known.lower() for known in (self.settings.host, *self.settings.allowed_hosts)}
        # Another site can point its own name at us, but never an address.
        return is_loopback(name) or name in named or bool(self.tokens and _address(name))

    def _unauthorised(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if not self.tokens or path in _OPEN_PATHS or path.startswith("/static/"):
            return None
        roles = _allowed_roles(request.method, path)
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        token = (
            by_secret(self.tokens, secret)
            if scheme.lower() == "bearer"
            else by_session(self.tokens, request.cookies.get(SESSION_COOKIE, ""))
        )
        if token and token.role in roles:
            request.state.actor, request.state.role = token.name, token.role
            return None
        variables = " or ".join(VARIABLES[role] for role in roles)
        needed = f"this needs `Authorization: Bearer TOKEN`, with one of {variables}."
        if token and token.role == "viewer":
            return refusal(request, 403, f"Your token only reads. This needs one of {variables}.")
        if token:
            return refusal(request, 403, needed)
        if is_for_programs(request) or is_in_place(request) or scheme.lower() == "bearer":
            return refusal(request, 401, needed, {"WWW-Authenticate": "Bearer"})
        if request.method == "GET":
            return see_other(link("/sign-in", next=link(quote(path), request.query_params)))
        return see_other(link("/sign-in", next=referring_page(request), unsent="true"))

    def _oversized(self, request: Request) -> Response | None:
        """A body that declares no length is counted as it is read, further in."""
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > self.settings.max_body_bytes:
            return failure(request, 413, too_large(self.settings))
        return None


def _allowed_roles(method: str, path: str) -> tuple[Role, ...]:
    if method in ("GET", "HEAD"):
        return "reader", "viewer"
    return ("sender",) if path.startswith(_SENDING_PATHS) else ("reader",)


def too_large(settings: ServeSettings) -> str:
    return f"the body is over the limit of {settings.max_body_mb} MB (`max_body_mb` under [serve])."


def _is_from_another_site(request: Request, host: str) -> bool:
    """Browsers say where a request comes from, and no page can change that. Programs do not say."""
    header = request.headers.get
    if header("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
        return True
    follows_a_link = request.method == "GET" and header("sec-fetch-dest") == "document"
    return header("sec-fetch-site", "none") not in ("same-origin", "none") and not follows_a_link


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
