"""The demo's bot, under the name that the first release wrote into `quality.toml` and suites."""

from quality_pipeline.templates.demo.bot import answer

__all__ = ["answer"]
