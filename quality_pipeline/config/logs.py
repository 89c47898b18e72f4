"""Where logs come from, and how to read them."""

import re
import zoneinfo
from datetime import UTC, date, datetime
from typing import Annotated, Literal

from msgspec import Meta

from quality_pipeline.config.base import Dollars, Field, Section, Text


class MarkerSettings(Section, frozen=True):
    synthesis: Text | None = None
    """Text that appears only in the requests that answer the user. A call without it is a planning
    call, which is not judged."""
    context_start: Text | None = None
    """Text that comes just before the contexts in a prompt. When it is set, the built-in layouts
    are not looked for."""
    context_end: Text | None = None
    """Text that comes just after the contexts. By default they run to the question, or to the end
    of the message."""
    chunk: Text | None = None
    """A regular expression for the header that starts each context. It may have groups named
    `source`, `title` and `score`."""
    score: Text | None = None
    """Text that comes just before a context's retrieval score."""
    refusals: tuple[Text, ...] = ()
    """More phrases that mark an answer as a refusal. Letter case is ignored, and they apply to
    every log format."""

    def __post_init__(self) -> None:
        if self.context_end and not self.context_start:
            raise ValueError("context_end needs context_start")
        try:
            if self.chunk:
                re.compile(self.chunk)
        except re.error as error:
            raise ValueError(f"chunk is not a regular expression: {error}") from None


class InputSettings(Section, frozen=True):
    first_day: date = date(2020, 1, 1)
    """The first daily partition. Older records are set aside. Reload Dagster after a change."""
    timezone: str = "UTC"
    """The zone of times that name none, such as `Europe/Paris`. Days are always UTC days."""
    date_order: Literal["day_first", "month_first"] | None = None
    """How to read `03/04/2026`."""
    encoding: Text = "utf-8"
    """The text encoding of CSV and TSV files, such as `cp1252` or `utf-16`."""
    trace_quiet_seconds: Annotated[float, Meta(ge=0, le=604_800)] = 600
    """A trace without its root span or answer is complete this long after its last span ended."""

    def __post_init__(self) -> None:
        if self.first_day > datetime.now(UTC).date():
            raise ValueError(f"first_day ({self.first_day}) must not be in the future")
        try:
            zoneinfo.ZoneInfo(self.timezone)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(
                f"timezone {self.timezone!r} is unknown; use a name such as 'Europe/Paris'"
            ) from None
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"encoding {self.encoding!r} is unknown") from None


class Price(Section, frozen=True):
    """Dollars for a million tokens. Cached input costs what input does, unless it is given."""

    input: Dollars
    """For input tokens."""
    output: Dollars
    """For output tokens."""
    cache_read: Dollars | None = None
    """For input read from the cache, if it differs from `input`."""
    cache_write: Dollars | None = None
    """For input written to the cache, if it differs from `input`."""


class SqlSource(Section, frozen=True):
    name: Text
    """A name of your choice. In `raw_events`, the `source` of its rows is `sql:NAME`."""
    url_env: Text
    """The environment variable that holds the database's URL."""
    cursor: Text
    """A column with a time or a number that grows as rows are written."""
    table: Text | None = None
    """A table or view, with or without its schema. Give this or `query`."""
    query: Text | None = None
    """One `select`."""
    columns: dict[Field, Text] = {}
    """Maps a [field of a turn](input.md) to your column, as in `question = "prompt"`."""
    overlap: Annotated[int, Meta(ge=0)] = 600
    """How far back each run looks for late rows: seconds for a time, units for a number."""
    page_rows: Annotated[int, Meta(gt=0, le=100_000)] = 2_000
    """Rows read in one transaction. Rows that share a cursor value stay in one page."""

    def __post_init__(self) -> None:
        if bool(self.table) == bool(self.query):
            raise ValueError("give either table or query")
        if not re.fullmatch(r"[A-Za-z_]\w*", self.url_env):
            raise ValueError("url_env must name an environment variable, not hold the URL")


class ContextSettings(Section, frozen=True):
    record: bool = False
    """Turns the recorder on."""
    max_samples: Annotated[int, Meta(ge=1, le=100_000)] = 1_000
    """The most samples that the recorder's queue and its store each keep."""
    field: Text = "context_manifest"
    """The field of a logged turn that holds its manifest."""
    kinds: tuple[Text, ...] = ()
    """Your own kinds of item. A kind that is neither built in nor listed is stored as `other`."""
    reasons: tuple[Text, ...] = ()
    """Your own reasons for selecting or dropping an item, which are kept in the same way."""
    versions: tuple[Text, ...] = ()
    """Versions to keep besides those such as `v2.1`, a date or a commit's hash."""
