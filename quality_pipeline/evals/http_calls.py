"""A templated request to the service under test."""

import os
import time
from collections.abc import Iterable, Mapping
from functools import cache
from http.cookiejar import CookieJar
from ssl import SSLContext
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from quality_pipeline.config import Section, Text
from quality_pipeline.errors import TargetError
from quality_pipeline.evals.templates import as_text, render, render_url, variables
from quality_pipeline.records import OWN_CALL_TAG
from quality_pipeline.user_code.deadlines import timed_out, within

MAX_REPLY_BYTES = 32 * 2**20
SUITE_HEADERS = {"x-exam-tag": OWN_CALL_TAG}  # a turn that is logged with this tag is not judged
_SHORTEST_SECRET = 6
_SECRET_HEADERS = ("auth", "key", "token", "secret", "cookie")


class HttpCall(Section, frozen=True):
    url: Text
    """The address. Redirects are not followed, and a failed request is not retried."""
    method: Literal["GET", "POST", "PUT", "get", "post", "put"] = "POST"
    """`POST`, `GET` or `PUT`."""
    headers: dict[str, str] = {}  # noqa: RUF012 - msgspec copies it
    """Headers to send. `${NAME}` is replaced by an environment variable."""
    body: Any = None
    """The request, with placeholders. It is sent as JSON."""


class HttpReply(NamedTuple):
    content_type: str  # in lower case, without parameters
    text: str
    latency_ms: float


def check_url(url: str, key: str = "url") -> None:
    """Raises ValueError. A URL that starts with a variable is known only when it is used."""
    if not url.lower().startswith(("http://", "https://", "${")):
        raise ValueError(f"{key}: must start with http:// or https://")


def send(
    call: HttpCall,
    values: Mapping[str, Any],
    timeout_seconds: float,
    cookies: CookieJar | None = None,
) -> HttpReply:
    """Raises TargetError, with no secret in it, unless a whole 2xx reply comes in time."""
    try:
        url = render_url(call.url, values)
        headers = {name: as_text(text) for name, text in render(call.headers, values).items()}
        body = render(call.body, values)
        return within(
            timeout_seconds, lambda: _exchange(call, url, headers, body, timeout_seconds, cookies)
        )
    except (ValueError, TargetError) as error:
        raise TargetError(without_secrets(str(error), secrets_of(call))) from None


def secrets_of(call: HttpCall) -> list[str]:
    found = [os.environ.get(name, "") for name in variables([call.url, call.headers, call.body])]
    for name, value in call.headers.items():
        if any(word in name.lower() for word in _SECRET_HEADERS):
            found += value.split()[-1:]
    return found


def without_secrets(message: str, secrets: Iterable[str]) -> str:
    """Short enough to store. It is cut last, so that no half of a secret is left."""
    for secret in sorted(map(str.strip, secrets), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            message = message.replace(secret, "***")
    return " ".join(message.split())[:400]


def host_of(url: str) -> str:
    """Without the password, path and query, any of which may hold a secret."""
    return urlsplit(url).netloc.rpartition("@")[2]


def _exchange(
    call: HttpCall,
    url: str,
    headers: dict[str, str],
    body: Any,
    seconds: float,
    cookies: CookieJar | None,
) -> HttpReply:
    import httpx2

    ours = {"user-agent": OWN_CALL_TAG, "accept": "application/json, text/event-stream, */*"}
    content = bytearray()
    try:
        # A client for each call: one case's cookies must not reach the next.
        with httpx2.Client(
            verify=_tls(), timeout=seconds, headers=ours | SUITE_HEADERS, cookies=cookies
        ) as client:
            started = time.monotonic()
            encoded = {name.encode(): value.encode() for name, value in headers.items()}
            with client.stream(call.method, url, headers=encoded, json=body) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise TargetError(f"the reply is past {MAX_REPLY_BYTES // 2**20} MB")
                    if time.monotonic() - started > seconds:
                        raise timed_out(seconds)
            latency_ms = (time.monotonic() - started) * 1000
    except httpx2.TimeoutException:
        raise timed_out(seconds) from None
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError):
        raise TargetError("the URL or a header is not valid") from None
    except httpx2.HTTPError as error:
        problem = "the reply was cut off by" if content else "no reply from"
        raise TargetError(f"{problem} {host_of(url)}: {error}") from None
    text = content.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
    if response.is_redirect:
        location = response.headers.get("location", "").partition("?")[0]
        raise TargetError(f"HTTP {response.status_code}: redirects are not followed ({location})")
    if not response.is_success:
        raise TargetError(f"HTTP {response.status_code} from {host_of(url)}: {text}")
    content_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return HttpReply(content_type, text, latency_ms)


@cache
def _tls() -> SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
