"""Too many tool calls fail in five minutes."""

from collections.abc import Iterator

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.windows import ToolWindow
from quality_pipeline.monitor.firings import Firing, severity_at
from quality_pipeline.monitor.rules.noise import share_is_noise

_WINDOW_MINUTES = 5
_WINDOWS_A_DAY = 24 * 60 // _WINDOW_MINUTES


def check(window: ToolWindow, settings: RuleSettings) -> Iterator[Firing]:
    own, share = settings.tool_error_rate, window.failed / window.calls
    if window.calls >= own.min_count and share > own.share:
        samples = min(window.calls_in_a_day / window.calls, _WINDOWS_A_DAY)
        yield Firing(
            rule="tool_error_rate",
            scope={"app": window.app, "tool": window.tool},
            window_end=window.window_end,
            window_minutes=_WINDOW_MINUTES,
            metric="tool_error_rate",
            value=share,
            threshold=own.share,
            severity=severity_at(share, own.critical_share),
            facts={
                "calls": window.calls,
                "failed": window.failed,
                "tool_failed": window.tool_failed,
            },
            within_noise=share_is_noise(window.failed, window.calls, own.share, settings, samples),
        )
