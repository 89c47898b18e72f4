"""`[[score_exports]]`: where scores go back to. Secrets are named here, and never held."""

import re
from datetime import date
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from quality_pipeline.config.base import Section, Text
from quality_pipeline.config.notifiers import check_keys, check_plain_url

_COMMON_KEYS = (
    *("type", "name", "url", "url_env", "first_day"),
    *("metrics", "apps", "explanations", "timeout_seconds"),
)
_KEYS = {
    "langfuse": ("public_key_env", "secret_key_env", "environment"),
    "otlp": ("headers_env", "gzip"),
}
_ENVIRONMENT = re.compile(r"(?!langfuse)[a-z0-9_-]{1,40}")


class ScoreExport(Section, frozen=True):
    type: Literal["langfuse", "otlp"]
    """The kind of receiver. A key below that names a type is for that type alone."""
    name: Annotated[str, Meta(max_length=100)] = ""
    """A unique name, by default the type. What has been sent is remembered under it, so a new name
    sends the scores again."""
    url: str = ""
    """The receiver, with no token, password or query. By default it comes from Langfuse's or
    OpenTelemetry's usual environment variables."""
    url_env: str = ""
    """The environment variable that holds the URL instead."""
    first_day: date | None = None
    """The oldest day to send. With none, it starts with the latest 14 days."""
    metrics: tuple[Text, ...] = ()
    """Only these metrics."""
    apps: tuple[str, ...] = ()
    """Only these apps. `""` stands for turns with no app."""
    explanations: bool = False
    """Also send each score's explanation, redacted. It can quote the conversation."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=60)] = 10
    """The limit on one request."""

    public_key_env: str = "LANGFUSE_PUBLIC_KEY"
    """Langfuse: the environment variable that holds the project's public key."""
    secret_key_env: str = "LANGFUSE_SECRET_KEY"
    """Langfuse: the one that holds its secret key."""
    environment: str = ""
    """Langfuse: the environment of a score whose trace names none."""

    headers_env: str = ""
    """OTLP: the environment variable that holds headers, as `name=value,name=value`."""
    gzip: bool = True
    """OTLP: compress the requests."""

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "name", self.name.strip() or self.type)
        check_keys(self, self.type, _COMMON_KEYS, _KEYS[self.type])
        if not (self.public_key_env and self.secret_key_env):
            raise ValueError("public_key_env and secret_key_env must each name a variable")
        if self.url and self.url_env:
            raise ValueError("give either url or url_env")
        check_plain_url("url", self.url)
        if self.environment and not is_langfuse_environment(self.environment):
            raise ValueError(
                "environment takes up to 40 of a-z, 0-9, _ and -, and cannot start with langfuse"
            )


def is_langfuse_environment(name: str) -> bool:
    return bool(_ENVIRONMENT.fullmatch(name))
