"""A running chat service as the thing under test."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Literal

from quality_pipeline.config import Settings, Text
from quality_pipeline.errors import TargetError
from quality_pipeline.evals.cases import Case
from quality_pipeline.evals.http_calls import HttpCall, check_url, secrets_of, send, without_secrets
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.base import (
    BaseSpec,
    Target,
    completed,
    only_named,
    template_values,
)
from quality_pipeline.evals.targets.replies import ReplyReader
from quality_pipeline.evals.targets.reply_paths import ReplyPaths
from quality_pipeline.evals.targets.sessions import Session
from quality_pipeline.evals.templates import placeholders, render, variables
from quality_pipeline.records import Turn

_USUAL_KEYS = ("question", "history", "contexts", "model", "prompt_version", "temperature")


class HttpSpec(BaseSpec, frozen=True, tag="http"):
    """A running chat service. Cookies are kept within a conversation, but not between cases."""

    url: Text
    """The address. Redirects are not followed, and a failed request is not retried."""
    method: Literal["GET", "POST", "PUT", "get", "post", "put"] = "POST"
    """`POST`, `GET` or `PUT`."""
    headers: dict[str, str] = {}  # noqa: RUF012 - msgspec copies it
    """Headers to send. `${NAME}` is replaced by an environment variable."""
    body: Any = None
    """The request, with placeholders, sent as JSON. By default it holds those that are set of
    `question`, `history`, `contexts`, `model`, `prompt_version` and `temperature`, and in a
    conversation `session_id`."""
    reply: ReplyPaths = ReplyPaths()
    """Where an unusual reply keeps `answer`, `contexts`, `tool_calls`, `tool_results`, `usage`,
    `model`, `prompt_version`, `decision`, `cost_usd` and `error`. For a stream, `end` names its
    last event, or is `close` if it has none."""

    @property
    def has_usual_body(self) -> bool:
        return self.body is None and self.method.upper() != "GET"

    def check(self, folder: Path) -> None:
        check_url(self.url)
        if not self.has_usual_body and not placeholders([self.url, self.headers, self.body]):
            raise ValueError("body: nothing names {{question}}, so every case would ask the same")

    def check_variant(self, variant: Variant) -> None:
        named = placeholders([self.url, self.headers, self.body])
        # A model or a version may only label what is deployed; a temperature cannot.
        if variant.temperature is not None and not (self.has_usual_body or "temperature" in named):
            raise ValueError("body: a variant sets temperature, but nothing names {{temperature}}")

    def open(self, folder: Path, settings: Settings) -> AbstractContextManager[Target]:
        for name in sorted(variables([self.url, self.headers, self.body])):
            render(f"${{{name}}}", {})  # a missing secret is one mistake, not an error in each case
        return nullcontext(_Service(self, settings))


class _Service:
    def __init__(self, spec: HttpSpec, settings: Settings) -> None:
        self._spec, self._reader = spec, ReplyReader(settings, spec.reply)

    def applied(self, variant: Variant) -> Variant:
        spec = self._spec
        if spec.has_usual_body:
            return variant
        return only_named(variant, placeholders([spec.url, spec.headers, spec.body]))

    def answer(
        self, case: Case, variant: Variant, timeout_seconds: float, session: Session | None = None
    ) -> Turn:
        spec, values = self._spec, template_values(case, variant, session)
        try:
            spec.check_variant(variant)  # one from the command line was not checked at load
        except ValueError as error:
            raise TargetError(str(error)) from None
        body = spec.body
        if spec.has_usual_body:
            given = (key for key in _USUAL_KEYS if values[key] is not None)
            body = {key: f"{{{{{key}}}}}" for key in given if key != "history" or case.history}
            body |= {"session_id": "{{session_id}}"} if session else {}
        call = HttpCall(spec.url, spec.method, spec.headers, body)
        reply = send(call, values, timeout_seconds, session.cookies if session else None)
        try:
            turn = self._reader.from_http(reply, variant)
            return completed(turn, case, variant, reply.latency_ms)
        except TargetError as error:
            raise TargetError(without_secrets(str(error), secrets_of(call))) from None
