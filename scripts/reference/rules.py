"""Every rule, from the lists of rules and the descriptions of their settings."""

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.rules import DAY_RULES, RULE_NAMES, TIMED_RULES
from scripts.reference import markdown_table
from scripts.reference.settings import descriptions


def page() -> str:
    meanings = descriptions(RuleSettings)
    rows = [[f"`{name}`", meanings[name], when_on(name)] for name in RULE_NAMES]
    return "\n## The rules\n\n" + markdown_table(["Rule", "Fires when", "On by default"], rows)


def when_on(name: str) -> str:
    if not getattr(RuleSettings(), name).enabled:
        return "No"
    parts = [rule for rule in (*DAY_RULES, *TIMED_RULES) if rule.name == name]
    return "If the judge is on" if all(rule.needs_judge for rule in parts) else "Yes"
