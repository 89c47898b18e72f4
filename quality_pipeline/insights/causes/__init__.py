"""Why each bad turn is bad, with the evidence."""

from quality_pipeline.insights.causes.reasons import CAUSE_MEANINGS, REASON_MEANINGS
from quality_pipeline.insights.causes.stored import cause_of

__all__ = ["CAUSE_MEANINGS", "REASON_MEANINGS", "cause_of"]
