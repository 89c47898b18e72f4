"""The built-in judge: offline, deterministic and lexical. See docs/builtin-judge.md."""

from quality_pipeline.scoring.backends.builtin.judge import BuiltinJudge

__all__ = ["BuiltinJudge"]
