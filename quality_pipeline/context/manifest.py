"""What a planner chose for one request, checked."""

from typing import Any

import msgspec

from quality_pipeline.errors import RecordError

METRIC_VERSION = "context-quality-v1"

_V1 = frozenset({"1", "1.0", "v1", METRIC_VERSION})
_KIND_BUDGET_KEYS = ("kind_budgets", "budgets", "budgets_by_kind", "budget_by_kind")
_LARGEST_COUNT = 10**12

Name = str | int


class Item(msgspec.Struct, gc=False):
    """Something that the planner could put in the prompt."""

    kind: str
    """What it is, such as `document` or `message`."""
    tokens: int
    """Its size, from 0 to 10¹²."""
    selected: bool
    """Whether it went into the prompt."""
    source: Name | None = None
    """Where it came from, as text or a whole number."""
    group: Name | None = None
    """A name shared by the items of this manifest that belong together, such as a tool call and its
    result."""
    reason: str | None = None
    """Why it was selected or dropped."""
    current_request: bool | None = None
    """Whether it is part of what the user has just asked."""


class Manifest(msgspec.Struct, gc=False):
    """What a planner chose for one request. `version`, if it is given, must be `v1`."""

    budget_tokens: int
    """The room in the prompt. It must be above 0."""
    items: list[Item]
    """Every candidate item, whether it was selected or not."""
    expected_sources: list[Name] | None = None
    """The sources that the answer needs. A sample that has some is called labelled."""
    kind_budgets: dict[str, int | None] | None = None
    """Budgets for kinds of item, such as `{"document": 600}`. It may also be named `budgets`,
    `budgets_by_kind` or `budget_by_kind`."""
    fallback: bool | None = None
    """Whether the planner gave up its usual method."""
    overflow: bool | None = None
    """Whether the planner knows that it overflowed. Selecting more tokens than the budget also
    counts."""
    planning_ms: float | None = None
    """How long planning took."""
    corpus_version: Name | float | None = None
    """The version of the documents. The daily view has a row for each combination of the three
    versions."""
    planner_version: Name | float | None = None
    """The version of the planner."""
    profile_version: Name | float | None = None
    """The version of the planner's settings."""


class InvalidSampleError(RecordError):
    """The message is one of three codes, and never quotes the sample."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code)
        self.detail = detail  # names fields and types only


def read_manifest(value: Any) -> Manifest:
    """Raises InvalidSampleError."""
    if not isinstance(value, dict):
        detail = str(value) if isinstance(value, RecordError) else "not a JSON object"
        raise InvalidSampleError("malformed", detail)
    version = value.get("version")
    if version is not None and str(version).strip().lower() not in _V1:
        raise InvalidSampleError("unknown_version", "version must be v1, or absent")
    budgets = next((value[key] for key in _KIND_BUDGET_KEYS if value.get(key) is not None), None)
    try:
        # Not strict, so that 100.0 is a count, as data frames write it.
        manifest = msgspec.convert(value | {"kind_budgets": budgets}, Manifest, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidSampleError("malformed", str(error)) from None
    except UnicodeError:
        raise InvalidSampleError("malformed", "not UTF-8 text") from None
    if not 0 < manifest.budget_tokens <= _LARGEST_COUNT:
        raise InvalidSampleError("inconsistent", "budget_tokens must be from 1 to 10^12")
    counts = [item.tokens for item in manifest.items]
    counts += filter(None, (manifest.kind_budgets or {}).values())
    if counts and not 0 <= min(counts) <= max(counts) <= _LARGEST_COUNT:
        raise InvalidSampleError("inconsistent", "tokens and kind_budgets must be from 0 to 10^12")
    return manifest


def why_invalid(value: Any) -> str:
    try:
        read_manifest(value)
    except InvalidSampleError as error:
        return f"{error}: {error.detail}"
    return ""
