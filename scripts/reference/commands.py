"""Every command, from its help."""

import inspect
from typing import Any

import typer.main

from quality_pipeline.cli.main import app
from scripts.reference import markdown_table


def page(command: Any = None, name: str = "quality") -> str:
    command = command or typer.main.get_command(app)
    children = getattr(command, "commands", {})
    below = "".join(page(child, f"{name} {key}") for key, child in children.items())
    if children and not command.invoke_without_command:
        return below
    rows = [
        [f"`{spelling(parameter)}`", getattr(parameter, "help", None) or ""]
        for parameter in command.params
        if parameter.name not in ("project", "form")
    ]
    listed = f"\n{markdown_table(['Argument', 'Meaning'], rows)}" if rows else ""
    return f"\n## `{name}`\n\n{inspect.cleandoc(command.help)}\n{listed}{below}"


def spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    value = "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
    return parameter.opts[0] + value
