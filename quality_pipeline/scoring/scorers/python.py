"""A team's own Python function. It runs in another process, which a hang or a crash ends."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any, Self

from quality_pipeline.config import ScorerSettings
from quality_pipeline.records import Turn
from quality_pipeline.scoring.backends.judges import Failure, Skip
from quality_pipeline.scoring.backends.llm.session import later
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.scorer import Outcome, Scorer, Subject
from quality_pipeline.scoring.shortening import shortened
from quality_pipeline.user_code.source import source_digest
from quality_pipeline.user_code.turn_functions import Returned, check_turn, score_turn
from quality_pipeline.user_code.worker import CannotLoadError, Ended, Job, run_job
from quality_pipeline.warehouse.project import Project

STOPS_IN_A_ROW = 5  # hangs or crashes, after which the fault is taken not to be the turns'


class PythonScorer(Scorer):
    kind = "python"
    is_check = False

    def __init__(self, name: str, options: ScorerSettings, project: Project) -> None:
        super().__init__(name, options, project)
        self._function = options.function or ""
        self.description = f"What {self._function} returns."
        self._stops = 0

    def identity(self) -> object:
        return source_digest(self._function, self.project.directory)

    def check(self) -> None:
        self._run([])

    @classmethod
    def score_all(cls, asked: Sequence[tuple[Self, Subject]], backends: Backends) -> list[Outcome]:
        outcomes = {
            scorer: scorer._outcomes([s.turn for of, s in asked if of is scorer], backends)
            for scorer in {scorer for scorer, _ in asked}
        }
        return [next(outcomes[scorer]) for scorer, _ in asked]

    def _outcomes(self, turns: list[Turn], backends: Backends) -> Iterator[Outcome]:
        """After a hang or a crash, a new process goes on with the next turn."""
        why = f"{self._function} hung or crashed on {STOPS_IN_A_ROW} turns in a row"
        while turns and self._stops < STOPS_IN_A_ROW:
            try:
                results, status, printed = self._run(turns)
            except CannotLoadError as error:
                why = str(error)
                break
            backends.progress.echo(printed)
            if not results or (status and len(results) < len(turns)):
                died = f"its process hung or ended, with exit status {status}"
                results.append(Returned("timed_out", text=died))
            ended = [*takewhile(lambda result: result.kind != "timed_out", results)]
            self._stops = (0 if ended else self._stops) + len(results) - len(ended)
            backends.progress.advance(len(results))
            yield from (_outcome(self, result) for result in results)
            turns = turns[len(results) :]
        yield from [later(why)] * len(turns)

    def _run(self, turns: list[Turn]) -> Ended[Returned]:
        seconds, call = self.options.timeout_seconds, check_turn if self.is_check else score_turn
        return run_job(Job(self._function, self.project.directory, seconds, turns, call))


class PythonCheck(PythonScorer):
    """The `python` key of checks, which gives 1 for a pass whatever score the function adds."""

    is_check = True


class FunctionScorer(Scorer):
    """A function that is at hand, as in a notebook. It runs in this process."""

    kind = "python"

    def __init__(self, name: str, function: Callable[..., Any], project: Project) -> None:
        super().__init__(name, ScorerSettings(), project)
        self._function = function

    def score(self, turn: Turn) -> Outcome:
        return _outcome(self, score_turn(self._function, turn, self.options.timeout_seconds))


def _outcome(scorer: Scorer, returned: Returned) -> Outcome:
    if returned.value is not None:
        return scorer.scored(returned.value, returned.text)
    detail = shortened(returned.text or "")
    if returned.kind == "skip":
        return Skip(f"not_applicable: {detail}")
    return Failure(f"function_failed: {detail}")
