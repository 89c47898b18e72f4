"""What a fixture asserts: a golden a value, a regression a behaviour."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from quality_pipeline.errors import UsageError
from quality_pipeline.evals.cases import Expect
from quality_pipeline.evals.fixtures import Fixture
from quality_pipeline.records import Json, Turn
from quality_pipeline.scoring.checks import run_checks
from quality_pipeline.scoring.checks.outcome import CheckResult
from quality_pipeline.scoring.checks.phrases import phrases_in

VALUES = ("response_contains", "fields")


class TriedCheck(NamedTuple):
    name: str
    value: str | None  # one item of a check that takes a list
    original: CheckResult
    replay: CheckResult


def try_checks(expect: Expect, original: Turn, replayed: Turn) -> list[TriedCheck]:
    """How each answer does on each check, and on each item of a list."""
    tried = []
    for name, wanted in asdict(expect).items():
        for value in wanted if isinstance(wanted, tuple) else [None]:
            one: Json = {name: wanted if value is None else (value,)}
            results = (run_checks(Expect(**one), turn, Path()) for turn in (original, replayed))
            tried += [TriedCheck(name, value, *pair) for pair in zip(*results, strict=True)]
    return tried


def unsupported(claims: list[Json]) -> list[str]:
    return [claim["claim"].rstrip(".!") for claim in claims if claim["verdict"] != "supported"]


def inventions(turn: Turn, claims: list[Json]) -> list[str]:
    """What an answer says without support: its claims or, if it was not judged, its figures."""
    if claims:
        return unsupported(claims)
    results = run_checks(Expect(no_fabrication=True), turn, Path())
    return [result.reason or "" for result in results if result.status == "failed"]


def golden_warning(fixture: Fixture, *answers: tuple[Turn, list[Json]]) -> str | None:
    """Why a golden may keep an invented answer. Each answer comes with its judged claims."""
    if fixture.promoted_to != "golden":
        return None
    passing = [(turn, claims) for turn, claims in answers if passes(fixture.expect, turn)]
    faults = [inventions(*answer) for answer in passing]
    invented = [said for found in faults for said in found] if all(faults) else []
    for turn, claims in answers:
        if phrases_in(fixture.reference or "", [turn.answer or "\0"]):
            invented += inventions(turn, claims)
        invented += phrases_in(fixture.reference or "", unsupported(claims))
    if invented:
        quoted = ", ".join(f"“{said}”" for said in [*dict.fromkeys(invented)][:3])
        return (
            f"This golden keeps an answer that its contexts do not support: {quoted}. "
            "Correct its `reference` and `expect`, or promote the turn to the regressions."
        )
    if passing and not any(claims for _, claims in passing):
        return "The answer that this golden keeps was not judged. Check that it is true."
    return None


def check_kind(fixture: Fixture) -> None:
    asked = {key for key, wanted in asdict(fixture.expect).items() if wanted}
    if fixture.promoted_to == "golden" and asked.isdisjoint(VALUES):
        raise UsageError("a golden asserts a value: give `expect` response_contains or fields.")
    if fixture.promoted_to == "regressions" and asked <= {*VALUES}:
        raise UsageError(
            "a regression asserts a behaviour: give `expect` a check such as must_not_say, "
            "no_fabrication, decision or must_call_tools."
        )


def check_against_answers(fixture: Fixture, original: Turn, replayed: Turn) -> None:
    if fixture.promoted_to == "golden":
        if not passes(fixture.expect, original) and not passes(fixture.expect, replayed):
            raise UsageError("neither the original answer nor the replay passes these checks.")
    elif not fails(replace(fixture.expect, **dict.fromkeys(VALUES)), original):
        raise UsageError(
            "the original answer passes these checks, so they would not catch the bug. "
            "Add one that it fails, such as its wrong words under must_not_say."
        )


def passes(expect: Expect, turn: Turn) -> bool:
    return all(result.status == "passed" for result in run_checks(expect, turn, Path()))


def fails(expect: Expect, turn: Turn) -> bool:
    return any(result.status == "failed" for result in run_checks(expect, turn, Path()))
