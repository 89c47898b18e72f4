"""A Python function as the thing under test."""

import inspect
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import msgspec

from quality_pipeline.config import Settings, Text
from quality_pipeline.errors import TargetError
from quality_pipeline.evals.cases import Case
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.base import (
    BaseSpec,
    Target,
    case_values,
    completed,
    only_named,
    session_values,
)
from quality_pipeline.evals.targets.replies import ReplyReader
from quality_pipeline.evals.targets.sessions import Session
from quality_pipeline.records import Turn
from quality_pipeline.user_code.functions import call_function, load_function


class PythonSpec(BaseSpec, frozen=True, tag="python"):
    """A Python function. It returns text, a turn record or a provider's response."""

    function: Text
    """`file.py:function` or `module:function`, which may be async. It gets the question first, and
    then any argument that is named like a placeholder, such as `history`, `contexts` or `vars`.
    Calls run in threads, so set the suite's `concurrency` to 1 if it is not thread-safe. A call
    that times out is abandoned, not stopped."""
    folder: Text = "."
    """Where the file or module is, relative to the suite."""

    def check(self, folder: Path) -> None:
        location, _, name = self.function.rpartition(":")
        folder /= self.folder
        if not location or not name:
            raise ValueError("function: must look like file.py:function or module:function")
        # It is not imported yet: a suite that is left out may need packages that are not there.
        if location.endswith(".py") and not (folder / location).is_file():
            raise ValueError(f"function: there is no file {folder / location}")

    def open(self, folder: Path, settings: Settings) -> AbstractContextManager[Target]:
        folder /= self.folder
        try:
            return nullcontext(_Function(load_function(self.function, folder), settings))
        except ValueError as error:
            raise ValueError(f"function: {error}") from None


class _Function:
    def __init__(self, function: Callable[..., Any], settings: Settings) -> None:
        self._function, self._reader = function, ReplyReader(settings)
        self._parameters = _parameters(function)
        self._defaults = {p.name: p.default for p in self._parameters if p.default is not p.empty}

    def applied(self, variant: Variant) -> Variant:
        if not any(given.kind is given.VAR_KEYWORD for given in self._parameters):
            variant = only_named(variant, [given.name for given in self._parameters])
        return Variant(
            variant.model or self._default("model", str),
            variant.prompt_version or self._default("prompt_version", str),
            self._default("temperature", int, float)
            if variant.temperature is None
            else variant.temperature,
        )

    def _default(self, name: str, *kinds: type) -> Any:
        value = self._defaults.get(name)
        return value if type(value) in kinds and value != "" else None

    def answer(
        self, case: Case, variant: Variant, timeout_seconds: float, session: Session | None = None
    ) -> Turn:
        # What the suite does not set is left to the function's own defaults.
        values = {
            name: value
            for name, value in case_values(case, variant).items()
            if value is not None or name == "question" or name not in self._defaults
        }
        needed = {given.name for given in self._parameters} - self._defaults.keys()
        values |= {
            name: value
            for name, value in session_values(case, session).items()
            if session or name in needed
        }
        started = time.monotonic()
        result = call_function(self._function, values, timeout_seconds)
        latency_ms = (time.monotonic() - started) * 1000
        turn = self._reader.from_value(_as_json(result), variant)
        return completed(turn, case, variant, turn.latency_ms or latency_ms)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return [*inspect.signature(function).parameters.values()]
    except ValueError:  # some built-in functions declare none
        return []


def _as_json(result: object) -> Any:
    if result is None or isinstance(result, bool | bytes):
        raise TargetError(f"the function returned {result!r:.60}, not text or a turn record")
    try:
        return _plain(result)
    except (TypeError, RecursionError) as error:
        raise TargetError(f"the function's result is not JSON: {error}") from None


def _plain(value: Any) -> Any:
    """Named tuples and pydantic models become objects, as dataclasses do."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, msgspec.Struct):
        return _plain(msgspec.structs.asdict(value))
    if hasattr(value, "model_dump"):
        return _plain(value.model_dump())
    if hasattr(value, "tolist"):  # NumPy, where retrieval scores come from
        return _plain(value.tolist())
    return str(value) if isinstance(value, str) else msgspec.to_builtins(value)
