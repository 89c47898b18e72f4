"""The things that a suite can examine. A new kind is a module here and a member of `TargetSpec`."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from quality_pipeline.config import Settings
from quality_pipeline.errors import UsageError
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.base import BaseSpec, Target
from quality_pipeline.evals.targets.function import PythonSpec
from quality_pipeline.evals.targets.model import OpenAISpec
from quality_pipeline.evals.targets.recorded import RecordedSpec
from quality_pipeline.evals.targets.service import HttpSpec

__all__ = ["Target", "TargetSpec", "open_target", "validate_target"]

TargetSpec = RecordedSpec | HttpSpec | OpenAISpec | PythonSpec


def validate_target(spec: BaseSpec, folder: Path, variants: Iterable[Variant] = ()) -> None:
    """Raises ValueError that starts with the key. Calls nothing, and needs no secret."""
    spec.check(folder)
    for variant in variants:
        spec.check_variant(variant)


def open_target(
    spec: TargetSpec, folder: Path, settings: Settings
) -> AbstractContextManager[Target]:
    """Raises UsageError if no case could be answered, as when a key or an import is missing."""
    try:
        return spec.open(folder, settings)
    except ValueError as error:
        raise UsageError(f"target: {error}") from None
