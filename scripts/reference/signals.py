"""Every signal, from the docstring of the module that finds it, and every cause's reasons."""

from importlib import import_module
from typing import get_args

from quality_pipeline.extract import signals
from quality_pipeline.insights.causes.reasons import CAUSE_BY_REASON, REASON_MEANINGS
from quality_pipeline.records import SignalName
from scripts.reference import markdown_table

# The others are found in a module of their own name.
MODULES = {
    "repeated_question": "repeats",
    "handed_off": "handoffs",
    "ended_unanswered": "endings",
    "tool_loop": "tool_loops",
    "unbacked_action": "unbacked",
}


def page() -> str:
    found = [[f"`{name}`", meaning(name)] for name in get_args(SignalName)]
    reasons = [
        [f"`{cause}`", f"`{reason}`", REASON_MEANINGS[reason]]
        for reason, cause in CAUSE_BY_REASON.items()
    ]
    return (
        f"\n## Signals\n\n{markdown_table(['Signal', 'Marked when'], found)}"
        f"\n## Causes\n\n{markdown_table(['Cause', 'Reason', 'Meaning'], reasons)}"
    )


def meaning(name: str) -> str:
    module = import_module(f"{signals.__name__}.{MODULES.get(name, name)}")
    return " ".join(module.__doc__.split())
