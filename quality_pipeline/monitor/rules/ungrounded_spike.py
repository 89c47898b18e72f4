"""Too many turns are badly grounded, which a good mean can hide."""

from collections.abc import Iterator

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.windows import QualityWindow
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.monitor.rules.noise import share_is_noise
from quality_pipeline.stats import plus_four


def check(window: QualityWindow, settings: RuleSettings) -> Iterator[Firing]:
    share = plus_four(window.graded, window.ungrounded, window.ungrounded)
    if window.graded >= settings.min_graded and share.mean > settings.ungrounded_share_warn:
        yield Firing(
            rule="rag_ungrounded_spike",
            scope=window.scope,
            window_end=window.window_end,
            metric="ungrounded_share",
            value=share.mean,
            threshold=settings.ungrounded_share_warn,
            facts={
                "low": share.low,
                "high": share.high,
                "count": window.ungrounded,
                "turns": window.graded,
                "floor": settings.ungrounded_floor,
            },
            judge_version=window.judge_version,
            within_noise=share_is_noise(
                window.ungrounded, window.graded, settings.ungrounded_share_warn, settings
            ),
        )
