"""Whether sampling alone can have put a figure past its threshold."""

from quality_pipeline.config import RuleSettings
from quality_pipeline.stats import chance_of_count


def share_is_noise(
    count: int, size: int, limit: float, settings: RuleSettings, samples_a_day: float = 1
) -> bool:
    """Whether `count` of `size` is too few to show that the true share is above the limit.

    A short window is tried many times a day, so its tries share the day's `significance`.
    """
    chance = chance_of_count(count, size, limit) * max(samples_a_day, 1)
    return min(chance, 1) > settings.significance
