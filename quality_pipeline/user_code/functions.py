"""Loads and calls a function that a suite names."""

import asyncio
import importlib
import importlib.util
import inspect
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextvars import ContextVar
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

from quality_pipeline.digests import digest
from quality_pipeline.errors import TargetError, describe
from quality_pipeline.user_code.deadlines import within

_lock = threading.RLock()
_in_user_code = ContextVar("in_user_code", default=False)
_user_folders: set[Path] = set()


def load_function(spec: str, folder: Path) -> Callable[..., Any]:
    """`file.py:function` or `module:function`. Raises ValueError."""
    with _lock:
        return _load(spec.strip(), folder.resolve())


def call_function(
    function: Callable[..., Any], arguments: Mapping[str, Any], timeout_seconds: float
) -> Any:
    """The first argument goes by position, the others only if the function takes them."""
    positional, named = _accepted(function, arguments)

    def call() -> Any:
        _divert_printing()
        try:
            result = function(*positional, **named)
            return _wait_for(result, timeout_seconds) if inspect.isawaitable(result) else result
        except TargetError:
            raise
        except BaseException as error:  # sys.exit() in a user's code ends only that call
            hint = _hint(function, arguments, error)
            raise TargetError(f"the function raised {describe(error)}{hint}") from None

    return within(timeout_seconds, call)


def has_loaded_functions() -> bool:
    """Whether this process has imported any of a team's code."""
    return bool(_user_folders)


def _hint(function: Callable[..., Any], arguments: Mapping[str, Any], error: BaseException) -> str:
    """The line of the function's own file that failed, or what a wrong signature could ask for."""
    frames = [*traceback.walk_tb(error.__traceback__)][1:]
    if not frames and isinstance(error, TypeError) and inspect.isfunction(function):
        return f" (its parameters can be {', '.join(arguments)})"
    module = getattr(function, "__module__", None) or ""
    if not module.startswith("quality_pipeline."):
        for frame, line in reversed(frames):
            if frame.f_globals.get("__name__") == module:
                return f" ({Path(frame.f_code.co_filename).name}, line {line})"
    return ""


@cache
def _load(spec: str, folder: Path) -> Callable[..., Any]:
    location, _, name = spec.rpartition(":")
    if not location or not name:
        raise ValueError(f"{spec!r} must look like file.py:function or module:function")
    is_file = location.endswith(".py")
    if is_file and not (folder / location).is_file():
        raise ValueError(f"there is no file {folder / location}")
    _divert_printing()
    try:
        _import_from(folder)
        found: Any = (
            _load_file((folder / location).resolve())
            if is_file
            else importlib.import_module(location)
        )
    except (Exception, SystemExit) as error:
        raise ValueError(f"{location} cannot be imported: {describe(error)}") from None
    finally:
        _in_user_code.set(False)
    for part in name.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        raise ValueError(f"{location} has no function {name}")
    function: Callable[..., Any] = found
    return function


@cache
def _load_file(path: Path) -> ModuleType:
    _import_from(path.parent)
    name = f"{path.stem.replace('.', '_')}_{digest(str(path))}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import_from(folder: Path) -> None:
    """Put the folder first, and forget modules of its names that came from another suite's."""
    importlib.invalidate_caches()
    others = _user_folders - {folder}
    shadowed = {
        name
        for name, module in list(sys.modules.items())
        if "." not in name
        and _folder_of(module) in others
        and PathFinder.find_spec(name, [str(folder)])
    }
    for name in [name for name in sys.modules if name.partition(".")[0] in shadowed]:
        del sys.modules[name]
    _user_folders.add(folder)
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def _folder_of(module: ModuleType) -> Path | None:
    spec = getattr(module, "__spec__", None)
    if spec is None or spec.name.startswith("quality_pipeline"):
        return None
    location = next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(location).parent if location else None


def _accepted(
    function: Callable[..., Any], arguments: Mapping[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-in functions declare none
        return list(arguments.values())[:1], {}
    by_position = bool(parameters) and parameters[0].kind <= inspect.Parameter.VAR_POSITIONAL
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    names = [parameter.name for parameter in parameters]
    named = {
        name: value
        for name, value in list(arguments.items())[by_position:]
        if (takes_any or name in names) and name not in names[:by_position]
    }
    return list(arguments.values())[:by_position], named


def _wait_for(result: Awaitable[Any], timeout_seconds: float) -> Any:
    outcome: Future[Any] = Future()

    async def run() -> None:
        try:
            outcome.set_result(await result)
        except BaseException as error:  # SystemExit would stop the loop for every other call
            outcome.set_exception(error)

    with _lock:
        task = asyncio.run_coroutine_threadsafe(run(), _event_loop())
    try:
        return outcome.result(timeout_seconds + 1)  # the caller has reported the timeout by then
    finally:
        task.cancel()


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for all calls, since a module's own async client is bound to the first that it meets."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class _Output:
    """Standard output, except for a user's code, whose printing would spoil ours."""

    def __init__(self, ours: TextIO) -> None:
        self._ours = ours

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if _in_user_code.get() else self._ours, name)


def _divert_printing() -> None:
    _in_user_code.set(True)
    with _lock:
        if not isinstance(sys.stdout, _Output):
            sys.stdout = _Output(sys.stdout)
