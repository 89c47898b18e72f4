"""The one place where a judge's failure is classified.

The wording picks the message and the retries. It never decides whether the turn or the server is
at fault: `outages` and `batch_results` find that out.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import NamedTuple

import msgspec

from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.llm.calls import Call
from quality_pipeline.scoring.backends.llm.cut_prompts import CutPromptError, check_prompt_was_read
from quality_pipeline.scoring.backends.llm.replies import (
    CUT_OFF,
    BadReplyError,
    NoCompletionError,
    UnfinishedError,
    read_answer,
    usage_of,
)

_DETAIL_CHARACTERS = 240
_SCANNED_CHARACTERS = 2_000

_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|_spend_limit_exceeded|budget_exceeded|"
    r"organization_usage_limit_exceeded|billing_hard_limit|credit balance is too low"
)
_BAD_KEY = re.compile(r"invalid_api_key|api key not valid|(?:invalid|incorrect) api key")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|(?:invalid|unknown) model|not a valid model|"
    r"model identifier is invalid|model\b.{0,80}(?:does not exist|not found)"
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|context (?:length|window|size)|"
    r"(?:prompt|input) is too long|request too large"
)
# A 403 that says none of this may be a firewall's or a filter's answer to one turn.
_NO_ACCESS = re.compile(r"\bkey\b|token|auth|permission|access|credential|region|country")
_TOKEN_LIMIT = re.compile(r"max_(?:completion_)?tokens")
_LIMIT_REACHED = re.compile(r"could not finish|limit (?:was )?reached")
_ECHO = re.compile(r'"input"\s*:')
_REFUSED = re.compile(
    r"unsupported|not support|n't support|unrecogni[sz]ed|unknown (?:param|field|name|arg)|"
    r"not (?:permitted|allowed)|extra_forbidden|unexpected (?:keyword|field)|deprecated|unavailable"
)


class Kind(Enum):
    THROTTLED = auto()  # slow down and retry; then the turn stays pending
    UNREACHABLE = auto()  # retry; then the turn stays pending
    UNPAID = auto()  # the turn stays pending
    SERVER_ERROR = auto()  # retry
    BAD_REPLY = auto()  # ask again
    UNFINISHED = auto()  # ask again only if the model samples
    CUT_PROMPT = auto()  # the model saw part of the turn
    REJECTED = auto()  # no retry
    REFUSED_PARAMETER = auto()  # send it again without
    FATAL = auto()  # it sounds like the account's or the settings' fault, so probe at once


NEVER_THE_TURNS = (Kind.THROTTLED, Kind.UNREACHABLE, Kind.UNPAID)
CONCLUSIVE = (Kind.UNFINISHED, Kind.CUT_PROMPT)  # the model was reached, and says what went wrong


class Response(NamedTuple):
    status: int | None  # None: no response came, and the body says what happened instead
    body: str
    headers: Mapping[str, str] = {}


class Fault(NamedTuple):
    kind: Kind
    reason: str  # a code, then the detail; for a refused parameter, its name
    retry_after: float | None = None
    is_paid: bool = False  # the model wrote a reply
    detail: str = ""

    @property
    def turns_reason(self) -> str:
        """What is stored when the fault proves to be one turn's, whatever it sounded like."""
        is_misleading = self.kind in (Kind.FATAL, Kind.REFUSED_PARAMETER)
        return f"request_rejected: {self.detail}" if is_misleading else self.reason


