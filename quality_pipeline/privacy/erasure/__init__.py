"""Forgets a person, a session or a turn."""

from quality_pipeline.privacy.erasure.steps import (
    Erasure,
    erase,
    finish_erasures,
    one_cleaner,
    preview,
)

__all__ = ["Erasure", "erase", "finish_erasures", "one_cleaner", "preview"]
