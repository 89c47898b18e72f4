"""Which cause accounts for a firing. One is named only if chance cannot have put it first."""

from collections.abc import Mapping
from math import sqrt
from typing import NamedTuple, get_args

from quality_pipeline.monitor.firings import Diagnosis
from quality_pipeline.records import Cause
from quality_pipeline.stats import Z_95, chance_of_count

_CAUSES: tuple[Cause, ...] = get_args(Cause)
_NAMED = tuple(cause for cause in _CAUSES if cause != "unclear")
_CHANCE_OF_GROWTH = 0.005


class Part(NamedTuple):
    """The turns of a window or a baseline that have one cause, or none."""

    turns: int = 0
    bad_turns: int = 0  # those of them that count against the metric
    badness: float = 0  # by how much, in all
    empty_turns: int = 0  # those that retrieved nothing


Parts = Mapping[str, Part]


def cause_of_change(now: Parts, before: Parts) -> Diagnosis:
    """The cause whose turns grew beyond noise, and hold more than half of the metric's change."""
    size, earlier_size = (sum(part.turns for part in parts.values()) for parts in (now, before))
    scale = size / earlier_size

    def pair(name: str) -> tuple[Part, Part]:
        return now.get(name, Part()), before.get(name, Part())

    def added(name: str) -> float:
        new, old = pair(name)
        return new.badness - scale * old.badness

    def growth(name: str) -> tuple[float, float]:
        new, old = pair(name)
        return _growth(new.bad_turns, old.bad_turns, scale)

    first, second, *_ = sorted(_NAMED, key=added, reverse=True)
    count, earlier = (part.bad_turns for part in pair(first))
    if (
        added(first) > max(sum(map(added, sorted({*now, *before}))), 0) / 2
        and _leads(growth(first), growth(second))
        and chance_of_count(count, count + earlier, scale / (1 + scale)) <= _CHANCE_OF_GROWTH
    ):
        return Diagnosis(first, size, _counts(now), earlier_size, earlier)
    return Diagnosis("unclear", size, _counts(now), earlier_size)


def cause_of_most(now: Parts, shortfall: float) -> Diagnosis:
    """The cause that most of the bad turns have, if they can make up half of the shortfall.

    That is how many turns' worth the figure is past its limit.
    """
    counts, size = _counts(now), sum(part.bad_turns for part in now.values())
    first, second, *_ = sorted(_NAMED, key=lambda cause: counts.get(cause, 0), reverse=True)
    most, next_most = counts.get(first, 0), counts.get(second, 0)
    is_clear = most > max(size, shortfall) / 2 and _leads((most, most), (next_most, next_most))
    return Diagnosis(first if is_clear else "unclear", size, counts)


def cause_of_blind_answers(now: Part, before: Part) -> Diagnosis:
    """More answers have no context: more searches come back empty, or the bot no longer refuses."""
    scale = now.turns / before.turns
    added, _ = _growth(now.bad_turns, before.bad_turns, scale)
    emptied = _growth(now.empty_turns, before.empty_turns, scale)
    cause: Cause = "unclear"
    if emptied[0] > added / 2 and _leads(emptied, (0, 0)):
        cause = "retrieval"
    elif emptied[0] < added / 2 and _leads((added, 0), emptied):
        cause = "generation"
    return Diagnosis(cause, now.turns, {cause: now.empty_turns}, before.turns, before.empty_turns)


def _growth(count: int, earlier: int, scale: float) -> tuple[float, float]:
    """The turns beyond what the baseline predicts, and the variance of that."""
    return count - scale * earlier, count + scale**2 * earlier


def _leads(first: tuple[float, float], second: tuple[float, float]) -> bool:
    """Whether one count is above another beyond noise. Each comes with its variance."""
    return first[0] - second[0] > Z_95 * sqrt(first[1] + second[1])


def _counts(parts: Parts) -> dict[Cause, int]:
    counts = {cause: parts.get(cause, Part()).bad_turns for cause in _CAUSES}
    return {c: counts[c] for c in sorted(counts, key=lambda c: -counts[c]) if counts[c]}
