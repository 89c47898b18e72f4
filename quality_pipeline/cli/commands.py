"""The list of commands. Each is imported and built only when it is asked for."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

# Each name's module in this package, in the order of --help. The module has a function of that
# name or, for a group, an `app`.
COMMANDS = {
    "demo": "demo",
    **dict.fromkeys(("init", "run", "rejudge"), "run"),
    "serve": "serve",
    **dict.fromkeys(("status", "report"), "reports"),
    "compare": "compare",
    **dict.fromkeys(("explain", "sql"), "reports"),
    **dict.fromkeys(("conversations", "tools"), "conversations"),
    "sources": "sources",
    **dict.fromkeys(("rate", "inbox", "dismiss", "correct"), "triage"),
    **dict.fromkeys(("replay", "promote", "fixtures", "activate"), "replay"),
    **dict.fromkeys(("erase", "upkeep"), "erase"),
    **dict.fromkeys(("inspect", "score"), "preview"),
    "calibrate": "calibrate",
    "rank": "rank",
    **dict.fromkeys(("move", "worker"), "workers"),
    "topics": "topics",
    "audit": "audit",
    "scorers": "scorers",
    "eval": "evals",
    "context": "context",
    "warnings": "warnings",
}


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        module = import_module(f"{__package__}.{COMMANDS[name]}")
        holder = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
        if hasattr(module, "app"):
            holder.add_typer(module.app)
        else:
            holder.command()(getattr(module, name))
        return typer.main.get_group(holder).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class LazyGroup(TyperGroup):
    def __init__(self, **options: Any) -> None:
        options["commands"] = _Commands()
        super().__init__(**options)

    def list_commands(self, ctx: object) -> list[str]:
        return [*COMMANDS]
