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
    shifts,
    tool_error_rate,
    ungrounded_spike,
    wrong_data_reports,
)
from quality_pipeline.warehouse.project import Project

Source = TypeVar("Source")
When = TypeVar("When")

_NEED_THE_JUDGE = (
    *("rag_low_faithfulness", "rag_ungrounded_spike", "quality_drop"),
    *("judge_unhealthy", "judge_drift"),
)


class Rule(NamedTuple, Generic[Source, When]):
    name: str  # also that of its table in [rules]
    read: Callable[[Source, When], Iterable[Any]]
    check: Callable[[Any, RuleSettings], Iterable[Firing]]

    def is_on(self, settings: Settings) -> bool:
        has_judge = settings.judge.enabled or self.name not in _NEED_THE_JUDGE
        return has_judge and getattr(settings.rules, self.name).enabled


# Evaluated for each day whose turns have changed.
DAY_RULES: list[Rule[Period, date]] = [
    Rule("rag_low_faithfulness", windows.quality_windows, low_faithfulness.check),
    Rule("rag_ungrounded_spike", windows.quality_windows, ungrounded_spike.check),
    *(Rule(rule.name, rule.read, rule.check) for rule in shifts.RULES),
    Rule("tool_error_rate", windows.tool_windows, tool_error_rate.check),
    Rule("provider_throttling", provider_throttling.read, provider_throttling.check),
    Rule("reranker_uniform", reranker_uniform.read, reranker_uniform.check),
    Rule("wrong_data_reports", wrong_data_reports.read, wrong_data_reports.check),
    Rule("judge_unhealthy", windows.count_windows, judge_unhealthy.check_turns),
]

# Evaluated on the timer, and at the end of each run.
TIMED_RULES: list[Rule[Project, datetime]] = [
    Rule("wrong_data_reports", health.recent_complaints, wrong_data_reports.check),
    Rule("eval_regression", health.latest_suite_runs, eval_regression.check),
    Rule("feed_silent", health.feeds, feed_silent.check),
    Rule("judge_unhealthy", health.backlogs, judge_unhealthy.check_backlog),
    Rule("judge_drift", health.latest_drift_check, judge_drift.check),
]

RULE_NAMES = sorted({rule.name for rule in DAY_RULES} | {rule.name for rule in TIMED_RULES})
