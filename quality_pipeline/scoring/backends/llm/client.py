"""The connection to the judge's server."""

import os
import re
from string import Template

import openai

from quality_pipeline.config import JudgeSettings
from quality_pipeline.errors import QualityError
from quality_pipeline.scoring.backends.llm.failures import Response

_NO_KEY = "none"  # local servers want no key, and the SDK wants some
_HEADER_TEXT = re.compile(r"[ -~]*")


class MissingSecretError(QualityError):
    """The environment lacks what a request needs."""


def open_client(settings: JudgeSettings) -> openai.AsyncOpenAI:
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
        base_url=settings.base_url,
        default_headers=headers,
        timeout=settings.timeout_seconds,
        max_retries=0,  # the SDK's retries would multiply ours, and escape the budget
    )


def failed_response(error: openai.APIError, client: openai.AsyncOpenAI) -> Response:
    if not isinstance(error, openai.APIStatusError):
        return Response(None, f"{error.message.rstrip('.').lower()} at {client.base_url.host}")
    body = error.response.text
    if len(client.api_key) > len(_NO_KEY):  # servers quote the key that they refuse
        body = body.replace(client.api_key, "***")
    return Response(error.status_code, body, error.response.headers)
