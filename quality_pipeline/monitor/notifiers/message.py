"""What every notifier is given, and how it says that a message did not arrive."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple
from urllib.parse import quote

from quality_pipeline.monitor.notices import Notice

SENDER = "quality-pipeline"
_LONGEST_URL = 2_000
_MOST_TURN_LINKS = 20  # Slack refuses a message of over 50 blocks


@dataclass
class NotSentError(Exception):
    """`reason` is stored and printed, so it holds no secret."""

    reason: str
    # refused: for good. passing: this message may do better later. down: no message would arrive
    # now. throttled: the receiver asks for a rest. unset: this process lacks a usable secret.
    kind: Literal["refused", "passing", "down", "throttled", "unset"]
    retry_after: float | None = None
    reached: Sequence[str] = ()
    is_unsure: bool = False  # it may have arrived all the same


class Message(NamedTuple):
    notice: Notice
    queued_at: datetime
    dashboard_url: str
    reached: Sequence[str] = ()
    topic_name: str | None = None  # users' text, and set only if it may be sent

    @property
    def title(self) -> str:
        return self.notice.title + (f" ({self.topic_name})" if self.topic_name else "")

    @property
    def headline(self) -> str:
        notice = self.notice
        is_trouble = notice.event in ("opened", "worse")
        return f"[{notice.severity.upper()}] {self.title}" if is_trouble else self.title

    @property
    def paragraphs(self) -> list[str]:
        topic = self.topic_name and f"topic={self.notice.topic_id}: {self.topic_name}"
        return [text for text in (topic, self.notice.detail, self.notice.next_step) if text]

    @property
    def footer(self) -> str:
        """The id that `quality warnings` takes, and the key by which a person knows a repeat."""
        notice = self.notice
        return f"id {notice.incident_id}, {notice.key}" if notice.incident_id else notice.key

    @property
    def topic_url(self) -> str | None:
        base, topic_id = self.dashboard_url.rstrip("/"), self.notice.topic_id
        return f"{base}/topics/{topic_id}" if base and topic_id is not None else None

    @property
    def all_links(self) -> list[str]:
        return [self.topic_url, *self.links] if self.topic_url else self.links

    @property
    def links(self) -> list[str]:
        """The list of warnings, then the example turns."""
        if not (base := self.dashboard_url.rstrip("/")):
            return []
        app = f"?app={quote(self.notice.app, safe='')}" if self.notice.app else ""
        linked = self.notice.turn_ids[:_MOST_TURN_LINKS]
        turns = (f"{base}/turns/{quote(turn, safe='')}{app}" for turn in linked)
        return [f"{base}/warnings", *(url for url in turns if len(url) <= _LONGEST_URL)]


class ReportMessage(NamedTuple):
    """A report, written at the time of sending. It may hold users' text, so it is never stored."""

    key: str
    queued_at: datetime
    headline: str
    paragraphs: list[str]  # the summary, for a chat; the first one can stand alone
    all_links: list[str]
    text: str  # the body of a mail, as is `html`
    html: str
    files: Mapping[str, str]  # HTML files by name
    reached: Sequence[str] = ()

    @property
    def footer(self) -> str:
        return self.key


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise NotSentError(f"the environment variable {variable} is not set", "unset")
    return value


def shortened(text: str, limit: int) -> str:
    """To a number of UTF-8 bytes, which also keeps to a limit in characters of any kind."""
    if len(encoded := text.encode()) <= limit:
        return text
    return encoded[: limit - 3].decode(errors="ignore") + "..."
