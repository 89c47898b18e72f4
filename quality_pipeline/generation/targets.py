"""What will answer a generated suite: an option's target, that of `[replay]`, or a suite's."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from quality_pipeline.config import SETTINGS_FILE
from quality_pipeline.errors import UsageError
from quality_pipeline.evals.answer_suite import AnswerSuite
from quality_pipeline.evals.loading import find_suites, mistakes_in, read_suite
from quality_pipeline.evals.replay_target import ReplaySpec
from quality_pipeline.evals.suite import Suite
from quality_pipeline.evals.targets.base import BaseSpec
from quality_pipeline.evals.targets.function import PythonSpec
from quality_pipeline.evals.targets.model import OpenAISpec
from quality_pipeline.evals.targets.prompts import PromptSpec
from quality_pipeline.evals.targets.recorded import RecordedSpec
from quality_pipeline.evals.targets.service import HttpSpec
from quality_pipeline.evals.templates import placeholders
from quality_pipeline.evals.yaml_reader import read_document, read_yaml
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project

URL_VARIABLE = "CHAT_URL"

_UNKNOWN = HttpSpec(url=f"${{{URL_VARIABLE}}}")
_OPTION = Path("--target")
_GO_WITH_A_TARGET = ("variants", "concurrency", "timeout_seconds", "local")


class ChosenTarget(NamedTuple):
    suite: AnswerSuite  # only its target, and the keys that go with that, are used
    folder: Path  # which its paths are relative to
    origin: str | None  # in words; None if no target is known, and a person must fill it in
    needs_contexts: bool = False  # it retrieves nothing, and answers from a case's own

    def keys(self, folder: Path) -> Json:
        """Those of a suite in this folder."""
        given = _given(self.suite)
        target = _given(_moved(self.suite.target, os.path.relpath(self.folder, folder)))
        return {"target": target} | {key: given[key] for key in _GO_WITH_A_TARGET if key in given}


def choose_target(project: Project, given: str | None, app: str | None) -> ChosenTarget:
    replay = project.settings.replay
    if given is not None:
        return _named(project, given.strip())
    if app in replay.apps or replay.target:
        suite = AnswerSuite(target=ReplaySpec(app if app in replay.apps else None))
        return _chosen(project, suite, project.directory, f"that of [replay] in {SETTINGS_FILE}")
    live = {
        repr(_chosen(project, suite, path.parent, "").keys(project.evals)["target"]): (path, suite)
        for path, suite in reversed(readable_suites(project)[0].items())
        if isinstance(suite, AnswerSuite) and _is_live(suite.target)
    }
    if len(live) > 1:
        names = ", ".join(sorted(suite.name or "" for _, suite in live.values()))
        raise UsageError(f"the suites have different targets. Name one with --target: {names}.")
    for path, suite in live.values():
        return _chosen(project, suite, path.parent, f"that of the suite {suite.name}")
    return ChosenTarget(AnswerSuite(target=_UNKNOWN), project.evals, None)


def readable_suites(project: Project) -> tuple[dict[Path, Suite], list[Path]]:
    """The project's suites, and the files that have a mistake."""
    suites, broken = {}, []
    for path in find_suites(project.evals, []):
        try:
            suites[path] = read_suite(path)
        except UsageError:
            broken.append(path)
    return suites, broken


def _is_live(spec: BaseSpec) -> bool:
    return not isinstance(spec, RecordedSpec) and spec != _UNKNOWN


def _named(project: Project, given: str) -> ChosenTarget:
    """A URL, a target in YAML, a function, or a suite."""
    location, _, function = given.rpartition(":")
    if given.lower().startswith(("http://", "https://", "${")):
        suite = AnswerSuite(target=HttpSpec(url=given))
    elif given.startswith("{"):
        text = f"target: {given}".encode(errors="replace")
        suite = read_yaml(_OPTION, AnswerSuite, read_document(_OPTION, text))
    elif location and all(map(str.isidentifier, function.split("."))):
        if location.endswith(".py") and Path(location).is_file():
            given = f"{os.path.relpath(Path(location).resolve(), project.directory)}:{function}"
        suite = AnswerSuite(target=PythonSpec(given))
    else:
        return _of_suite(project, given)
    if isinstance(suite.target, RecordedSpec):
        raise UsageError("--target: recorded answers have none for new cases.")
    with mistakes_in(_OPTION):
        suite.check(project.directory)
    return _chosen(project, suite, project.directory, "the one given with --target")


def _of_suite(project: Project, name: str) -> ChosenTarget:
    try:
        (path,) = find_suites(project.evals, [name])
    except (UsageError, ValueError):
        raise UsageError(
            f"--target: {name!r} is not a URL that starts with http, a function such as "
            "bot.py:answer, the name of one suite, or a target such as '{type: openai, model: m}'."
        ) from None
    suite = read_suite(path)
    if not isinstance(suite, AnswerSuite) or isinstance(suite.target, RecordedSpec):
        raise UsageError(f"--target: the suite {name} has no target that answers new questions.")
    return _chosen(project, suite, path.parent, f"that of the suite {suite.name}")


def _chosen(project: Project, suite: AnswerSuite, folder: Path, origin: str) -> ChosenTarget:
    spec = suite.target
    if isinstance(spec, ReplaySpec):
        spec = spec.resolved(project)
    named = placeholders([spec.url, spec.body]) if isinstance(spec, HttpSpec) else ()
    return ChosenTarget(suite, folder, origin, isinstance(spec, OpenAISpec) or "contexts" in named)


def _moved(spec: Any, way: str) -> Any:
    """The target, or a part of it, with its paths led by this way to their folder."""

    def led(path: str) -> str:
        return Path(os.path.normpath(Path(way, path))).as_posix()

    match spec:
        case PythonSpec():
            return msgspec.structs.replace(spec, folder=led(spec.folder))
        case PromptSpec(file=str(file)):
            return msgspec.structs.replace(spec, file=led(file))
        case OpenAISpec():
            prompts = {name: _moved(prompt, way) for name, prompt in spec.prompts.items()}
            return msgspec.structs.replace(spec, prompt=_moved(spec.prompt, way), prompts=prompts)
    return spec


def _given(value: Any) -> Any:
    """As plain values, without the keys that have their defaults."""
    if isinstance(value, msgspec.Struct):
        tag = value.__struct_config__.tag
        fields = {
            field.name: _given(own)
            for field in msgspec.structs.fields(value)
            if (own := getattr(value, field.name)) != _default(field)
        }
        return ({"type": tag} if tag else {}) | fields
    if isinstance(value, dict):
        return {key: _given(item) for key, item in value.items()}
    return [*map(_given, value)] if isinstance(value, list | tuple) else value


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default
