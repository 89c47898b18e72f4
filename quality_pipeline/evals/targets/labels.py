"""The model, prompt version and temperature that a run or a replay is labelled with."""

from msgspec.structs import asdict

from quality_pipeline.evals.results import Run
from quality_pipeline.evals.suite import Variant
from quality_pipeline.evals.targets.base import is_same_model
from quality_pipeline.records import without_nulls


def label_run(run: Run, asked: Variant, applied: Variant) -> None:
    """Labels a run with what its target ran on, also when no case was answered.

    A model or a prompt version that does not reach the target may still name what is deployed,
    so it stays unless the answers name another. A temperature cannot.
    """
    turns = [case.turn for case in run.cases if case.turn]
    models = {turn.model for turn in turns} - {None}
    versions = {turn.prompt_version for turn in turns} - {None}
    if len(models) == 1 and applied.model != asked.model:
        run.model = models.pop()
    elif not models:
        run.model = asked.model or applied.model
    if len(versions) == 1:
        run.prompt_version = versions.pop()
    elif not versions:
        run.prompt_version = asked.prompt_version or applied.prompt_version
    run.temperature = applied.temperature
    labels = Variant(run.model, run.prompt_version, run.temperature)
    run.notes += ignored_notes(asked, labels)
    run.notes += [
        f"The target is not given the {_named(key, value)}, which only labels this run."
        for key, value in without_nulls(asdict(asked)).items()
        if getattr(labels, key) == value != getattr(applied, key)
    ]


def ignored_notes(asked: Variant, used: Variant) -> list[str]:
    """A sentence for each value that was asked for and that the answer did not come from."""
    notes = []
    for key, value in without_nulls(asdict(asked)).items():
        came = getattr(used, key)
        if came is None:
            notes.append(f"The target does not take the {_named(key, value)}, and ran without it.")
        elif came != value and not (key == "model" and is_same_model(came, value)):
            notes.append(f"The target answered with the {_named(key, came)}, not {value}.")
    return notes


def _named(key: str, value: object) -> str:
    return f"{key.replace('_', ' ')} {value}"
