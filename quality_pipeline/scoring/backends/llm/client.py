"""The connection to the judge's server."""

import asyncio
import os
import re
from string import Template

import httpx2
import msgspec
import openai

from quality_pipeline.config import JudgeSettings
from quality_pipeline.errors import QualityError
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.llm.address import server_address
from quality_pipeline.scoring.backends.llm.failures import Response

_NO_KEY = "none"  # local servers want no key, and the SDK wants some
_HEADER_TEXT = re.compile(r"[ -~]*")


class MissingSecretError(QualityError):
    """The environment lacks what a request needs."""


class Connection:
    """The SDK serves batches. A live call goes to its HTTP client directly, for half the CPU."""

    def __init__(self, settings: JudgeSettings) -> None:
        self._seconds = settings.timeout_seconds
        self._http = openai.DefaultAsyncHttpxClient(timeout=None)
        self.sdk = sdk = _open_sdk(settings, self._http)
        query = server_address(settings.base_url).query.encode() or None
        self._url = sdk.base_url.copy_with(path=f"{sdk.base_url.path}chat/completions", query=query)
        self._headers = httpx2.Headers(self._http.headers)
        for name, value in (*sdk.auth_headers.items(), *sdk.default_headers.items()):
            if isinstance(value, str):
                self._headers[name] = value

    async def complete(self, body: Json, idempotency_key: str) -> tuple[Response, bool]:
        """The response, and whether the request may have reached the server."""
        request = httpx2.Request(
            "POST", self._url, headers=self._headers, content=msgspec.json.encode(body)
        )
        request.headers["Idempotency-Key"] = idempotency_key
        if self._http.cookies:
            self._http.cookies.set_cookie_header(request)
        try:
            # One limit for the whole call: a server that trickles never trips one for each read.
            async with asyncio.timeout(self._seconds):
                response = await self._http.send(request)
        except TimeoutError:
            return Response(None, "no reply within [judge] timeout_seconds"), True
        except Exception as error:  # as in the SDK: TLS and proxies have error types of their own
            is_unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            return Response(None, f"connection error at {self._url.host}"), not is_unsent
        if not response.is_success:
            return _refusal(response, self.sdk), True
        return Response(response.status_code, response.text, response.headers), True


def _open_sdk(settings: JudgeSettings, http: httpx2.AsyncClient) -> openai.AsyncOpenAI:
    key = os.environ.get(settings.api_key_env, "").strip()
    if not key and not settings.base_url:
        raise MissingSecretError(f"there is no key in ${settings.api_key_env}")
    try:
        headers = {
            name: Template(value).substitute(os.environ).strip() if "${" in value else value
            for name, value in settings.headers.items()
        }
    except (KeyError, ValueError) as error:
        raise MissingSecretError(f"[judge] headers needs the variable {error}") from None
    if not all(map(_HEADER_TEXT.fullmatch, [key, *headers.values()])):
        raise MissingSecretError("the key or a header holds a character that HTTP does not allow")
    return openai.AsyncOpenAI(
        api_key=key or _NO_KEY,
        **server_address(settings.base_url).for_sdk,
        default_headers=headers,
        timeout=settings.timeout_seconds,
        max_retries=0,  # the SDK's retries would multiply ours, and escape the budget
        http_client=http,
    )


def failed_response(error: openai.APIError, client: openai.AsyncOpenAI) -> Response:
    if not isinstance(error, openai.APIStatusError):
        return Response(None, f"{error.message.rstrip('.').lower()} at {client.base_url.host}")
    return _refusal(error.response, client)


def _refusal(response: httpx2.Response, client: openai.AsyncOpenAI) -> Response:
    body = response.text
    if len(client.api_key) > len(_NO_KEY):  # servers quote the key that they refuse
        body = body.replace(client.api_key, "***")
    return Response(response.status_code, body, response.headers)
