"""The built-in judge: offline, deterministic and lexical. See docs/reference/judges.md."""

from quality_pipeline.scoring.backends.builtin.judge import BuiltinJudge

__all__ = ["BuiltinJudge"]
