"""What other settings would have fired on past days."""

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import msgspec

from quality_pipeline.config import RuleSettings, Settings, explain_invalid
from quality_pipeline.errors import UsageError
from quality_pipeline.monitor.evaluation import evaluate_days
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.monitor.rules import DAY_RULES, RULE_NAMES
from quality_pipeline.monitor.topics import PresentTopics
from quality_pipeline.monitor.warnings import stored_firings
from quality_pipeline.records import Json
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES, WARNINGS
from quality_pipeline.warehouse.project import Project

COLUMNS = (
    *("day", "rule", "subject", "current", "would_be"),
    *("metric", "value", "threshold", "detail"),
    *("topic_id", "topic_name", "cause"),
)


def other_rules(project: Project, file: Path | None, changes: Sequence[str]) -> RuleSettings:
    """Today's [rules], changed by a file's and then by each `key=value`."""
    rules = msgspec.to_builtins(project.settings.rules)
    try:
        if file:
            given = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            rules = _merged(rules, given.get("rules", given))
    except (OSError, ValueError) as error:
        raise UsageError(f"{file} cannot be read as TOML: {error}") from None
    for change in changes:
        try:
            rules = _merged(rules, tomllib.loads(change.strip().removeprefix("rules.")))
        except ValueError:
            raise UsageError(
                f"--set takes TOML such as quality_drop.min_change=0.05, not {change!r}."
            ) from None
    try:
        return msgspec.convert({"rules": rules}, Settings).rules
    except msgspec.ValidationError as error:
        raise UsageError(explain_invalid(error, Settings)) from None


def backtest(
    project: Project, rules: RuleSettings, first: date | None, last: date | None
) -> list[Json]:
    """One row for each day and trouble that fires under either. Stores and sends nothing."""
    days = [d for d in project.open(DAILY_AGGREGATES).marks if (first or d) <= d <= (last or d)]
    earlier = [f for f in stored_firings(project.open(WARNINGS)) if first and f.day < first]
    other = Project(project.directory, msgspec.structs.replace(project.settings, rules=rules))
    today = defaultdict(list)
    for worst, _ in evaluate_days(project, days, earlier):
        today[worst.day].append(worst)
    rows, shown = [], PresentTopics(project).shown
    for firing, _ in evaluate_days(other, days, earlier):
        twin = next(filter(firing.is_about, today[firing.day]), None)
        if twin:
            today[firing.day].remove(twin)
        rows.append(_row(firing, twin, firing, rules.language) | shown(firing))
    rows += [
        _row(f, f, None, rules.language) | shown(f) for firings in today.values() for f in firings
    ]
    return sorted(rows, key=lambda row: (row["day"], row["rule"], row["subject"]))


def not_replayed(current: RuleSettings, other: RuleSettings) -> list[str]:
    """The changed rules of which a backtest says nothing."""
    replayed = {rule.name for rule in DAY_RULES}
    changed = (name for name in RULE_NAMES if getattr(current, name) != getattr(other, name))
    return [name for name in changed if name not in replayed]


def _row(firing: Firing, current: Firing | None, other: Firing | None, code: str) -> Json:
    return {
        "day": firing.day,
        "rule": firing.rule,
        "subject": firing.subject,
        "current": current and current.severity,
        "would_be": other and other.severity,
        "metric": firing.metric,
        "value": firing.value,
        "threshold": firing.threshold,
        "detail": firing.words(code)["detail"],
    }


def _merged(base: Json, changes: Json) -> Json:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
