"""Mean faithfulness is under a fixed threshold."""

from collections.abc import Iterator

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.windows import QualityWindow
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.stats import chance_of_mean, plus_four


def check(window: QualityWindow, settings: RuleSettings) -> Iterator[Firing]:
    estimate = plus_four(window.graded, window.total, window.squares)
    mean = round(estimate.mean, 9)  # a mean that equals the threshold is not below it
    if window.graded >= settings.min_graded and mean < settings.faithfulness_warn:
        is_critical = mean < settings.faithfulness_critical
        sums = window.graded, window.total, window.squares
        yield Firing(
            rule="rag_low_faithfulness",
            scope=window.scope,
            window_end=window.window_end,
            metric="faithfulness",
            value=mean,
            threshold=settings.faithfulness_critical if is_critical else settings.faithfulness_warn,
            severity="critical" if is_critical else "warning",
            facts={
                "low": round(estimate.low, 9),
                "high": round(estimate.high, 9),
                "turns": window.graded,
            },
            judge_version=window.judge_version,
            within_noise=chance_of_mean(*sums, settings.faithfulness_warn) > settings.significance,
        )
