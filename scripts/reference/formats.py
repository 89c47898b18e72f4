"""The providers, the logs that wrap their bodies, and the usual names of columns."""

import inspect
from collections.abc import Sequence

from quality_pipeline.formats import wrappers
from quality_pipeline.formats.providers import DIALECTS
from quality_pipeline.formats.providers.reply import Dialect
from quality_pipeline.formats.records.column_names import SYNONYMS
from quality_pipeline.formats.records.record import LogFormat
from scripts.reference import markdown_table


def page() -> str:
    names = [
        [f"`{field}`", ", ".join(f"`{name}`" for name in others)]
        for field, others in SYNONYMS.items()
    ]
    return (
        f"\n## Providers\n\n{readers(DIALECTS)}"
        f"\n## Gateway logs and batch files\n\n{readers(wrappers.FORMATS)}"
        f"\n## Column names\n\n{markdown_table(['Field', 'Also read from'], names)}"
    )


def readers(formats: Sequence[Dialect | LogFormat]) -> str:
    """Each is described by the docstring of its module."""
    rows = []
    for known in formats:
        description = inspect.getdoc(inspect.getmodule(known.recognises)) or ""
        rows.append([known.name[0].upper() + known.name[1:], " ".join(description.split())])
    return markdown_table(["Format", "What is read"], rows)
