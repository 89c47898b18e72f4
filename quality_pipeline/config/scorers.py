"""`[scorers]`: a team's own criteria."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from quality_pipeline.config.base import Section, Share, Text
from quality_pipeline.config.checks import Checks
from quality_pipeline.config.judge import TurnFilter
from quality_pipeline.config.mistakes import explain_invalid
from quality_pipeline.metric_names import (
    LONGEST_NAME,
    OUTCOME_METRICS,
    RESERVED,
    SIGNAL_METRICS,
    THUMBS_DOWN,
    is_higher_better,
    is_usable_name,
)
from quality_pipeline.records import Level

_NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_-]{{0,{LONGEST_NAME - 1}}}")
# Our metrics whose table may hold a limit and nothing else, and whether higher is better.
_TAKE_A_LIMIT = {
    "context_precision": True,
    "answer_relevancy": True,
    "risk": False,
    "claim_risk": False,
    **dict.fromkeys((THUMBS_DOWN, *SIGNAL_METRICS, *OUTCOME_METRICS.values()), False),
    OUTCOME_METRICS["resolved"]: True,
}
_LIMITS = {"warn_below", "warn_above"}
_KEY_OF_TYPE = {"rubric": "criterion", "checks": "expect", "python": "function"}


class ScorerSettings(Section, frozen=True):
    type: Literal["rubric", "checks", "python", "own"] | None = None
    """Leave it out if the table is named after a [ready scorer](../how-to/scorers.md)."""
    enabled: bool = True
    """With `false`, it scores no live turn. You can still [try it](../how-to/scorers.md)."""
    criterion: Annotated[str, Meta(pattern=r"\S", max_length=4000)] | None = None
    """For a rubric: what a good answer does, in a sentence or two."""
    expect: Checks | None = None
    """For checks: any of the [deterministic checks](checks.md)."""
    function: Text | None = None
    """For Python: `file.py:function`, from the project's folder, or `module:function`."""
    note: Annotated[str, Meta(pattern=r"\S", max_length=4000)] | None = None
    """For a ready rubric: what the LLM should know, such as your bot's scope or its tone."""
    level: Level = "turn"
    """What is scored: each turn, or each [conversation](../how-to/conversations.md)."""
    sample_rate: Share = 1.0
    """The share of turns that is scored. The others are skipped as `not_sampled`."""
    include: TurnFilter = TurnFilter()
    """Only turns that match every key are scored. `[select]` applies as well."""
    exclude: TurnFilter = TurnFilter()
    """A turn that matches any key is not scored."""
    higher_is_better: bool = True
    """With `false`, a rise is what `quality_drop` reports, and the worst turns are the highest."""
    warn_below: Share | None = None
    """`score_threshold` warns when the mean of 24 hours is below this."""
    warn_above: Share | None = None
    """`score_threshold` warns when the mean of 24 hours is above this."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 10
    """For Python: the limit on one turn."""
    version: str = ""
    """Change this to start a new series, as after editing a file that your function imports."""

    def __post_init__(self) -> None:
        for kind, key in _KEY_OF_TYPE.items():
            if self.type == kind and getattr(self, key) is None:
                raise ValueError(f'type = "{kind}" needs {key}')
            if self.type != kind and getattr(self, key) is not None:
                raise ValueError(f'{key} needs type = "{kind}"')
        if self.type and self.note:
            raise ValueError("note is for a ready scorer, which has no type")
        if not self.higher_is_better and self.type not in ("python", "own"):
            raise ValueError("higher_is_better is for Python and your own scores; here 1 is good")
        if self.warn_below is not None and not self.higher_is_better:
            raise ValueError("lower is better, so write warn_above in place of warn_below")
        if self.warn_above is not None and self.higher_is_better:
            raise ValueError("warn_above needs higher_is_better = false")


def read_scorers(tables: Mapping[str, Any]) -> dict[str, ScorerSettings]:
    """Reads `[scorers]`, where `true` or a note stands for a ready scorer. Raises ValueError."""
    found = {}
    for name, given in tables.items():
        short = {bool: "enabled", str: "note"}.get(type(given))
        table = {short: given} if short else given
        is_limit = name in _TAKE_A_LIMIT and isinstance(table, dict) and table.keys() <= _LIMITS
        if is_limit:
            table = table | {"type": "own", "higher_is_better": _TAKE_A_LIMIT[name]}
        elif isinstance(table, dict) and table.get("type") == "own":
            table = {"higher_is_better": is_higher_better(name)} | table
        try:
            found[name] = msgspec.convert(table, ScorerSettings)
        except msgspec.ValidationError as error:
            raise ValueError(f"scorers.{name}: {explain_invalid(error, ScorerSettings)}") from None
        if is_limit:
            continue
        if found[name].level == "conversation" and found[name].type not in _KEY_OF_TYPE:
            raise ValueError(f"scorers.{name}: that level is for a rubric, checks or Python.")
        if name == "faithfulness":
            raise ValueError("scorers.faithfulness: its limit is [rules] faithfulness_warn.")
        if name.lower() in RESERVED:
            raise ValueError(f"scorers.{name}: the name is one of ours. Choose another.")
        if not (is_usable_name(name) if found[name].type == "own" else _NAME.fullmatch(name)):
            raise ValueError(
                f"scorers.{name}: a name is a letter, then letters, digits, _ or -, "
                f"and at most {LONGEST_NAME} in all."
            )
    return found
