"""Finds the slices that moved by more than noise explains, and names the one that explains it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quality_pipeline.config.rules import ShiftSettings
from quality_pipeline.monitor.figures.slices import JUDGED, SLICE_KEYS, Numbers, SliceWindows
from quality_pipeline.monitor.firings import Baseline, Firing, Scope, overlap, severity_at
from quality_pipeline.scoring.metrics import level_of
from quality_pipeline.stats import plus_four

# A new one of these replaces the old, and should be as good. Other new labels may just be harder.
_RELEASED = ("model", "prompt_version")
# In units of deviance: how much better a slice must explain the change for each further condition.
_COST_OF_A_CONDITION = 8.0
_COST_OF_A_NEW_ONE = -1.0
_NEARLY_ALL = 0.9
_SHARE_FOR_TOPICS = 0.5  # of `significance`, on top of what the other slices have
_MOST_TOPICS = 3  # more than this many at once are one trouble
_TINY = 1e-9


class _Slices(NamedTuple):
    """By slice, window and metric; `now` and `before` end in a count, a sum and squares."""

    scopes: list[Scope]
    now: Numbers
    before: Numbers
    borrowed: Numbers  # conditions with no history, whose baseline is that of the rest
    may_fire: NDArray[np.bool_]
    origins: list[int]  # for each, a slice of one app that it holds
    lenders: NDArray[np.intp]  # for each of one app, the slice whose baseline it has


def find_shifts(windows: SliceWindows, rule: str, settings: ShiftSettings) -> Iterator[Firing]:
    """A firing for each slice in which a metric has moved the bad way."""
    slices = _across_apps(_with_baselines(windows, settings.min_count))
    sign = np.array([-1 if _is_bad_to_fall(windows, name) else 1 for name in windows.metrics])
    change = sign * (_mean(slices.now) - _mean(slices.before))
    has_counts = np.minimum(slices.now[..., 0], slices.before[..., 0]) >= settings.min_count - _TINY
    has_moved = has_counts & (change >= max(settings.min_change - _TINY, _TINY))
    if not has_moved.any():
        return
    fit, evidence = np.zeros((2, *has_moved.shape))
    fit[has_moved], evidence[has_moved] = _deviances(
        slices.now[has_moved], slices.before[has_moved], settings.daily_noise
    )
    conditions = np.array([len(scope) for scope in slices.scopes])[:, None, None]
    cost = (conditions - slices.borrowed) * _COST_OF_A_CONDITION
    merit = np.where(has_moved, fit - cost - slices.borrowed * _COST_OF_A_NEW_ONE, -np.inf)
    is_topic = np.array(["topic" in scope for scope in slices.scopes])
    for window, tests in enumerate((has_counts & slices.may_fire).sum(axis=2).T):
        limits = _limits(tests, is_topic, settings.significance / windows.families)
        fired = evidence[:, window] * slices.may_fire[:, window]
        fired *= fired > limits[:, None]
        is_free = np.ones(len(slices.scopes), dtype=bool)
        while fired.any():
            first, metric = map(int, np.unravel_index(fired.argmax(), fired.shape))
            rivals = is_free & _touching(slices.scopes, slices.scopes[first])
            best = int(np.where(rivals, merit[:, window, metric], -np.inf).argmax())
            moved = (change * has_moved * is_free[:, None, None])[:, window, metric]
            best = _narrowed(best, slices.scopes, slices.now[:, window, metric], moved, limits)
            if is_topic[best]:
                best = _widened(best, slices.scopes, fired.any(axis=1), moved > 0)
            firing = _firing(windows, slices, (best, window, metric), rule, settings, fit)
            yield firing
            # Only a slice that shares no turn with this one can be a second trouble.
            is_free &= ~_touching(slices.scopes, firing.slice)
            fired = fired * is_free[:, None]


def _limits(tests: NDArray[np.intp], is_topic: NDArray[np.bool_], chance: float) -> Numbers:
    """By slice, the evidence that it must pass, after Bonferroni's correction.

    Topics share a chance of their own, so that their number costs the other slices no power.
    """
    of_topics, of_others = (
        NormalDist().inv_cdf(chance * share / max(tests[family].sum(), 1)) ** 2
        for family, share in ((is_topic, _SHARE_FOR_TOPICS), (~is_topic, 1))
    )
    return np.where(is_topic, of_topics, of_others)


def _widened(
    place: int, scopes: Sequence[Scope], has_fired: NDArray[np.bool_], has_moved: NDArray[np.bool_]
) -> int:
    """The app in place of its topic, if many of its topics fired and it has moved itself."""
    app = {"app": scopes[place]["app"]}
    fired = [s for s in compress(scopes, has_fired) if "topic" in s and s["app"] == app["app"]]
    whole = scopes.index(app)
    return whole if len(fired) > _MOST_TOPICS and has_moved[whole] else place


def _is_bad_to_fall(windows: SliceWindows, metric: str) -> bool:
    return windows.own.higher_is_better if windows.own else metric in JUDGED


def _narrowed(
    place: int, scopes: Sequence[Scope], now: Numbers, change: Numbers, limits: Numbers
) -> int:
    """The part of a slice that holds nearly all its change and stands out from the rest of it.

    Against a flawless baseline, a slice fits hardly better than all that surrounds it.
    """
    excess = change * now[:, 0]
    holds_it = (excess >= _NEARLY_ALL * excess[place]) & (now[:, 0] < now[place, 0])
    parts = [
        n for n in np.flatnonzero(holds_it).tolist() if scopes[place].items() < scopes[n].items()
    ]
    contrast, _ = _deviances(now[parts], now[place] - now[parts], 0)
    stands_out = contrast > limits[parts]
    if not stands_out.any():
        return place
    cost = np.array([len(scopes[part]) for part in parts]) * _COST_OF_A_CONDITION
    best = parts[np.where(stands_out, contrast - cost, -np.inf).argmax()]
    return _narrowed(best, scopes, now, change, limits)


def _with_baselines(windows: SliceWindows, min_count: int) -> _Slices:
    """A slice of something new is compared with the same slice without that condition."""
    scopes, now, before = windows.scopes, windows.now, windows.before
    # A canary's first few turns are no history to hold its release against.
    is_new = before[..., 0] < np.maximum(min_count, now[..., 0] / 4)
    source = np.broadcast_to(np.arange(len(scopes))[:, None, None], is_new.shape)
    borrowed, may_fire = np.zeros(is_new.shape), np.ones(is_new.shape, dtype=bool)
    for key, has_key, alone, without in _relatives(tuple(frozenset(s.items()) for s in scopes)):
        borrows = has_key[:, None, None] & is_new[alone]
        source = np.where(borrows, without[source], source)
        borrowed += borrows
        if key not in _RELEASED:
            may_fire &= ~borrows
    baseline = np.take_along_axis(before, source[..., None], axis=0)
    return _Slices(scopes, now, baseline, borrowed, may_fire, [*range(len(scopes))], source)


@lru_cache(maxsize=1)  # most days have the slices of the day before
def _relatives(
    scopes: tuple[frozenset[tuple[str, str]], ...],
) -> list[tuple[str, NDArray[np.bool_], NDArray[np.intp], NDArray[np.intp]]]:
    """By dimension: the slices that have it, and each one's place with it alone and without it."""
    places = {scope: place for place, scope in enumerate(scopes)}

    def keeping(keys: set[str]) -> NDArray[np.intp]:
        kept = (frozenset(item for item in scope if item[0] in keys) for scope in scopes)
        return np.array([places.get(scope, own) for own, scope in enumerate(kept)])

    return [
        (
            key,
            np.array([key in dict(scope) for scope in scopes]),
            keeping({"app", key}),
            keeping({*SLICE_KEYS} - {key}),
        )
        for key in SLICE_KEYS[1:]
    ]


