"""What a firing's turns add to it: examples, the cause, and the topic of a tag or source."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time

from msgspec.structs import replace

from quality_pipeline.monitor.diagnosis import (
    Part,
    Parts,
    cause_of_blind_answers,
    cause_of_change,
    cause_of_most,
)
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.figures.slices import SLICE_KEYS
from quality_pipeline.monitor.firings import (
    BLIND_ANSWERS,
    EXAMPLES,
    DayOfFirings,
    Diagnosis,
    Firing,
    Scope,
)
from quality_pipeline.records import Json

_OF_UNGROUNDED_TURNS = ("rag_low_faithfulness", "rag_ungrounded_spike")
_MOSTLY = 0.8

Span = dict[str, Json]  # the rows of a window or a baseline, by `part`


def with_evidence(period: Period, days: Sequence[DayOfFirings]) -> list[DayOfFirings]:
    # A day's worst firing is often its latest too, and is then read once.
    firings = {id(firing): firing for day in days for firing in day}
    floor = period.settings.ungrounded_floor
    wanted = [
        span | {"number": number}
        for number, firing in enumerate(firings.values())
        for span in _spans(firing, floor)
    ]
    spans = defaultdict[tuple[int, bool], Span](dict)
    parameters = {"size": EXAMPLES, "has_scores": any(span["is_score"] for span in wanted)}
    for row in period.queries.rows("rules/evidence", wanted=wanted, **parameters) if days else ():
        spans[row["number"], row["is_baseline"]][row["part"]] = row
    done = {
        key: _completed(firing, spans[number, False], spans[number, True])
        for number, (key, firing) in enumerate(firings.items())
    }
    return [DayOfFirings(done[id(worst)], done[id(latest)]) for worst, latest in days]


def _spans(firing: Firing, floor: float) -> Iterator[Json]:
    """Its window, and its baseline if it needs a cause."""

    def conditions(scope: Scope) -> Json:
        return {key: scope.get(key) for key in (*SLICE_KEYS, "tool")} | {
            "metric": firing.metric,
            "is_score": "metric" in firing.scope,
            "judge_version": firing.judge_version,
            "bad_above": 1.0 - floor if firing.rule in _OF_UNGROUNDED_TURNS else 0.0,
        }

    start, baseline = firing.window_start, firing.compared_with
    window = {"since": start, "before": firing.window_end, "days": [*{start.date(), firing.day}]}
    yield conditions(firing.scope) | window | {"is_baseline": False}
    needs_cause = firing.rule == "quality_drop" or firing.metric == BLIND_ANSWERS
    if needs_cause and baseline and baseline.days:
        since = datetime.combine(min(baseline.days), time(), UTC)
        earlier = {"since": since, "before": start, "days": baseline.days}
        yield conditions(baseline.scope) | earlier | {"is_baseline": True}


def _completed(firing: Firing, window: Span, baseline: Span) -> Firing:
    if not window:
        return firing
    found = _diagnosis(firing, window, baseline)
    is_named = found and found.cause != "unclear" and firing.rule != "retrieval_empty"
    shown = window[found.cause if found and is_named else "all"]
    topics = window["all"]["by_topic"] or []
    main = (int(t["key"]) for t in topics if t["value"] >= _MOSTLY * window["all"]["turns"])
    turn_ids = shown["turn_ids"] or firing.turn_ids
    return replace(firing, turn_ids=turn_ids, diagnosis=found, main_topic=next(main, None))


def _diagnosis(firing: Firing, window: Span, baseline: Span) -> Diagnosis | None:
    if baseline and firing.rule == "retrieval_empty":
        return cause_of_blind_answers(_part(window["all"]), _part(baseline["all"]))
    now, before = _parts(window), _parts(baseline)
    if now and before:
        return cause_of_change(now, before)
    if now and firing.rule in _OF_UNGROUNDED_TURNS:
        turns = sum(part.turns for part in now.values())
        return cause_of_most(now, turns * abs(firing.value - firing.threshold))
    return None


def _part(row: Json) -> Part:
    return Part(*(row[name] for name in Part._fields))


def _parts(span: Span) -> Parts:
    """Empty if most of its turns still wait for their causes, since the rest may differ."""
    if not span or 2 * span.get("pending", {"turns": 0})["turns"] > span["all"]["turns"]:
        return {}
    return {name: _part(row) for name, row in span.items() if name not in ("all", "pending")}
