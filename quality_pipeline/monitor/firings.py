"""What a rule says."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from functools import reduce
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from quality_pipeline.languages import Language, language
from quality_pipeline.metric_names import is_on_topic
from quality_pipeline.records import Cause, Json

Severity = Literal["warning", "critical"]
Scope = dict[str, str]  # such as {"app": "shop", "model": "m"}; a turn with no app has the app ""

EXAMPLES = 3
RULE_FAILED = "rule_failed"
BLIND_ANSWERS = "answered_without_context_rate"
# A turn can have several of these, so two values do not set two slices apart.
_MANY_VALUED = ("tag", "source")
# These count a cause's own events, so there is nothing to work out.
_CAUSE_OF_METRIC: dict[str, Cause] = {
    "no_context_rate": "retrieval",
    "tool_error_rate": "tool",
    "throttled_calls": "provider",
}


class Baseline(msgspec.Struct, frozen=True):
    """The turns of this slice on these days, up to the start of a firing's window."""

    scope: Scope
    days: list[date]


class Diagnosis(msgspec.Struct, frozen=True):
    """The cause that accounts for a firing, and the counts that say so."""

    cause: Cause
    turns: int  # in the window; with no baseline, only its ungrounded ones
    counts: dict[Cause, int]  # the commonest first; for BLIND_ANSWERS, of empty searches
    baseline_turns: int = 0
    baseline_count: int = 0  # of that cause


class Firing(msgspec.Struct, frozen=True, kw_only=True):
    rule: str
    scope: Scope
    window_end: datetime
    metric: str
    value: float
    threshold: float
    severity: Severity = "warning"
    facts: Json = {}  # for the message
    message: str | None = None  # its key in the language files, when that is not the rule's name
    turn_ids: list[str] = []
    judge_version: str | None = None  # set when the figure comes from a judge
    baseline_days: list[date] = []
    strength: float | None = None  # of the evidence, when that orders firings better than the value
    window_minutes: int = 24 * 60
    within_noise: bool = False  # sampling can explain it, so it opens no incident
    began: datetime | None = None  # when the unbroken run of firings that this one ends began
    lingered_until: datetime | None = None  # the last later window that fired within noise
    compared_with: Baseline | None = None
    diagnosis: Diagnosis | None = None
    main_topic: int | None = None  # of a tag or source, the topic that has most of its turns

    @property
    def window(self) -> timedelta:
        return timedelta(minutes=self.window_minutes)

    @property
    def window_start(self) -> datetime:
        return self.window_end - self.window

    @property
    def onset(self) -> datetime:
        return self.began or self.window_end

    @property
    def day(self) -> date:
        return (self.window_end - timedelta(microseconds=1)).date()

    @property
    def slice(self) -> Scope:
        """The conditions on turns in its scope."""
        return {key: value for key, value in self.scope.items() if key != "metric"}

    @property
    def subject(self) -> str:
        return subject_of(self.scope)

    @property
    def topic_id(self) -> int | None:
        return int(self.scope["topic"]) if "topic" in self.scope else self.main_topic

    @property
    def cause(self) -> Cause | None:
        if self.diagnosis:
            return self.diagnosis.cause
        return None if "metric" in self.scope else _CAUSE_OF_METRIC.get(self.metric)

    @property
    def badness(self) -> tuple[bool, bool, float]:
        size = self.strength or abs(self.value - self.threshold)
        return not self.within_noise, self.severity == "critical", size

    def is_about(self, other: "Firing") -> bool:
        """Whether both tell of one trouble. The slice that is named may shift as data comes."""
        return self.rule == other.rule and overlap(self.scope, other.scope)

    def last_seen(self, quiet: timedelta) -> datetime | None:
        """The end of the last window that keeps this trouble's incident open.

        Windows longer than `quiet` share most of their turns, so one that is still past the
        threshold is no recovery, even within noise. Short ones pass it by chance all day long.
        """
        if self.window > quiet:
            return self.lingered_until or self.window_end
        return None if self.within_noise else self.window_end

    def continuing(self, earlier: "Firing") -> "Firing":
        """This firing with the earlier one's onset, if no time lies between their windows."""
        is_unbroken = self.onset - self.window <= earlier.window_end
        if is_unbroken and not earlier.within_noise:
            return replace(self, began=min(self.onset, earlier.onset))
        return self

    def words(self, code: str) -> dict[str, str]:
        spoken = language(code)
        values = msgspec.structs.asdict(self) | self.scope | self.facts | {"subject": self.subject}
        values.setdefault("level", "turn")
        values["slice"] = subject_of(self.slice)
        if is_on_topic(self.metric, self.judge_version):
            values["metric"] = "on_topic"
        keys = [self.message or self.rule]
        keys += ["main_topic"] if self.main_topic is not None else []
        if self.diagnosis:
            key, figures = _told(self.diagnosis, self.rule, spoken)
            keys, values = [*keys, key], values | figures
        keys += ["within_noise"] if self.within_noise else []
        keys += ["examples"] if self.turn_ids else []
        return {
            "detail": " ".join(spoken.say("detail", key, values) for key in keys),
            "next_step": spoken.say(*self._advice(), values),
        }

    def _advice(self) -> tuple[str, str]:
        """The table and key of its next step."""
        cause = self.diagnosis.cause if self.diagnosis else "unclear"
        if self.within_noise:
            return "notice", "wait"
        if self.diagnosis and self.rule == "retrieval_empty":
            return (
                ("next_step", self.rule) if cause == "retrieval" else ("remedy", f"blind_{cause}")
            )
        is_new_topic = "topic" in self.scope and self.facts.get("baseline") == "app"
        if is_new_topic and self.rule == "quality_drop" and cause in ("retrieval", "unclear"):
            return "remedy", f"new_topic_{cause}"
        return ("next_step", self.rule) if cause == "unclear" else ("remedy", cause)


