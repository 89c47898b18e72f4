"""`quality.toml`: the settings, their defaults, and the checks made at load."""

from quality_pipeline.config.base import Count, Dollars, Field, Section, Share, Text
from quality_pipeline.config.checks import Checks
from quality_pipeline.config.hosting import StorageSettings
from quality_pipeline.config.judge import JudgeSettings, SelectSettings, TurnFilter
from quality_pipeline.config.logs import (
    ContextSettings,
    InputSettings,
    MarkerSettings,
    Price,
    SqlSource,
)
from quality_pipeline.config.mistakes import explain_invalid
from quality_pipeline.config.notifiers import Notifier
from quality_pipeline.config.replay import RedactionSettings
from quality_pipeline.config.rules import RuleSettings
from quality_pipeline.config.score_exports import ScoreExport
from quality_pipeline.config.scorers import ScorerSettings
from quality_pipeline.config.serve import ServeSettings
from quality_pipeline.config.settings import SETTINGS_FILE, Settings, load_settings, with_scorers

__all__ = [
    "SETTINGS_FILE",
    "Checks",
    "ContextSettings",
    "Count",
    "Dollars",
    "Field",
    "InputSettings",
    "JudgeSettings",
    "MarkerSettings",
    "Notifier",
    "Price",
    "RedactionSettings",
    "RuleSettings",
    "ScoreExport",
    "ScorerSettings",
    "Section",
    "SelectSettings",
    "ServeSettings",
    "Settings",
    "Share",
    "SqlSource",
    "StorageSettings",
    "Text",
    "TurnFilter",
    "explain_invalid",
    "load_settings",
    "with_scorers",
]
