"""Answers and conversations that were logged earlier, matched to cases by id."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from quality_pipeline.config import Settings, Text
from quality_pipeline.errors import RecordError, TargetError, UsageError, describe
from quality_pipeline.evals.cases import Case
from quality_pipeline.evals.results import BrokenOffError
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.base import BaseSpec, Target, completed, is_same_model
from quality_pipeline.evals.targets.sessions import Session
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.extract.whole_conversation import whole_conversation
from quality_pipeline.formats.containers import open_container
from quality_pipeline.formats.containers.json_lines import Bookmark
from quality_pipeline.formats.containers.log_file import open_log
from quality_pipeline.formats.records.record import CheckedRecord
from quality_pipeline.formats.registry import read_records
from quality_pipeline.formats.times import parse_time
from quality_pipeline.ingest.discovery import InputFile, find_files
from quality_pipeline.records import Turn

_TOTALS = ("tool_calls", "cost_usd", "latency_ms", "input_tokens", "output_tokens")


class RecordedSpec(BaseSpec, frozen=True, tag="recorded"):
    """Answers that were logged earlier, matched to cases by id."""

    path: Text
    """A file or folder in any [log format](formats.md). A case gets the last record with its id,
    leaving out those that name another model or prompt version than the variant. The id of a
    transcript or a session gives the whole conversation. If the case has `turns`, the user's
    messages must match them in order."""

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
        self._transcripts: dict[str, list[list[CheckedRecord]]] = defaultdict(list)
        self._unread = ""  # why the first unusable record is so
        for file in find_files([path]):
            for records in self._read(file):
                self._keep(records, file)
        if not self._records:
            raise UsageError(f"{path} holds no usable record. {self._unread}".strip())

    def answer(
        self, case: Case, variant: Variant, timeout_seconds: float, session: Session | None = None
    ) -> Turn:
        wanted = case.id.strip()
        records = self._records.get(wanted)
        if (case.turns or not records) and (turns := self._conversation(wanted, variant)):
            return _completed_conversation(turns, case, variant)
        if not records:
            hint = f" ({self._unread})" if self._unread else ""
            raise TargetError(f"{self._name} has no record with the id {case.id!r}{hint}")
        return completed(_of_variant(self._turns(records), variant)[-1], case, variant)

    def applied(self, variant: Variant) -> Variant:
        return Variant(variant.model, variant.prompt_version)

    def _keep(self, records: list[CheckedRecord], file: InputFile) -> None:
        for record in records:
            if record.record_id:
                self._records[record.record_id].append(record)
            else:
                self._unread = self._unread or f"a record in {file.path.name} has no id"
        if records and records[0].kind == "transcript":  # its turns are ID:1, ID:2 and so on
            self._transcripts[(records[0].record_id or "").rpartition(":")[0]].append(records)

    def _conversation(self, wanted: str, variant: Variant) -> list[Turn]:
        """The last transcript with this id, or else the turns of this session."""
        if copies := self._transcripts.get(wanted):
            read = [whole_conversation([self._turn([r]) for r in records]) for records in copies]
            return _of_variant(read, variant)[-1].parts
        if not (logged := self._sessions.get(wanted)):
            return []
        turns = [*{turn.turn_id: turn for turn in _of_variant(logged, variant)}.values()]
        if all(turn.time for turn in turns):
            turns.sort(key=attrgetter("time"))
        return _without_planning(turns)

    @cached_property
    def _sessions(self) -> dict[str | None, list[Turn]]:
        found = defaultdict(list)
        for record_id, records in self._records.items():
            for turn in self._turns(records):
                found[turn.session_id].append(replace(turn, turn_id=record_id))
        return found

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

    def _read(self, file: InputFile) -> Iterator[list[CheckedRecord]]:
        try:
            with open_log(file.path) as log:
                for entry in open_container(log, file.source, self._settings, Bookmark()).entries:
                    try:
                        if isinstance(entry.value, Exception):
                            raise entry.value
                        yield read_records(entry.value, self._settings.columns)
                    except Exception as error:
                        self._note(f"{file.path.name}, line {entry.line},", error)
        except Exception as error:  # each compression and table library has error types of its own
            self._note(file.path.name, error)

    def _note(self, place: str, error: Exception) -> None:
        self._unread = self._unread or f"{place} cannot be read: {describe(error)}"


def _completed_conversation(turns: list[Turn], case: Case, variant: Variant) -> Turn:
    if len(turns) == 1 and not case.turns:
        return completed(turns[0], case, variant)
    parts: list[Turn] = []
    for turn in turns:
        try:
            parts.append(completed(turn, Case(case.id, contexts=case.contexts), variant))
        except TargetError as error:
            raise BrokenOffError(str(error), len(parts) + 1, parts) from None
    return whole_conversation(parts)


def _without_planning(logged: list[Turn]) -> list[Turn]:
    """A planning call gives its cost, and the calls that are not logged again, to its reply."""
    turns, planning = [], list[Turn]()
    for turn in logged:
        if turn.is_synthesis or turn is logged[-1]:
            joined = whole_conversation([*planning, turn])
            totals = {name: getattr(joined, name) for name in _TOTALS}
            turns.append(replace(turn, **totals))
            planning = []
        elif (calls := turn.unrepeated_tool_calls) is not None:
            planning.append(replace(turn, tool_calls=calls))
        else:
            planning.append(turn)
    return turns


def _of_variant(turns: list[Turn], variant: Variant) -> list[Turn]:
    for key in ("prompt_version", "model"):
        if wanted := getattr(variant, key):
            turns = _matching(turns, key, wanted)
    return turns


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
