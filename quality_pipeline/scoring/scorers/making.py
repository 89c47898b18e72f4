"""A scorer from its name and settings."""

from collections.abc import Callable, Collection

from quality_pipeline.config import ScorerSettings
from quality_pipeline.errors import UsageError
from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.scoring.scorer import Scorer
from quality_pipeline.scoring.scorers import naming
from quality_pipeline.scoring.scorers.checks import ChecksScorer
from quality_pipeline.scoring.scorers.conversation_rubric import (
    ConversationOutcome,
    ConversationRubric,
)
from quality_pipeline.scoring.scorers.groundedness import Groundedness
from quality_pipeline.scoring.scorers.no_repetition import NoRepetition
from quality_pipeline.scoring.scorers.python import PythonScorer
from quality_pipeline.scoring.scorers.ready_rubrics import CRITERIA, ready_rubric
from quality_pipeline.scoring.scorers.rubric import Rubric
from quality_pipeline.warehouse.project import Project

_Make = Callable[[str, ScorerSettings, Project], Scorer]

READY: dict[str, _Make] = {
    **dict.fromkeys(CRITERIA, ready_rubric),
    "no_repetition": NoRepetition,
}
_TYPES: dict[str, _Make] = {"rubric": Rubric, "checks": ChecksScorer, "python": PythonScorer}


def make_scorer(name: str, options: ScorerSettings, project: Project) -> Scorer:
    with naming(name):
        if (options.type, options.level) == ("rubric", "conversation"):
            return ConversationRubric(name, options, project)
        if options.type:
            return _TYPES[options.type](name, options, project)
        if name not in READY:
            raise ValueError(f"give it a `type`, or name a ready scorer: {', '.join(READY)}")
        return READY[name](name, options, project)


def named_scorers(project: Project, names: Collection[str]) -> list[Scorer]:
    """Groundedness, those in `[scorers]` or ready ones, whether or not they are switched on."""
    tables = dict.fromkeys(READY, ScorerSettings()) | project.settings.scorers
    known = [GROUNDEDNESS, *(name for name, options in tables.items() if options.type != "own")]
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"there is no scorer {unknown[0]!r}. These are: {', '.join(known)}.")
    return [
        Groundedness(project) if name == GROUNDEDNESS else make_scorer(name, tables[name], project)
        for name in dict.fromkeys(names)
    ]


def own_scorers(project: Project) -> list[Scorer]:
    """Those that are switched on in `[scorers]`, and then the outcome."""
    settings = project.settings
    tables = settings.scorers.items()
    made = [
        make_scorer(name, of, project) for name, of in tables if of.enabled and of.type != "own"
    ]
    is_asked = settings.conversations.outcomes and settings.judge.enabled
    return [*made, *([ConversationOutcome(project)] if is_asked else [])]
