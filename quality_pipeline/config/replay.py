"""Replay, promotion and redaction."""

import re
from typing import Any

from quality_pipeline.config.base import Section, Text


class ReplaySettings(Section, frozen=True):
    """A target has the keys of a suite's, and `evals` checks them when it is used."""

    target: dict[str, Any] | None = None
    """A [suite's target](targets.md) of the type `openai`, `http` or `python`."""
    apps: dict[str, dict[str, Any]] = {}
    """A target for each app that has its own."""


class PromoteSettings(Section, frozen=True):
    langfuse_dataset: Text | None = None
    """The [Langfuse](../how-to/langfuse.md) dataset that also gets each redacted case."""


class RedactionSettings(Section, frozen=True):
    names: tuple[Text, ...] = ()
    """Names that are always hidden."""
    patterns: tuple[Text, ...] = ()
    """Regular expressions for your own ids."""
    keep: tuple[Text, ...] = ()
    """Values that are never hidden."""

    def __post_init__(self) -> None:
        for pattern in self.patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(
                    f"patterns: {pattern!r} is not a regular expression: {error}"
                ) from None
