"""The fixtures and generated cases made from erased turns, or from turns that repeat them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.errors import UsageError
from quality_pipeline.evals.answer_suite import AnswerSuite
from quality_pipeline.evals.loading import read_suite
from quality_pipeline.privacy.erasure.search import ErasureScope
from quality_pipeline.triage.activation import TURN_KEY, read_text
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import CASE_TURNS

_ACTIVATED = re.compile(r"""^activated: *["']?[0-9a-f]{32}""", re.MULTILINE)
_TURN_KEYS = re.compile(r"^turn_keys:.*", re.MULTILINE)
_KEY = re.compile(r"[0-9a-f]{32}")


class Fixtures(NamedTuple):
    inert: list[Path]
    activated: list[Path]  # rewritten by a person, and so theirs to delete


class GeneratedCase(NamedTuple):
    """It lies among other cases in a person's file, so it is theirs to delete."""

    path: Path
    case_id: str | None  # None in a file that cannot be read as a suite
    turn_key: str

    def __str__(self) -> str:
        return f"{self.path}: {self.case_id or f'the case with turn_key {self.turn_key}'}"


def case_keys(project: Project, scope: ErasureScope) -> set[str]:
    """Of the erased and edited turns, and of each conversation or case made from one of them."""
    turn_keys = scope.hashes | scope.edited
    links = project.state.read(CASE_TURNS.select())
    linked = {row.case_key for row in links if row.turn_key in turn_keys}
    renamed = {case.case_id for case in generated_cases(project, scope) if case.case_id}
    return turn_keys | scope.conversations | linked | renamed


def fixtures_of(project: Project, keys: set[str]) -> Fixtures:
    """Of these `case_keys`. Also those that were moved, are broken, or were left half written."""
    found = Fixtures([], [])
    for path, text in _files(project):
        members = _KEY.findall("".join(_TURN_KEYS.findall(text)))
        if (key := TURN_KEY.search(text)) and not keys.isdisjoint([key[1], *members]):
            (found.activated if _ACTIVATED.search(text) else found.inert).append(path)
    return found


def generated_cases(project: Project, scope: ErasureScope) -> list[GeneratedCase]:
    """Those in any file of `evals/` that name an erased or edited turn as their `turn_key`."""
    found, turn_keys = [], scope.hashes | scope.edited
    for path, text in _files(project):
        keys = turn_keys.intersection(_KEY.findall(text))
        if not keys or TURN_KEY.search(text):
            continue
        try:
            suite = read_suite(path)
        except UsageError:
            suite = None
        cases = suite.cases if isinstance(suite, AnswerSuite) else ()
        for key in sorted(keys):
            ids: list[str | None] = [case.id for case in cases if case.turn_key == key]
            found += [GeneratedCase(path, case_id, key) for case_id in ids or [None]]
    return found


def _files(project: Project) -> Iterator[tuple[Path, str]]:
    for path in sorted(project.evals.rglob("*")):
        if path.suffix.lower() in (".yaml", ".yml", ".partial") and path.is_file():
            yield path, read_text(path)
