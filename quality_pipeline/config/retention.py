"""How long turns are kept."""

from typing import Annotated

from msgspec import Meta

from quality_pipeline.config.base import Section

_Days = Annotated[int, Meta(gt=0, le=36_500)]


class RetentionSettings(Section, frozen=True):
    text_days: _Days | None = None
    """After this many days, a turn's text is removed. With none, it is kept."""
    scores_days: _Days | None = None
    """After this many days, its scores are removed too. With none, they are kept."""
    run_days: _Days = 14
    """After this many days, the project's runs and ticks leave Dagster's history."""

    def __post_init__(self) -> None:
        if self.text_days and self.scores_days and self.text_days > self.scores_days:
            raise ValueError("text_days must not be more than scores_days")
