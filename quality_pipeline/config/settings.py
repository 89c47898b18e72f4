"""The whole of `quality.toml`."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from quality_pipeline.config.base import Field, Section, Text
from quality_pipeline.config.conversations import ConversationSettings
from quality_pipeline.config.hosting import StorageSettings, WorkerSettings
from quality_pipeline.config.judge import JudgeSettings, SelectSettings
from quality_pipeline.config.logs import (
    ContextSettings,
    InputSettings,
    MarkerSettings,
    Price,
    SqlSource,
)
from quality_pipeline.config.mistakes import explain_invalid
from quality_pipeline.config.notifiers import Notifier, check_plain_url
from quality_pipeline.config.replay import PromoteSettings, RedactionSettings, ReplaySettings
from quality_pipeline.config.retention import RetentionSettings
from quality_pipeline.config.rules import RuleSettings
from quality_pipeline.config.score_exports import ScoreExport
from quality_pipeline.config.scorers import ScorerSettings, read_scorers
from quality_pipeline.config.serve import ServeSettings
from quality_pipeline.config.topics import TopicSettings
from quality_pipeline.config.weekly_report import WeeklyReportSettings
from quality_pipeline.errors import UsageError

SETTINGS_FILE = "quality.toml"


class Settings(Section, frozen=True):
    judge: JudgeSettings = JudgeSettings()
    """Which [judge](judges.md) scores the turns. The keys from `model` on are for the LLM judge."""
    select: SelectSettings = SelectSettings()
    """Which turns are judged. The others are stored, counted and skipped as `not_selected`."""
    markers: MarkerSettings = MarkerSettings()
    """How to read your own prompts: see [Markers](../how-to/markers.md)."""
    rules: RuleSettings = RuleSettings()
    """The [rules](rules.md) and their thresholds."""
    input: InputSettings = InputSettings()
    """How [records](input.md) are read."""
    conversations: ConversationSettings = ConversationSettings()
    """When [conversations](../how-to/conversations.md) close, and whether the LLM gives their
    outcomes."""
    topics: TopicSettings = TopicSettings()
    """How questions are grouped into [topics](../how-to/what-to-fix.md), and how those are
    named."""
    weekly_report: WeeklyReportSettings = WeeklyReportSettings()
    """The [report](../how-to/share-results.md) that is sent each week."""
    storage: StorageSettings = StorageSettings()
    """Where the data is kept, if not under `.quality/`."""
    workers: WorkerSettings = WorkerSettings()
    """Where extraction and judging run."""
    context: ContextSettings = ContextSettings()
    """[Context quality](../how-to/context.md) and its recorder."""
    replay: ReplaySettings = ReplaySettings()
    """What answers [replays](../how-to/bad-answer-to-test.md) and fixtures."""
    promote: PromoteSettings = PromoteSettings()
    """Where else [promoted](../how-to/bad-answer-to-test.md) cases go."""
    redaction: RedactionSettings = RedactionSettings()
    """Adds to the built-in [redaction](../how-to/bad-answer-to-test.md) of fixtures and of the
    judge's input."""
    retention: RetentionSettings = RetentionSettings()
    """How long turns are kept. Daily aggregates are kept for good."""
    serve: ServeSettings = ServeSettings()
    """[`quality serve`](../how-to/serve.md). Unlike other settings, these are read only at its
    start."""
    columns: dict[Field, Text] = {}
    """Maps a field of a turn to [your table's column](formats.md), as in `question = "prompt"`."""
    scorers: dict[str, ScorerSettings] = {}
    """Your own [criteria](../how-to/scorers.md). The table's name is also the metric's."""
    prices: dict[str, Price] = {}
    """Your own [prices](input.md) for a model, in dollars for a million tokens."""
    sources: tuple[SqlSource, ...] = ()
    """A [table or query](../how-to/send-logs.md) in your own database, read for new rows."""
    notifiers: tuple[Notifier, ...] = ()
    """Where [notices](../how-to/notifiers.md) go."""
    score_exports: tuple[ScoreExport, ...] = ()
    """Where [scores go back](../how-to/share-results.md) to: Langfuse, or an OTLP endpoint."""
    dashboard_url: str = ""
    """The dashboard's address, for the links in notices."""

    @property
    def uses_llm(self) -> bool:
        """Whether the judge of groundedness or a scorer may call the LLM."""
        may_ask = any(scorer.type in ("rubric", None) for scorer in self.scorers.values())
        may_ask = may_ask or self.conversations.outcomes or self.topics.llm_names
        return self.judge.provider == "openai" or (may_ask and bool(self.judge.model))

    def __post_init__(self) -> None:
        if self.conversations.outcomes and not self.judge.model:
            raise ValueError(
                "[conversations] outcomes are asked of an LLM, so [judge] needs `model`"
            )
        if self.topics.llm_names and not self.judge.model:
            raise ValueError("[topics] llm_names are asked of an LLM, so [judge] needs `model`")
        if self.uses_llm:
            self.judge.check_llm()
        if self.workers.executor == "celery" and not self.storage.database_url_env:
            raise ValueError("workers on Celery need Postgres: set [storage] database_url_env")
        if len({source.name for source in self.sources}) < len(self.sources):
            raise ValueError("two sources have the same name")
        if len({notifier.name for notifier in self.notifiers}) < len(self.notifiers):
            raise ValueError("two notifiers have the same name; give each its own `name`")
        self.weekly_report.check_notifiers(self.notifiers)
        if len({export.name for export in self.score_exports}) < len(self.score_exports):
            raise ValueError("two score exports have the same name; give each its own `name`")
        check_plain_url("dashboard_url", self.dashboard_url)


def load_settings(directory: Path) -> Settings:
    """Read the folder's settings file; with none, the defaults apply."""
    if not directory.is_dir():
        raise UsageError(f"{directory} is not a folder. `quality init` starts a project.")
    path = directory / SETTINGS_FILE
    if not path.exists():
        return Settings()
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if isinstance(tables.get("scorers"), dict):
            tables["scorers"] = read_scorers(tables["scorers"])
        return msgspec.convert(tables, Settings)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {explain_invalid(error, Settings)}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError) as error:
        raise UsageError(f"{path} cannot be read as TOML: {error}") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def with_scorers(settings: Settings, tables: Mapping[str, Any]) -> Settings:
    """The settings with more scorers, given in the shape of `[scorers]`."""
    try:
        return msgspec.structs.replace(settings, scorers=settings.scorers | read_scorers(tables))
    except ValueError as error:
        raise UsageError(str(error)) from None
