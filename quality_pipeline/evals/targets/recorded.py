"""Answers that were logged earlier, matched to cases by id."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from quality_pipeline.config import Settings, Text
from quality_pipeline.errors import RecordError, TargetError, UsageError, describe
from quality_pipeline.evals.cases import Case
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.base import BaseSpec, Target, completed, is_same_model
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.formats.containers import open_container
from quality_pipeline.formats.containers.json_lines import Bookmark
from quality_pipeline.formats.containers.log_file import open_log
from quality_pipeline.formats.records.record import CheckedRecord
from quality_pipeline.formats.registry import read_records
from quality_pipeline.formats.times import parse_time
from quality_pipeline.ingest.discovery import InputFile, find_files
from quality_pipeline.records import Turn


class RecordedSpec(BaseSpec, frozen=True, tag="recorded"):
    path: Text

    def check(self, folder: Path) -> None:
        if not (folder / self.path).exists():
            raise ValueError(f"path: {folder / self.path} does not exist")

    def open(self, folder: Path, settings: Settings) -> AbstractContextManager[Target]:
        return nullcontext(_Recorded(folder / self.path, settings))


class _Recorded:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._name, self._settings = path.name, settings
        self._extractor = Extractor(settings.markers, settings.prices)
        self._records: dict[str, list[CheckedRecord]] = defaultdict(list)
        self._unread = ""  # why the first unusable record is so
        for file in find_files([path]):
            for record in self._read(file):
                if record.record_id:
                    self._records[record.record_id].append(record)
                else:
                    self._unread = self._unread or f"a record in {file.path.name} has no id"
        if not self._records:
            raise UsageError(f"{path} holds no usable record. {self._unread}".strip())

    def answer(self, case: Case, variant: Variant, timeout_seconds: float) -> Turn:
        if not (records := self._records.get(case.id.strip())):
            hint = f" ({self._unread})" if self._unread else ""
            raise TargetError(f"{self._name} has no record with the id {case.id!r}{hint}")
        turns = self._turns(records)
        for key in ("prompt_version", "model"):
            if wanted := getattr(variant, key):
                turns = _matching(turns, key, wanted)
        return completed(turns[-1], case, variant)

    def applied(self, variant: Variant) -> Variant:
        return Variant(variant.model, variant.prompt_version)

    def _turns(self, records: list[CheckedRecord]) -> list[Turn]:
        """A trace's spans, or a batch's request and response, add up to one turn."""
        if records[-1].part_id is None:
            return [self._turn([record]) for record in records if record.part_id is None]
        parts = {record.part_id: record for record in records if record.part_id is not None}
        return [self._turn([parts[part_id] for part_id in sorted(parts)])]

    def _turn(self, parts: list[CheckedRecord]) -> Turn:
        first, time = parts[0], None
        with suppress(RecordError):  # the time only chooses among a model's prices
            time = None if first.time is None else parse_time(first.time, self._settings.input)
        return self._extractor.extract(first.kind, *(part.fields for part in parts), time=time)

    def _read(self, file: InputFile) -> Iterator[CheckedRecord]:
        try:
            with open_log(file.path) as log:
                for entry in open_container(log, file.source, self._settings, Bookmark()).entries:
                    try:
                        if isinstance(entry.value, Exception):
                            raise entry.value
                        yield from read_records(entry.value, self._settings.columns)
                    except Exception as error:
                        self._note(f"{file.path.name}, line {entry.line},", error)
        except Exception as error:  # each compression and table library has error types of its own
            self._note(file.path.name, error)

    def _note(self, place: str, error: Exception) -> None:
        self._unread = self._unread or f"{place} cannot be read: {describe(error)}"


def _matching(turns: list[Turn], key: str, wanted: str) -> list[Turn]:
    """An answer that says it came from another variant must not be scored as this one's."""
    named = [(getattr(turn, key), turn) for turn in turns]
    matching = (
        [turn for name, turn in named if name == wanted]
        or [turn for name, turn in named if key == "model" and is_same_model(name or "", wanted)]
        or [turn for name, turn in named if name is None]
    )
    if not matching:
        found = ", ".join(sorted({name for name, _ in named}))
        raise TargetError(f"no record of this id has the {key} {wanted}; found: {found}")
    return matching