def _told(found: Diagnosis, rule: str, spoken: Language) -> tuple[str, Json]:
    """The key of the sentence that gives a diagnosis, and its figures."""
    counts = [
        spoken.say("detail", "cause_count", {"cause": c, "count": n})
        for c, n in found.counts.items()
    ]
    if found.cause == "unclear" and rule != "retrieval_empty":
        return ("cause_unclear" if counts else "cause_unseen"), {"by_cause": counts}
    count = found.counts[found.cause]
    figures = {"cause": found.cause, "cause_turns": count, "among": found.turns}
    if not found.baseline_turns:
        return "cause_of_most", figures
    return "empty_searches" if rule == "retrieval_empty" else "cause_grew", figures | {
        "share": count / found.turns,
        "earlier": found.baseline_count,
        "earlier_among": found.baseline_turns,
        "earlier_share": found.baseline_count / found.baseline_turns,
    }


class DayOfFirings(NamedTuple):
    worst: Firing
    latest: Firing  # the last that noise cannot explain, if there is one


def by_day(firings: Iterable[Firing]) -> list[DayOfFirings]:
    """For each day, rule and trouble."""
    kept: dict[tuple[date, str], list[DayOfFirings]] = {}
    for firing in sorted(firings, key=lambda firing: firing.window_end):
        known = kept.setdefault((firing.day, firing.rule), [])
        same = [day for day in known if firing.is_about(day.worst)]
        # Of equals the later one, which rests on more of the day's turns.
        worst = max([firing, *(day.worst for day in same)], key=lambda firing: firing.badness)
        latest = reduce(_latest_of, (day.latest for day in same), firing)
        known[:] = [*(day for day in known if day not in same), DayOfFirings(worst, latest)]
    return [day for known in kept.values() for day in known]


def _latest_of(later: Firing, earlier: Firing) -> Firing:
    """What stands for two firings of one trouble. One within noise only prolongs a clear one."""
    if not later.within_noise:
        return later.continuing(earlier)
    return later if earlier.within_noise else replace(earlier, lingered_until=later.window_end)


def overlap(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    """Whether two scopes can share a turn. One that names a metric is about that metric alone."""
    if one.get("metric") != other.get("metric"):
        return False
    return all(one[key] == other[key] for key in one if key in other and key not in _MANY_VALUED)


def severity_at(value: float, critical: float) -> Severity:
    return "critical" if value >= critical else "warning"


def subject_name(app: str | None, surface: str | None) -> str:
    return (app or "(no app)") + (f"/{surface}" if surface else "")


def subject_of(scope: Mapping[str, str]) -> str:
    """Such as `shop/web prompt_version=v2`."""
    rest = dict(scope)
    parts = [subject_name(rest.pop("app"), rest.pop("surface", None))] if "app" in rest else []
    parts += [rest.pop(key) for key in ("name", "experiment") if key in rest]
    parts += [f"{key}={value}" for key, value in rest.items() if value]
    return " ".join(parts) or "(all apps)"
