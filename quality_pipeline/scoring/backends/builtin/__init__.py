"""The built-in judge: offline, deterministic and lexical. See docs/reference/judges.md."""

from typing import TYPE_CHECKING

from quality_pipeline.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from quality_pipeline.scoring.backends.builtin.judge import BuiltinJudge
else:
    __getattr__ = lazy_exports(__name__, BuiltinJudge="judge")

__all__ = ["BuiltinJudge"]