def _across_apps(slices: _Slices) -> _Slices:
    """Adds the slices that span apps.

    Their baseline weighs each app as the window does, so that a busy day for a weak app is no fall.
    """
    members: dict[tuple[tuple[str, str], ...], list[int]] = {}
    for place, scope in enumerate(slices.scopes):
        members.setdefault(tuple(i for i in scope.items() if i[0] != "app"), []).append(place)
    groups = {key: places for key, places in members.items() if len(places) > 1}
    if not groups:
        return slices
    order = np.concatenate([*groups.values()])
    starts = np.cumsum([0, *map(len, groups.values())])[:-1]
    history = slices.before[order][..., :1]
    now = slices.now[order] * (history > 0)
    weights = now[..., :1]
    total = np.add.reduceat(now, starts)
    count = np.maximum(total[..., :1], _TINY)
    means = np.add.reduceat(weights * slices.before[order] / np.maximum(history, 1), starts) / count
    spread = np.add.reduceat(weights**2 / np.maximum(history, 1), starts)
    before = means * total[..., :1] ** 2 / np.maximum(spread, _TINY)
    return _Slices(
        [*slices.scopes, *map(dict, groups)],
        np.concatenate([slices.now, total]),
        np.concatenate([slices.before, before]),
        np.concatenate([slices.borrowed, np.minimum.reduceat(slices.borrowed[order], starts)]),
        np.concatenate([slices.may_fire, np.logical_and.reduceat(slices.may_fire[order], starts)]),
        [*slices.origins, *(places[0] for places in groups.values())],
        slices.lenders,
    )


