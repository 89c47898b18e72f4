"""Langfuse's public API: keys, paging, rate limits and errors."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any

import msgspec

from quality_pipeline.config import Section, Text
from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.evals.http_calls import check_url, host_of, without_secrets
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_amount, as_count, as_object, parse_json

if TYPE_CHECKING:
    import httpx2
    import stamina

CLOUD_URL = "https://cloud.langfuse.com"
KEYS = ("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY")
PAGE_ITEMS = 50
MAX_ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 120
TIMEOUT_SECONDS = 60


# stamina logs each retry. If they all fail, the command says so once.
logging.getLogger("stamina").addHandler(logging.NullHandler())


class LangfuseSettings(Section, frozen=True):
    dataset: Text
    read: bool = True
    write: bool = False


class NotFoundError(UsageError):
    """Langfuse has no such thing, or no longer has the route."""


class TryAgainError(Exception):
    """A failure that may pass, with the pause that Langfuse asked for."""

    def __init__(self, problem: str, seconds: float | None = None) -> None:
        super().__init__(problem)
        self.seconds = seconds


def attempts(most: int = MAX_ATTEMPTS) -> Iterable["stamina.Attempt"]:
    """Tries with growing pauses, for as long as they raise TryAgainError."""
    import stamina

    return stamina.retry_context(
        on=lambda error: isinstance(error, TryAgainError) and (error.seconds or True),
        attempts=most,
        timeout=None,
        wait_initial=FIRST_PAUSE_SECONDS,
        wait_max=MAX_PAUSE_SECONDS,
        wait_jitter=FIRST_PAUSE_SECONDS,
    )


class Client:
    def __init__(self, http: "httpx2.Client", secret: str) -> None:
        self._http, self.secrets = http, [secret]
        self._name = f"Langfuse at {host_of(str(http.base_url))}"

    def get(self, path: str, **query: str | int) -> Json:
        return self._request("GET", path, params=query)

    def post(self, path: str, body: Json) -> Json:
        return self._request("POST", path, content=msgspec.json.encode(body))

    def try_once(self, method: str, path: str, body: Json | None = None) -> "httpx2.Response":
        """For a caller that keeps its own record of what is left to do."""
        content = None if body is None else msgspec.json.encode(body)
        return self._http.request(method, path, content=content)

    def pages(self, path: str, **query: str) -> Iterator[Json]:
        for page in count(1):
            reply = self.get(path, page=page, limit=PAGE_ITEMS, **query)
            items, last = (
                reply.get("data"),
                as_count(as_object(reply.get("meta")).get("totalPages")),
            )
            if not isinstance(items, list) or last is None:
                raise QualityError(f"{self._name} sent a page of {path} with no data or no meta.")
            yield from map(as_object, items)
            if page >= last or not items:
                return

    def _request(self, method: str, path: str, **content: Any) -> Json:
        try:
            for attempt in attempts():
                with attempt:
                    response = self._send(method, path, **content)
        except TryAgainError as error:
            raise QualityError(
                f"{self._name} failed {MAX_ATTEMPTS} times on {path}: {error}"
            ) from None
        return self._read(response, path)

    def _send(self, method: str, path: str, **content: Any) -> "httpx2.Response":
        import httpx2

        try:
            response = self._http.request(method, path, **content)
        except httpx2.HTTPError as error:
            raise TryAgainError(f"no reply ({error})") from None
        if response.status_code not in (408, 429) and response.status_code < 500:
            return response
        problem, asked = self._problem(response), as_amount(response.headers.get("retry-after"))
        if asked and asked > MAX_PAUSE_SECONDS:
            raise QualityError(f"{self._name} asks to wait {asked:g} s: {problem}")
        raise TryAgainError(problem, asked)

    def _read(self, response: "httpx2.Response", path: str) -> Json:
        if response.status_code == 401:
            raise UsageError(
                f"{self._name} refuses LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY. "
                "Check them, and that LANGFUSE_BASE_URL is their project's region."
            )
        if not response.is_success:
            kind = NotFoundError if response.status_code in (404, 410) else QualityError
            raise kind(f"{self._name} refuses {path}: {self._problem(response)}")
        if not isinstance(body := parse_json(response.text), dict):
            raise QualityError(f"{self._name} does not answer in JSON. Check LANGFUSE_BASE_URL.")
        return body

    def _problem(self, response: "httpx2.Response") -> str:
        return without_secrets(f"HTTP {response.status_code} {response.text}", self.secrets)


@contextmanager
def open_client(
    keys: tuple[str, str] = KEYS, own_url: str = "", timeout_seconds: float = TIMEOUT_SECONDS
) -> Iterator[Client]:
    """`keys` names the variables of the public and the secret key."""
    import httpx2

    names = (*keys, "LANGFUSE_BASE_URL", "LANGFUSE_HOST")
    public, secret, base_url, host = (os.environ.get(name, "").strip() for name in names)
    if not public or not secret:
        raise UsageError(f"Langfuse needs {names[0]} and {names[1]} in the environment.")
    url = (own_url or base_url or host or CLOUD_URL).rstrip("/")
    try:
        check_url(url)
        http = httpx2.Client(
            base_url=f"{url}/api/public/",
            auth=(public, secret),
            headers={"content-type": "application/json", "x-langfuse-ingestion-version": "4"},
            timeout=timeout_seconds,
        )
    except (ValueError, httpx2.InvalidURL):
        where = "Langfuse's URL" if own_url else "LANGFUSE_BASE_URL"
        raise UsageError(f"{where} must look like {CLOUD_URL}.") from None
    with http:
        yield Client(http, secret)
