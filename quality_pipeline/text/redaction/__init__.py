"""Personal and secret values, replaced by consistent code names."""

from quality_pipeline.text.redaction.names import split_names
from quality_pipeline.text.redaction.redactor import CODE_NAME, Original, Redactor, is_same_value

__all__ = ["CODE_NAME", "Original", "Redactor", "is_same_value", "split_names"]
