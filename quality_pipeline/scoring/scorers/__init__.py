"""What is asked of a turn. A new built-in scorer is a module here and a line in `making.READY`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from quality_pipeline.errors import UsageError
from quality_pipeline.lazy_exports import lazy_exports
from quality_pipeline.scoring.scorer import Scorer
from quality_pipeline.scoring.scorers.groundedness import Groundedness
from quality_pipeline.warehouse.project import Project

if TYPE_CHECKING:
    from quality_pipeline.scoring.scorers.making import READY, make_scorer, named_scorers
else:
    __getattr__ = lazy_exports(
        __name__, READY="making", make_scorer="making", named_scorers="making"
    )

__all__ = ["READY", "check_scorers", "configured_scorers", "make_scorer", "named_scorers"]


def configured_scorers(project: Project) -> list[Scorer]:
    """Groundedness, then those that are switched on in `[scorers]`, and then the outcome."""
    if not (project.settings.scorers or project.settings.conversations.outcomes):
        return [Groundedness(project)]
    from quality_pipeline.scoring.scorers.making import own_scorers  # slow to import

    return [Groundedness(project), *own_scorers(project)]


def check_scorers(scorers: Sequence[Scorer]) -> None:
    """Raises UsageError for one that could score no turn, such as a function that is missing."""
    for scorer in scorers:
        with naming(scorer.name):
            scorer.check()


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UsageError(f"scorers.{name}: {error}") from None
