"""A model on an OpenAI-compatible server, with a versioned prompt, as the thing under test."""

import os
import re
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from quality_pipeline.config import Settings, Text
from quality_pipeline.errors import TargetError
from quality_pipeline.evals.cases import Case
from quality_pipeline.evals.http_calls import (
    SUITE_HEADERS,
    HttpCall,
    HttpReply,
    check_url,
    secrets_of,
    without_secrets,
)
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.base import BaseSpec, Target, completed
from quality_pipeline.evals.targets.prompts import Prompt, PromptSpec, load_prompt
from quality_pipeline.evals.targets.replies import ReplyReader
from quality_pipeline.evals.targets.sessions import Session
from quality_pipeline.evals.templates import placeholders, render
from quality_pipeline.records import OWN_CALL_TAG, Json, Turn, without_nulls
from quality_pipeline.scoring.backends.llm.address import server_address
from quality_pipeline.user_code.deadlines import timed_out, within

if TYPE_CHECKING:
    import openai


class OpenAISpec(BaseSpec, frozen=True, tag="openai"):
    """A model on an OpenAI-compatible server. Its tool calls are recorded, but not run."""

    model: Text | None = None
    """The model, unless a variant names one."""
    base_url: Text | None = None
    """The server. By default it is `OPENAI_BASE_URL`, or else OpenAI's."""
    api_key_env: Text = "OPENAI_API_KEY"
    """The environment variable that holds the key. A local server needs none."""
    headers: dict[str, str] = {}  # noqa: RUF012 - msgspec copies it
    """Headers to send with each request."""
    prompt: Text | PromptSpec | None = None
    """The system prompt as text, or as `system` or `file` with an optional `user` template. Text
    alone that holds `{{question}}` is the user's message. Unless the prompt places them, contexts
    are numbered from `[1]` before the question, and history is sent as messages."""
    prompts: dict[str, Text | PromptSpec] = {}  # noqa: RUF012
    """Several such prompts, by version, in place of `prompt`."""
    prompt_version: Text | None = None
    """Which of `prompts` to use, unless a variant names one."""
    temperature: float | None = None
    """The temperature, unless a variant names one."""
    parameters: dict[str, Any] = {}  # noqa: RUF012
    """Other fields of the request, such as `max_tokens` or `tools`. `user: null` removes the mark
    that keeps these calls out of monitoring."""
    max_retries: Annotated[int, Meta(ge=0, le=20)] = 2
    """How many times a call is retried within the time limit. The latency is that of the last
    attempt."""

    def check(self, folder: Path) -> None:
        if self.base_url:
            check_url(self.base_url, "base_url")
        if not re.fullmatch(r"[A-Za-z_]\w*", self.api_key_env):
            raise ValueError("api_key_env: must name an environment variable, not hold the key")
        if taken := sorted(self.parameters.keys() & {"model", "messages", "temperature"}):
            raise ValueError(f"parameters: must not set {taken[0]}")
        if self.prompt and self.prompts:
            raise ValueError("prompt: give either prompt or prompts")
        self.load_prompts(folder)

    def check_variant(self, variant: Variant) -> None:
        self.settled(variant)

    def with_defaults(self, variant: Variant) -> Variant:
        """The variant, with what it leaves out taken from here."""
        only = next(iter(self.prompts)) if len(self.prompts) == 1 else None
        return Variant(
            variant.model or self.model,
            variant.prompt_version or self.prompt_version or only,
            self.temperature if variant.temperature is None else variant.temperature,
        )

    def settled(self, variant: Variant) -> Variant:
        """`with_defaults`, which raises ValueError unless that names a model and a prompt."""
        variant = self.with_defaults(variant)
        if not variant.model:
            raise ValueError("model: give one here or in each variant")
        if self.prompts and (version := variant.prompt_version) not in self.prompts:
            asked = f"there is no {version!r}" if version else "choose one"
            raise ValueError(f"prompt_version: {asked}; prompts has {', '.join(self.prompts)}")
        return variant

    def load_prompts(self, folder: Path) -> dict[str | None, Prompt]:
        loaded: dict[str | None, Prompt] = {None: Prompt()}
        for version, given in [(None, self.prompt)] if self.prompt else self.prompts.items():
            try:
                loaded[version] = load_prompt(given, folder)
            except ValueError as error:
                key = f"prompts: {version}" if version else "prompt"
                raise ValueError(f"{key}: {error}") from None
        return loaded

    def open(self, folder: Path, settings: Settings) -> AbstractContextManager[Target]:
        import openai

        key = os.environ.get(self.api_key_env, "").strip()
        address = server_address(render(self.base_url, {}))
        if not key and not address.url:
            raise ValueError(f"api_key_env: there is no key in ${self.api_key_env}")
        headers = SUITE_HEADERS | render(self.headers, {})
        if not all(text.isascii() and text.isprintable() for text in (key, *headers.values())):
            raise ValueError(
                "headers: the key or a header has a character that HTTP does not allow"
            )
        prompts = self.load_prompts(folder)
        client = openai.OpenAI(
            api_key=key or "none",  # local servers want no key, and the SDK wants some
            **address.for_sdk,
            default_headers=headers,
            max_retries=self.max_retries,
        )
        return closing(_Model(self, prompts, client, settings))


