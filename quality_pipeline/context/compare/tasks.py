"""What a strategy is given, and what it gives back."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from quality_pipeline.config import Section, Text

Tokens = Annotated[int, Meta(ge=0, le=10**12)]
Failure = Literal["raised", "bad_plan", "timed_out", "crashed", "not_run"]


class Candidate(Section, frozen=True):
    """An item that a strategy may select."""

    id: Text
    """Its id within the task."""
    tokens: Tokens
    """Its size."""
    kind: Text = "document"
    """What it is, as in a manifest."""
    source: Text | None = None
    """Where it came from."""
    group: Text | None = None
    """A name shared by items that belong together."""
    current_request: bool = False
    """Whether it is part of what the user has just asked."""
    score: Annotated[float, Meta(ge=-1e100, le=1e100)] | None = None
    """Its relevance, on any scale. Higher is better."""
    text: str = ""
    """Its text. A strategy fails the gate if its reasons, errors or printing quote 20 characters of
    it, or all of a text of 8 to 19. Files, the network and encoded text are not watched."""


class Task(Section, frozen=True):
    id: Text
    """The task's id."""
    budget_tokens: Annotated[int, Meta(ge=1, le=10**12)]
    """The room in the prompt."""
    candidates: Annotated[tuple[Candidate, ...], Meta(min_length=1)]
    """The items to choose from."""
    kind: Text = "question"
    """The kind of request. `task-weighted` has weights for `question`, `follow_up`, `coding`,
    `analysis` and `personal`."""
    kind_budgets: dict[str, Tokens] = {}  # noqa: RUF012 - msgspec copies it
    """Budgets for kinds of item."""


class Plan(Section, frozen=True):
    selected: tuple[str, ...]
    reasons: dict[str, str | None] = {}  # noqa: RUF012 - msgspec copies it
    fallback: bool = False


class Outcome(msgspec.Struct, frozen=True):
    """One call of a strategy. One that failed is measured as a fallback to an empty prompt."""

    plan: Plan = Plan((), fallback=True)
    planning_ms: float | None = None
    failure: Failure | None = None
    detail: str = ""


def read_plan(returned: Any, task: Task) -> Plan:
    """Only ids are taken from a strategy, so costs stay the corpus's. Raises ValueError."""
    fields = dict(returned) if isinstance(returned, Mapping) else {"selected": returned}
    chosen = fields.get("selected")
    if not isinstance(chosen, list | tuple | set | frozenset):
        raise ValueError(
            f"it returned {type(returned).__name__}, not a list of candidates or their ids, "
            "or a dict with that list as `selected`"
        )
    ids = [item.id if isinstance(item, Candidate) else item for item in chosen]
    fields["selected"] = ids if isinstance(chosen, list | tuple) else sorted(ids, key=str)
    plan = msgspec.convert({key: v for key, v in fields.items() if v is not None}, Plan)
    if unknown := {*plan.selected, *plan.reasons} - {item.id for item in task.candidates}:
        raise ValueError(f"no candidate has the id {min(unknown)[:80]!r}")
    if twice := repeated(plan.selected):
        raise ValueError(f"it selected {twice!r} twice")
    return plan


def repeated(ids: tuple[str, ...] | list[str]) -> str | None:
    return next((name for name, times in Counter(ids).items() if times > 1), None)
