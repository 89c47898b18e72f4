"""The judge, and which turns it sees."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta

from quality_pipeline.config.base import Count, Dollars, Section, Share, Text

_BASE_URL = r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::[1-5]?\d{1,4}|:6[0-5]\d{3})?(?:/[!-~]*)?"
_OUR_PARAMETERS = {
    *("model", "messages", "response_format", "stream", "n"),
    *("max_tokens", "max_completion_tokens"),
}


class JudgeSettings(Section, frozen=True):
    enabled: bool = True
    """With `false`, no claim is judged, no rubric is scored, and their rules do not run. Earlier
    scores are kept."""
    provider: Literal["builtin", "local", "openai"] = "builtin"
    """The built-in judge, the local judge, or an LLM on an OpenAI-compatible server."""
    local_model: Text = "cross-encoder/nli-deberta-v3-xsmall"
    """The local judge's model: its name at Hugging Face, or a folder that holds it."""
    context_fields: tuple[Text, ...] = ()
    """Fields of a logged context that the judge sees beside its source, title and text."""
    sample_rate: Share = 1.0
    """The share of turns that is judged. The others are skipped as `not_sampled`."""

    model: Text | None = None
    """The model's name at the server. The LLM judge and [rubrics](../how-to/scorers.md) need it."""
    base_url: Text | None = None
    """The server's address, such as `http://localhost:8000/v1`. By default it is OpenAI's."""
    api_key_env: Text = "OPENAI_API_KEY"
    """The environment variable that holds the key. With a `base_url` it may be unset."""
    headers: dict[str, str] = {}
    """Sent with each request. `${NAME}` in a value comes from the environment."""
    concurrency: Annotated[int, Meta(gt=0, le=1000)] = 16
    """The largest number of calls that are made at once."""
    max_retries: Annotated[int, Meta(ge=0, le=20)] = 4
    """How many times one call is retried. A turn that still fails may be sent again later."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 120
    """The time limit for one attempt."""
    temperature: Annotated[float, Meta(ge=0, le=2)] = 0.0
    """The temperature of each request. If it is 0, a retry after an invalid reply uses a slightly
    higher one."""
    parameters: dict[str, Any] = {}
    """Other fields of the request, such as `{ reasoning_effort = "low" }`."""
    omit_parameters: tuple[Text, ...] = ()
    """Fields to leave out of every request. If you list `max_completion_tokens`, `max_tokens` is
    sent in its place."""
    max_output_tokens: Count = 4096
    """The limit on a reply, reasoning included."""
    max_prompt_characters: Count = 400_000
    """A longer prompt is not sent, and its turn is an error."""
    max_schema_properties: Annotated[int, Meta(ge=10)] = 100
    """The most properties that the reply's JSON schema may have. A turn that needs more is split
    over several calls."""
    reask_disputed: bool = False
    """Ask about [disputed](judges.md) claims once more."""
    redact: bool = False
    """Send the judge [code names](judges.md) in place of personal details."""
    send_instructions: bool = False
    """Show the LLM your bot's system prompt, as [evidence](judges.md). `quality init` sets it."""

    daily_budget_usd: Dollars | None = None
    """The most that may be spent in one UTC day. Both prices below must be set too."""
    input_usd_per_million: Dollars | None = None
    """The model's price for input tokens."""
    output_usd_per_million: Dollars | None = None
    """The model's price for output tokens."""
    batch: bool = False
    """Send calls through the provider's Batch API."""
    batch_wait_seconds: Annotated[float, Meta(ge=0, le=90_000)] = 10
    """How long a run waits for a batch that it has sent."""

    def __post_init__(self) -> None:
        if self.provider == "openai":
            self.check_llm()

    @property
    def is_offline(self) -> bool:
        return self.provider != "openai"

    @property
    def sees_instructions(self) -> bool:
        return self.is_offline or self.send_instructions

    def check_llm(self) -> None:
        """Raises ValueError unless the LLM's keys can be used."""
        if not self.model:
            raise ValueError('provider = "openai" needs model')
        if self.base_url and not re.fullmatch(_BASE_URL, self.base_url):
            raise ValueError("base_url must look like https://host/v1, with no password in it")
        if not re.fullmatch(r"[A-Za-z_]\w*", self.api_key_env):
            raise ValueError("api_key_env must name an environment variable, not hold the key")
        if bad := [name for name in self.headers if not re.fullmatch(r"[A-Za-z0-9_-]+", name)]:
            raise ValueError(f"headers has a name that HTTP does not allow: {bad[0]!r}")
        if taken := sorted(self.parameters.keys() & _OUR_PARAMETERS):
            raise ValueError(f"parameters must not set {taken[0]}")
        if self.daily_budget_usd is None:
            return
        if self.input_usd_per_million is None or self.output_usd_per_million is None:
            raise ValueError(
                "daily_budget_usd needs input_usd_per_million and output_usd_per_million"
            )
        if {"max_tokens", "max_completion_tokens"} <= {*self.omit_parameters}:
            raise ValueError("daily_budget_usd needs a token limit that is not in omit_parameters")


class TurnFilter(Section, frozen=True):
    app: tuple[str, ...] = ()
    """Names of apps."""
    surface: tuple[str, ...] = ()
    """Names of surfaces."""
    tag: tuple[str, ...] = ()
    """Tags. A turn matches if it has any one of them."""


class SelectSettings(Section, frozen=True):
    include: TurnFilter = TurnFilter()
    """A turn is included only if it matches every key that you set."""
    exclude: TurnFilter = TurnFilter()
    """A turn that matches any key is left out."""