class _Model:
    def __init__(
        self,
        spec: OpenAISpec,
        prompts: dict[str | None, Prompt],
        client: "openai.OpenAI",
        settings: Settings,
    ) -> None:
        self._spec, self._prompts, self._client = spec, prompts, client
        self._reader = ReplyReader(settings)
        call = HttpCall(spec.base_url or "", headers=spec.headers)
        self._secrets = [client.api_key, *secrets_of(call)]

    def close(self) -> None:
        self._client.close()

    def applied(self, variant: Variant) -> Variant:
        spec = self._spec
        if not spec.prompts and "prompt_version" not in placeholders(self._prompts[None]):
            variant = replace(variant, prompt_version=None)  # there is nothing to choose
        return spec.with_defaults(variant)

    def answer(
        self, case: Case, variant: Variant, timeout_seconds: float, session: Session | None = None
    ) -> Turn:
        try:
            variant = self._spec.settled(variant)
            prompt = self._prompts.get(variant.prompt_version, self._prompts[None])
            # `user` marks the call as ours and, unlike a mark in the prompt, changes no answer.
            body = {"user": OWN_CALL_TAG, **self._spec.parameters} | {
                "model": variant.model,
                "messages": prompt.messages(case, variant, session),
                "temperature": variant.temperature,
            }
            body = without_nulls(body)
            reply = within(timeout_seconds, lambda: self._post(body, timeout_seconds))
            turn = self._reader.from_http(reply, variant)
            return completed(turn, case, variant, reply.latency_ms)
        except (ValueError, TargetError) as error:
            raise TargetError(without_secrets(str(error), self._secrets)) from None

    def _post(self, body: Json, seconds: float) -> HttpReply:
        import httpx2
        import openai

        host = self._client.base_url.host
        try:
            response = self._client.post(
                "/chat/completions",
                cast_to=httpx2.Response,
                body=body,
                options={"timeout": seconds},
            )
        except openai.APITimeoutError:
            raise timed_out(seconds) from None
        except openai.APIStatusError as error:
            said = error.response.text
            raise TargetError(f"HTTP {error.status_code} from {host}: {said}") from None
        except openai.OpenAIError as error:
            raise TargetError(f"no whole reply from {host}: {error.__cause__ or error}") from None
        content_type = response.headers.get("content-type", "").partition(";")[0]
        # The last attempt alone: waiting out a rate limit is not the model's latency.
        return HttpReply(content_type, response.text, response.elapsed.total_seconds() * 1000)