def classify(
    response: Response, schema: Json | None, sent: Collection[str], call: Call | None = None
) -> Fault | None:
    """None for a good reply. `sent` names the request's parameters."""
    if response.status is None:
        return Fault(Kind.UNREACHABLE, f"unreachable: {response.body}")
    status = response.status
    error = error_object(response.body)
    if status < 300:
        try:
            if call:
                check_prompt_was_read(response.body, call)
            read_answer(response.body, schema)
            return None
        except BadReplyError as bad:
            if not error:
                return _reply_fault(bad, response.body)
        # Gateways report their upstream's failure inside a 200.
        code = error.get("code")
        named = 429 if "rate_limit" in f"{code} {error.get('type')}" else 502
        status = code if isinstance(code, int) and code >= 400 else named
    # Not the whole body, which may echo the logged text.
    said = " ".join(str(error.get(key, "")) for key in ("code", "type", "param", "message"))
    said = (said if error else _ECHO.split(response.body[:_SCANNED_CHARACTERS])[0]).lower()
    said = said[:_SCANNED_CHARACTERS]
    message = " ".join(str(error.get("message") or response.body)[:_SCANNED_CHARACTERS].split())
    detail = f"HTTP {response.status}: {message[:_DETAIL_CHARACTERS]}".removesuffix(": ")
    kind, reason = _diagnosis(status, said, detail, _refused_parameter(error, said, sent))
    return Fault(kind, reason, retry_after(response.headers), detail=detail)


def _reply_fault(bad: BadReplyError, body: str) -> Fault:
    kinds = {
        NoCompletionError: Kind.SERVER_ERROR,
        UnfinishedError: Kind.UNFINISHED,
        CutPromptError: Kind.CUT_PROMPT,
    }
    # A gateway that words its own error as a completion reports no tokens for it.
    usage = usage_of(body)
    is_paid = bool(usage and usage.output_tokens)
    return Fault(kinds.get(type(bad), Kind.BAD_REPLY), str(bad), is_paid=is_paid)


def _diagnosis(status: int, said: str, detail: str, parameter: str | None) -> tuple[Kind, str]:
    if status < 500:
        if status == 402 or _QUOTA.search(said):
            kind = Kind.UNPAID if status == 402 else Kind.FATAL
            return kind, f"the account's quota is used up ({detail})"
        if status == 401 or _BAD_KEY.search(said) or (status == 403 and _NO_ACCESS.search(said)):
            return Kind.FATAL, f"the key was refused; see [judge] api_key_env ({detail})"
        if status == 413 or _TOO_LONG.search(said):
            return Kind.REJECTED, f"too_long: past the model's limit ({detail})"
        if status in (400, 422) and parameter:
            return Kind.REFUSED_PARAMETER, parameter
        if status == 400 and _TOKEN_LIMIT.search(said):
            if _LIMIT_REACHED.search(said):
                return Kind.REJECTED, f"{CUT_OFF} ({detail})"
            return Kind.FATAL, f"the model refuses [judge] max_output_tokens ({detail})"
        if status in (404, 405) or _UNKNOWN_MODEL.search(said):
            return Kind.FATAL, f"no such model; see [judge] model and base_url ({detail})"
    if status in (429, 503, 529):
        return Kind.THROTTLED, f"throttled: {detail}"
    if status == 408:
        return Kind.UNREACHABLE, f"unreachable: {detail}"
    if status >= 500:
        return Kind.SERVER_ERROR, f"server_error: {detail}"
    return Kind.REJECTED, f"request_rejected: {detail}"


def error_object(body: str) -> Json:
    """The API's own account of an error. It is empty for a proxy's page."""
    with suppress(msgspec.DecodeError, RecursionError):
        match msgspec.json.decode(body):
            case {"error": dict(error)} | [{"error": dict(error)}]:
                return error
            case {"error": str(message)} | {"message": str(message)}:
                return {"message": message}
    return {}


def _refused_parameter(error: Json, said: str, sent: Collection[str]) -> str | None:
    optional = [name for name in sent if name not in ("model", "messages")]
    # A fault in one turn's schema or limit is not a refusal of the parameter.
    sampling = [name for name in optional if name != "response_format" and "token" not in name]
    said = said.replace("json_schema", "response_format")
    named = [name for name in (optional if _REFUSED.search(said) else sampling) if name in said]
    return error["param"] if error.get("param") in named else next(iter(named), None)


def retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, TypeError):
        moment = parsedate_to_datetime(headers["retry-after"])
        return max(0.0, (moment - datetime.now(UTC)).total_seconds())
    return None
