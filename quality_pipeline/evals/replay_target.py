"""The target in `[replay]`, which answers replays, fixtures and the suites that name it."""

import msgspec

from quality_pipeline.config import SETTINGS_FILE, explain_invalid
from quality_pipeline.errors import UsageError
from quality_pipeline.evals.targets import TargetSpec, validate_target
from quality_pipeline.evals.targets.base import BaseSpec
from quality_pipeline.evals.targets.function import PythonSpec
from quality_pipeline.evals.targets.model import OpenAISpec
from quality_pipeline.evals.targets.service import HttpSpec
from quality_pipeline.evals.templates import placeholders
from quality_pipeline.warehouse.project import Project

_SPECS: dict[str, type[TargetSpec]] = {"openai": OpenAISpec, "http": HttpSpec, "python": PythonSpec}


class ReplaySpec(BaseSpec, frozen=True, tag="replay"):
    """The target that `[replay]` names in quality.toml."""

    app: str | None = None
    """Use this app's target, from `[replay.apps]`."""

    def resolved(self, project: Project) -> TargetSpec:
        """A mistyped app must not get the target of all the others."""
        if self.app is not None and self.app not in project.settings.replay.apps:
            raise UsageError(f"target: app: {SETTINGS_FILE} has no replay.apps.{self.app}.")
        return replay_target(project, self.app)


def replay_target(project: Project, app: str | None) -> TargetSpec:
    """Its paths are relative to the project."""
    settings = project.settings.replay
    key = f"replay.apps.{app}" if app in settings.apps else "replay.target"
    if (given := settings.apps.get(app or "", settings.target)) is None:
        raise UsageError(
            f"nothing is set to answer a replay. Add to {SETTINGS_FILE}, for example: "
            '[replay] target = { type = "openai", model = "gpt-4.1-mini" }'
        )
    if not (kind := _SPECS.get(str(given.get("type")))):
        raise UsageError(f"{SETTINGS_FILE}: {key}: type must be one of {', '.join(_SPECS)}")
    try:
        spec = msgspec.convert(given, kind)
        validate_target(spec, project.directory)
        _check_takes_contexts(spec)
    except msgspec.ValidationError as error:
        raise UsageError(f"{SETTINGS_FILE}: {key}: {explain_invalid(error, kind)}") from None
    except ValueError as error:
        raise UsageError(f"{SETTINGS_FILE}: {key}: {error}") from None
    return spec


def _check_takes_contexts(spec: TargetSpec) -> None:
    if not isinstance(spec, HttpSpec) or spec.has_usual_body:
        return
    if "contexts" not in placeholders([spec.url, spec.body]):
        raise ValueError("body: nothing names {{contexts}}, so the service would not get them")
