"""Personal and secret values, replaced by consistent code names."""

from typing import TYPE_CHECKING

from quality_pipeline.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from quality_pipeline.text.redaction.names import split_names
    from quality_pipeline.text.redaction.redactor import (
        CODE_NAME,
        Original,
        Redactor,
        is_same_value,
    )
else:
    __getattr__ = lazy_exports(
        __name__,
        split_names="names",
        CODE_NAME="redactor",
        Original="redactor",
        Redactor="redactor",
        is_same_value="redactor",
    )

__all__ = ["CODE_NAME", "Original", "Redactor", "is_same_value", "split_names"]
