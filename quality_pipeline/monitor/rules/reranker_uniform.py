"""The reranker gives every context the same score, as one that has failed often does."""

from collections.abc import Iterator
from datetime import date
from functools import partial

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.figures.windows import CountWindow, count_windows
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.monitor.rules.noise import share_is_noise


def read(period: Period, day: date) -> list[CountWindow]:
    return count_windows(period, day, period.settings.reranker_uniform.window_hours)


def check(window: CountWindow, settings: RuleSettings) -> Iterator[Firing]:
    own = settings.reranker_uniform
    firing = partial(
        Firing,
        rule="reranker_uniform",
        scope={"app": window.app},
        window_end=window.window_end,
        window_minutes=own.window_hours * 60,
        facts={"count": window.uniform, "turns": window.reranked, "hours": own.window_hours},
    )
    has_signals = window.rerank_events >= own.min_events
    if window.reranked >= own.min_count and (share := window.uniform / window.reranked) > own.share:
        is_noise = share_is_noise(
            window.uniform, window.reranked, own.share, settings, 24 / own.window_hours
        )
        if not (is_noise and has_signals):  # a logged signal is no sample
            yield firing(
                metric="uniform_share", value=share, threshold=own.share, within_noise=is_noise
            )
            return
    if has_signals:
        yield firing(
            metric="rerank_events",
            value=window.rerank_events,
            threshold=own.min_events,
            message="reranker_event",
        )
