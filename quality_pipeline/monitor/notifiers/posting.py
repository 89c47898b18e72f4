"""One HTTP request to a receiver, and what its answer means."""

import logging
import re
import threading
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager

from quality_pipeline.config import Notifier
from quality_pipeline.monitor.notifiers.message import SENDER, NotSentError, secret
from quality_pipeline.scoring.backends.llm.failures import retry_after

_GATEWAY_ERRORS = (502, 503, 504)
_REST_SECONDS = 120  # after a 429 that names no time, as PagerDuty's does

# The client logs each URL at INFO, and ours can be secrets.
logging.getLogger("httpx2").addFilter(lambda _: threading.current_thread().name != SENDER)


def post(
    notifier: Notifier,
    body: bytes,
    *,
    final: Container[int],
    headers: Mapping[str, str] | None = None,
    default_url: str = "",
) -> None:
    """`final` holds the statuses that the service says not to retry. No redirect is followed."""
    import httpx2

    url = secret(notifier.url_env) if notifier.url_env else notifier.url or default_url
    sent = {"content-type": "application/json", "user-agent": SENDER, **(headers or {})}
    timeout = notifier.timeout_seconds
    with (
        explaining_failure(notifier.url_env or "url", timeout),
        httpx2.stream("POST", url, content=body, headers=sent, timeout=timeout) as response,
    ):
        if response.is_success:
            return
        said = next(response.iter_text(), "").strip()

    status, wait = response.status_code, retry_after(response.headers)
    # Only a few plain words, such as no_service, are kept: an error page may repeat the URL.
    is_plain = re.fullmatch(r"[A-Za-z_ ]{1,60}", said) and not any(
        len(part) > 8 and part in said for part in re.split(r"\W", url)
    )
    reason = f"HTTP {status} ({said})" if is_plain else f"HTTP {status}"
    if status in final:
        raise NotSentError(reason, "refused")
    if status == 429 or wait is not None:
        raise NotSentError(reason, "throttled", _REST_SECONDS if wait is None else wait)
    raise NotSentError(reason, "down" if status in _GATEWAY_ERRORS else "passing")


@contextmanager
def explaining_failure(url_name: str, timeout: float) -> Iterator[None]:
    """Turns a request that got no answer into a NotSentError."""
    import httpx2

    try:
        yield
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
        problem = f"{url_name} does not hold a URL like https://host/path"
        raise NotSentError(problem, "unset") from None
    except httpx2.TimeoutException:
        raise NotSentError(f"no answer within {timeout:g} s", "down", is_unsure=True) from None
    except httpx2.ConnectError as error:
        why = re.sub(r"'[^']*'", "the host", str(error))  # TLS quotes it, and it may be secret
        raise NotSentError(f"cannot connect: {why}", "down") from None
    except httpx2.HTTPError as error:
        problem = f"the connection failed ({type(error).__name__})"
        raise NotSentError(problem, "down", is_unsure=True) from None
