"""Each rule is a pure function of a window's figures and the settings, and a line here."""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any, Generic, NamedTuple, TypeVar

from quality_pipeline.config import RuleSettings, Settings
from quality_pipeline.monitor.figures import health, windows
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.monitor.rules import (
    eval_regression,
    feed_silent,
    judge_drift,
    judge_unhealthy,
    low_faithfulness,
    provider_throttling,
    reranker_uniform,
    score_threshold,
    shifts,
    tool_error_rate,
    ungrounded_spike,
    wrong_data_reports,
)
from quality_pipeline.warehouse.project import Project

Source = TypeVar("Source")
When = TypeVar("When")


class Rule(NamedTuple, Generic[Source, When]):
    name: str  # also that of its table in [rules]
    read: Callable[[Source, When], Iterable[Any]]
    check: Callable[[Any, RuleSettings], Iterable[Firing]]
    needs_judge: bool = False

    def is_on(self, settings: Settings) -> bool:
        has_judge = settings.judge.enabled or not self.needs_judge
        return has_judge and getattr(settings.rules, self.name).enabled


# Evaluated for each day whose turns have changed.
DAY_RULES: list[Rule[Period, date]] = [
    Rule("rag_low_faithfulness", windows.quality_windows, low_faithfulness.check, needs_judge=True),
    Rule("rag_ungrounded_spike", windows.quality_windows, ungrounded_spike.check, needs_judge=True),
    *(Rule(r.name, r.read, r.check, needs_judge=r is shifts.QUALITY_DROP) for r in shifts.RULES),
    Rule("quality_drop", shifts.QUALITY_DROP.read_other_metrics, shifts.QUALITY_DROP.check),
    Rule("score_threshold", windows.limited_windows, score_threshold.check),
    Rule("tool_error_rate", windows.tool_windows, tool_error_rate.check),
    Rule("provider_throttling", provider_throttling.read, provider_throttling.check),
    Rule("reranker_uniform", reranker_uniform.read, reranker_uniform.check),
    Rule("wrong_data_reports", wrong_data_reports.read, wrong_data_reports.check),
    Rule("judge_unhealthy", windows.count_windows, judge_unhealthy.check_turns, needs_judge=True),
]

# Evaluated on the timer, and at the end of each run.
TIMED_RULES: list[Rule[Project, datetime]] = [
    Rule("wrong_data_reports", health.recent_complaints, wrong_data_reports.check),
    Rule("eval_regression", health.latest_suite_runs, eval_regression.check),
    Rule("feed_silent", health.feeds, feed_silent.check),
    Rule("judge_unhealthy", health.backlogs, judge_unhealthy.check_backlog, needs_judge=True),
    Rule("judge_drift", health.latest_drift_checks, judge_drift.check, needs_judge=True),
]

RULE_NAMES = sorted({rule.name for rule in DAY_RULES} | {rule.name for rule in TIMED_RULES})
