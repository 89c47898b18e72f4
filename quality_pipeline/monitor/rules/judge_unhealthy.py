"""The judge fails, is doubted, falls behind or has no money left."""

from collections.abc import Iterator
from functools import partial

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.health import Backlog
from quality_pipeline.monitor.figures.windows import CountWindow
from quality_pipeline.monitor.firings import Firing, severity_at
from quality_pipeline.monitor.rules.noise import share_is_noise

_CRITICAL_SHARE = 0.5


def check_turns(window: CountWindow, settings: RuleSettings) -> list[Firing]:
    """Failures come before disputes, unless only the disputes are beyond noise."""
    return sorted(_past_limits(window, settings), key=lambda firing: firing.within_noise)[:1]


def _past_limits(window: CountWindow, settings: RuleSettings) -> Iterator[Firing]:
    own = settings.judge_unhealthy
    for metric, count, turns, limit in (
        ("judge_errors", window.errors, window.graded + window.errors, own.error_share),
        ("judge_disputes", window.disputed, window.graded, own.dispute_share),
    ):
        if turns >= own.min_count and count / turns > limit:
            yield Firing(
                rule="judge_unhealthy",
                scope={"app": window.app},
                window_end=window.window_end,
                metric=metric,
                value=count / turns,
                threshold=limit,
                severity=severity_at(count / turns, _CRITICAL_SHARE),
                message=metric,
                facts={"count": count, "turns": turns},
                within_noise=share_is_noise(count, turns, limit, settings),
            )


def check_backlog(backlog: Backlog, settings: RuleSettings) -> Iterator[Firing]:
    limit = settings.judge_unhealthy.min_count
    firing = partial(
        Firing,
        rule="judge_unhealthy",
        scope={"name": "judge"},
        window_end=backlog.window_end,
        facts={"pending": backlog.pending, "oldest": backlog.oldest.isoformat()},
    )
    if (budget := backlog.spent_budget_usd) is not None:
        yield firing(
            metric="spent_usd", value=backlog.spent_usd, threshold=budget, message="judge_budget"
        )
    elif backlog.pending >= limit:
        yield firing(
            metric="pending", value=backlog.pending, threshold=limit, message="judge_backlog"
        )
