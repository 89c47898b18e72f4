"""Every type of target, from the classes that read them."""

from typing import get_args

from quality_pipeline.evals.replay_target import ReplaySpec
from quality_pipeline.evals.targets import TargetSpec
from scripts.reference.settings import key_section


def page() -> str:
    specs = get_args(TargetSpec | ReplaySpec)
    return "".join(key_section(f"## `type: {spec.__struct_config__.tag}`", spec) for spec in specs)
