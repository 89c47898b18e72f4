"""The list of commands. Each is imported and built only when it is asked for."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

# The sections of --help, with each name's module in this package. The module has a function of
# that name or, for a group, an `app`.
SECTIONS = {
    "Start here": {
        "demo": "demo",
        **dict.fromkeys(("init", "run"), "run"),
        "report": "reports",
        "serve": "serve",
    },
    "Look closer": {
        **dict.fromkeys(("status", "explain"), "reports"),
        "topics": "topics",
        "sources": "sources",
        **dict.fromkeys(("conversations", "tools"), "conversations"),
        "context": "context",
        "compare": "compare",
        "warnings": "warnings",
        "sql": "reports",
    },
    "Set up scoring": {
        **dict.fromkeys(("inspect", "score"), "preview"),
        "scorers": "scorers",
        "calibrate": "calibrate",
        "rejudge": "run",
    },
    "Review answers": {
        **dict.fromkeys(("inbox", "rate", "dismiss", "correct"), "triage"),
        "audit": "audit",
    },
    "Test changes": {
        "eval": "evals",
        **dict.fromkeys(("replay", "promote", "fixtures", "activate"), "replay"),
        "rank": "rank",
    },
    "Operate": {
        **dict.fromkeys(("erase", "upkeep"), "erase"),
        **dict.fromkeys(("move", "worker"), "workers"),
    },
}
COMMANDS = {name: module for section in SECTIONS.values() for name, module in section.items()}


class _Group(TyperGroup):
    """Its help wraps each command's first sentence, which typer would cut at the line's end."""

    def sections(self) -> Mapping[str, Iterable[str]]:
        return {"Commands": self.commands}

    def format_commands(self, ctx: object, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in self.sections().items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(sys.maxsize))
                for name in names
            ]
            with formatter.section(title):
                formatter.write_dl(rows)


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        module = import_module(f"{__package__}.{COMMANDS[name]}")
        holder = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
        if hasattr(module, "app"):
            holder.add_typer(module.app, cls=_Group)
        else:
            holder.command()(getattr(module, name))
        return typer.main.get_group(holder).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class LazyGroup(_Group):
    def __init__(self, **options: Any) -> None:
        options["commands"] = _Commands()
        super().__init__(**options)

    def list_commands(self, ctx: object) -> list[str]:
        return [*COMMANDS]

    def sections(self) -> Mapping[str, Iterable[str]]:
        return SECTIONS