def _deviances(now: Numbers, before: Numbers, daily_noise: float) -> tuple[Numbers, Numbers]:
    """A z score squared, without and with the daily noise.

    It comes from the quasi-binomial likelihood ratio, which holds for scores near 1.
    """
    both = now + before
    pooled = _mean(both).clip(_TINY, 1 - _TINY)
    ratio = np.zeros(pooled.shape)
    for part in (now, before):
        mean = _mean(part).clip(_TINY, 1 - _TINY)
        gap = mean * np.log(mean / pooled) + (1 - mean) * np.log((1 - mean) / (1 - pooled))
        ratio += 2 * part[..., 0] * gap
    size = np.maximum(both[..., 0], 1)
    variance = np.maximum(both[..., 2] / size - pooled**2, _TINY)
    wobble = daily_noise**2 * now[..., 0] * before[..., 0] / size
    ratio *= pooled * (1 - pooled)
    return ratio / variance, ratio / (variance + wobble)


def _mean(sums: Numbers) -> Numbers:
    return sums[..., 1] / np.maximum(sums[..., 0], _TINY)


def _touching(scopes: Sequence[Scope], scope: Scope) -> NDArray[np.bool_]:
    return np.array([overlap(other, scope) for other in scopes])


def _firing(
    windows: SliceWindows,
    slices: _Slices,
    at: tuple[int, int, int],
    rule: str,
    settings: ShiftSettings,
    fit: Numbers,
) -> Firing:
    place, window, metric = at
    count, total, squares = slices.now[at].tolist()
    after, before = plus_four(round(count), total, squares), float(_mean(slices.before[at]))
    fell = _is_bad_to_fall(windows, windows.metrics[metric])
    named = {"metric": windows.own.name} if windows.own else {}
    origin, scope = slices.origins[place], slices.scopes[place]
    lender = int(slices.lenders[origin, window, metric])
    kept = {key: value for key, value in scope.items() if key in slices.scopes[lender]}
    yesterday = windows.days[0]
    return Firing(
        rule=rule,
        scope=_with_place(scope, slices.scopes, slices.now[:, window, metric, 0], count) | named,
        window_end=windows.ends[window],
        metric=windows.metrics[metric],
        value=round(after.mean, 9),
        threshold=round(before + settings.min_change * (-1 if fell else 1), 9),
        severity=severity_at(abs(after.mean - before) + _TINY, settings.critical_change),
        message="shift",
        facts={
            "direction": "fell" if fell else "rose",
            "before": round(before, 9),
            "low": round(after.low, 9),
            "high": round(after.high, 9),
            "turns": after.n,
            "baseline_turns": round(slices.before[at][0]),
            "baseline": "app" if slices.borrowed[at] else "own",
        }
        | ({"level": level_of(windows.own, windows.judge_version)} if windows.own else {}),
        judge_version=windows.judge_version if fell or named else None,
        baseline_days=[day for day in windows.days_of(origin) if day < yesterday] or [yesterday],
        compared_with=Baseline(kept, windows.days_of(lender)),
        strength=round(float(fit[at]), 3),
    )


def _with_place(scope: Scope, scopes: Sequence[Scope], counts: Numbers, count: float) -> Scope:
    """The scope with the app and surface that all its turns have, where there is one."""
    for key in ("app", "surface"):
        same = (s for s, n in zip(scopes, counts, strict=True) if n == count and key in s)
        scope = next((s for s in same if s == {key: s[key]} | scope), scope)
    return scope
