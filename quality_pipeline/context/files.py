"""A file of manifests, added up."""

import codecs
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.config import Settings
from quality_pipeline.context.labels import Labels
from quality_pipeline.context.manifest import why_invalid
from quality_pipeline.context.samples import measure
from quality_pipeline.context.summary import Tally
from quality_pipeline.errors import RecordError, UsageError, describe
from quality_pipeline.formats.containers.entries import MAX_RECORD_BYTES, Entry, oversized
from quality_pipeline.formats.containers.json_documents import read_json_documents
from quality_pipeline.formats.containers.json_values import json_entry
from quality_pipeline.formats.containers.log_file import open_log

LISTED_PROBLEMS = 10


class ScoredFile(NamedTuple):
    tally: Tally
    problems: list[tuple[int, str]]  # the first lines that were left out, and why


def score_file(path: Path, settings: Settings) -> ScoredFile:
    """The layout is not told from the first line, or a bad one would count for more there."""
    labels = Labels(settings.context)
    try:
        with open_log(path) as file:
            scored = _scored(_lines(file.open()), labels)
            # In an array or in indented JSON, at most the last manifest is a line of its own.
            if scored.problems and (usable := scored.tally.counts["samples"]) <= 1:
                spanning = _scored(read_json_documents(file.open()), labels)
                return spanning if spanning.tally.counts["samples"] > usable else scored
            return scored
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else describe(error)
        raise UsageError(f"{path} cannot be read: {cause}") from None


def _lines(stream: io.BufferedReader) -> Iterator[Entry]:
    """Unlike a line of a log, a line here is one sample even when it holds a list."""
    if stream.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise RecordError("it is UTF-16, and JSON must be UTF-8")
    # Latin-1 keeps the bytes as they are, while any kind of line ending is found.
    for number, line in enumerate(io.TextIOWrapper(stream, "latin-1"), 1):
        if len(line) > MAX_RECORD_BYTES:
            yield oversized(number)
        elif text := line.encode("latin-1").removeprefix(codecs.BOM_UTF8).strip():
            yield json_entry(number, text)


def _scored(entries: Iterable[Entry], labels: Labels) -> ScoredFile:
    scored = ScoredFile(Tally(), [])
    for entry in entries:
        scored.tally.add(sample := measure(entry.value, labels))
        if not sample.is_usable and len(scored.problems) < LISTED_PROBLEMS:
            scored.problems.append((entry.line, why_invalid(entry.value)))
    return scored
