"""A versioned corpus of planning tasks, from YAML or JSON."""

import json
import re
from pathlib import Path
from typing import Annotated

import msgspec

from quality_pipeline.config import Section, Text, explain_invalid
from quality_pipeline.context.compare.tasks import Task, repeated
from quality_pipeline.errors import UsageError
from quality_pipeline.evals.ranking.text_files import read_lines
from quality_pipeline.evals.yaml_reader import read_yaml
from quality_pipeline.records import without_nulls

SYNTHETIC = Path(__file__).with_name("synthetic.yaml")


class LabelledTask(Task, frozen=True):
    """One request to plan. A strategy gets every key but `expected_sources`, as attributes."""

    expected_sources: tuple[Text, ...] = ()
    """The sources that the answer needs. They are matched against each candidate's `source`, not
    its `id`."""

    def unlabelled(self) -> Task:
        return Task(*(getattr(self, name) for name in Task.__struct_fields__))

    def reachable_sources(self) -> set[str]:
        offered = {item.source.strip() for item in self.candidates if item.source}
        return offered & {source.strip() for source in self.expected_sources}


class Corpus(Section, frozen=True):
    """The tasks that two strategies are compared on, in YAML or JSON, which may be compressed."""

    version: Text
    """The corpus's version, which the report repeats."""
    tasks: Annotated[tuple[LabelledTask, ...], msgspec.Meta(min_length=1)]
    """The list of tasks."""
    description: str = ""
    """A note for readers of the file."""


def read_corpus(path: Path) -> Corpus:
    """Its tasks come in the order of their ids, so that the file's order changes nothing."""
    is_json = ".json" in map(str.lower, path.suffixes)
    corpus = _read_json(path) if is_json else read_yaml(path, Corpus)
    if twice := repeated([task.id for task in corpus.tasks]):
        raise UsageError(f"{path}: tasks: {twice!r}: id: two tasks have it")
    for task in corpus.tasks:
        if twice := repeated([item.id for item in task.candidates]):
            raise UsageError(
                f"{path}: tasks: {task.id!r}: candidates: {twice!r}: id: two candidates have it"
            )
    return msgspec.structs.replace(corpus, tasks=tuple(sorted(corpus.tasks, key=lambda t: t.id)))


def _read_json(path: Path) -> Corpus:
    """Not through YAML, whose parser refuses the way that JSON escapes an emoji."""
    try:
        # As in YAML, null is absent and the type decides whether 7 is a number or a name.
        text = "".join(read_lines(path))
        value = json.loads(text, object_hook=without_nulls, parse_int=str, parse_float=str)
        msgspec.json.encode(value)  # refuses half of an escaped emoji
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not one JSON document: {error}") from None
    try:
        return msgspec.convert(value, Corpus, strict=False)
    except msgspec.ValidationError as error:
        place = re.search(r"`\$\.tasks\[(\d+)\]", str(error))
        task = value["tasks"][int(place[1])] if place else None
        named = f"task {task['id']!r}: " if isinstance(task, dict) and "id" in task else ""
        raise UsageError(f"{path}: {named}{explain_invalid(error, Corpus)}") from None
