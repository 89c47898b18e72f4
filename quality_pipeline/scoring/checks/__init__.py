"""The deterministic checks."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from quality_pipeline.config import Checks
from quality_pipeline.errors import TargetError, describe
from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks import (
    citations,
    decision,
    expected_calls,
    fabrication,
    fields,
    grounding,
    leaks,
    limits,
    phrases,
    placeholders,
    schema,
    sources,
    sql_tables,
    tools,
    unbacked_action,
    user_check,
)
from quality_pipeline.scoring.checks.outcome import CannotEvaluateError, CheckResult, Status
from quality_pipeline.scoring.checks.replies import Run, on_all_that_is_said, on_every_reply
from quality_pipeline.scoring.checks.text import folded
from quality_pipeline.scoring.shortening import shortened

__all__ = ["run_checks", "validate_checks"]


class _Check(NamedTuple):
    key: str
    run: Run
    needs: str | None = None  # what to write, where `true` says too little
    prepare: Callable[[Any, Path], Any] = lambda wanted, folder: wanted  # raises ValueError
    reads: Callable[[Checks], Any] | None = None  # what it is given, if that takes other keys too


_LIST = "a list, such as [one, two]"
_CALLS = "a list, such as [{name: refund, arguments: {order: A1}}]"
_CHECKS = (
    _Check("must_call_tools", tools.check_called, _LIST),
    _Check("must_not_call_tools", tools.check_not_called, _LIST),
    _Check("expected_calls", expected_calls.check, _CALLS, expected_calls.prepare),
    _Check(
        "no_other_calls_to",
        expected_calls.check_no_others,
        _LIST,
        reads=expected_calls.with_expected,
    ),
    _Check("call_order", expected_calls.check_order, _LIST, expected_calls.prepare),
    _Check("max_tool_calls", tools.check_number, "a number, or tools and their numbers"),
    _Check("no_unbacked_action", unbacked_action.check),
    _Check("must_not_say", on_all_that_is_said(phrases.check_absent), _LIST),
    _Check("response_contains", phrases.check_present, _LIST),
    _Check("sql_must_reference", sql_tables.check, _LIST),
    _Check("no_fabrication", fabrication.check),
    _Check("citations_resolve", on_every_reply(citations.check)),
    _Check("no_placeholders", on_every_reply(placeholders.check)),
    _Check("must_not_leak", on_all_that_is_said(leaks.check), _LIST),
    _Check("json_schema", schema.check, "a schema or the path of one", schema.prepare),
    _Check("fields", fields.check, "fields and their values"),
    _Check("grounded", grounding.check),
    _Check("decision", decision.check, "answer, abstain or clarify"),
    _Check("expected_sources", sources.check, _LIST),
    _Check("max_latency_ms", limits.check_latency, "a number"),
    _Check("max_cost_usd", limits.check_cost, "a number"),
    _Check("python", user_check.check, "file.py:function", user_check.prepare),
)


def validate_checks(checks: Checks, folder: Path) -> None:
    """Raises ValueError that starts with the key."""
    for check, wanted in _asked(checks):
        try:
            if wanted is True and check.needs:
                raise ValueError(f"needs {check.needs}")
            if wanted == () and check.key == "expected_calls":
                raise ValueError("is empty, so it could not fail; add no_other_calls_to")
            if wanted in ((), {}):
                raise ValueError("is empty, so it could not fail; `false` switches it off")
            texts = wanted if isinstance(wanted, tuple) else [wanted]
            if any(isinstance(text, str) and not folded(text) for text in texts):
                raise ValueError("must not be blank")
            check.prepare(wanted, folder)
        except ValueError as error:
            raise ValueError(f"{check.key}: {error}") from None


def run_checks(
    checks: Checks, turn: Turn, folder: Path, if_lacking: Status = "error"
) -> list[CheckResult]:
    """One result for each key that is asked for, named after it. Never raises.

    `if_lacking` is the status of a check whose turn lacks what it reads.
    """
    return [_result(check, checks, turn, folder, if_lacking) for check, _ in _asked(checks)]


def _asked(checks: Checks) -> Iterator[tuple[_Check, Any]]:
    for check in _CHECKS:
        wanted = getattr(checks, check.key)
        if check.key == "expected_calls" and wanted == () and checks.no_other_calls_to:
            continue  # it only tells that check that no call is expected
        if wanted is not None and wanted is not False:
            yield check, wanted


def _result(
    check: _Check, checks: Checks, turn: Turn, folder: Path, if_lacking: Status
) -> CheckResult:
    try:
        wanted = check.reads(checks) if check.reads else getattr(checks, check.key)
        found = check.run(check.prepare(wanted, folder), turn)
    except CannotEvaluateError as error:
        return CheckResult(check.key, if_lacking, reason=shortened(str(error)))
    except TargetError as error:
        return CheckResult(check.key, "error", reason=shortened(str(error)))
    except Exception as error:  # one odd answer must not cost the run its other results
        return CheckResult(check.key, "error", reason=describe(error))
    reason, expected, actual = map(shortened, (found.reason, found.expected, found.actual))
    status: Status = "passed" if found.passed else "failed"
    return CheckResult(check.key, status, found.score, reason, expected, actual)
