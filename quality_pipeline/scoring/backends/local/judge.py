"""Turns to the model's pairs, and its answers to judgements."""

import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from quality_pipeline.config import JudgeSettings
from quality_pipeline.process_pool import usable_cores
from quality_pipeline.progress import Progress
from quality_pipeline.records import Exchange, Judgement
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.builtin.judge import judgement
from quality_pipeline.scoring.backends.builtin.reading import Reading
from quality_pipeline.scoring.backends.judges import (
    Case,
    CostEstimate,
    Failure,
    Outcome,
    Pending,
    Skip,
)
from quality_pipeline.scoring.backends.local import blend
from quality_pipeline.scoring.backends.local.model_files import ModelError, open_model
from quality_pipeline.scoring.backends.local.premises import Pair, pairs_of
from quality_pipeline.scoring.backends.offline import or_failure
from quality_pipeline.scoring.selection import OTHER_LANGUAGE
from quality_pipeline.warehouse.project import Project

if TYPE_CHECKING:
    from quality_pipeline.scoring.backends.local.entailment import EntailmentModel

_REVISION = 1  # raise it when premises are chosen, or the model's answers used, in another way
_RETRY_SECONDS = 600
_PAIRS_TIMED = 16
_USUAL_SECONDS_A_WORD = 0.0008  # of one core, until the model is there to be timed


def local_version(settings: JudgeSettings) -> str:
    lexical = BuiltinJudge(settings.context_fields).version
    identity = msgspec.json.encode(
        [_REVISION, lexical, settings.local_model, blend.shipped_weights()]
    )
    return f"local-{hashlib.sha256(identity).hexdigest()[:8]}"


class _Read(NamedTuple):
    reading: Reading
    pairs: list[Pair | None]  # for each claim


class LocalJudge:
    def __init__(self, project: Project, progress: Progress) -> None:
        settings = project.settings.judge
        self._open = partial(open_model, settings.local_model, project.directory, progress)
        self._lexical, self._progress = BuiltinJudge(settings.context_fields), progress
        self._model: EntailmentModel | Pending | None = None
        self.version = local_version(settings)

    def judge_all(self, cases: Sequence[Case]) -> list[Outcome]:
        if isinstance(model := self._opened(), Pending):
            self._progress.advance(len(cases))
            return [model] * len(cases)
        turns = self._read_all(cases)
        pairs = _distinct_pairs(turns)
        logits = model.logits(pairs, self._as_turns(len(cases), len(pairs)))
        chances = {
            pair: blend.chances_of(*row) for pair, row in zip(pairs, logits.tolist(), strict=True)
        }
        return [
            or_failure(partial(self._judgement, turn, chances)) if isinstance(turn, _Read) else turn
            for turn in turns
        ]

    def estimate(self, cases: Sequence[Case]) -> CostEstimate:
        """Times a few of the pairs if the model is at hand. It downloads nothing."""
        pairs = _distinct_pairs(self._read_all(cases))
        seconds_a_word = _USUAL_SECONDS_A_WORD / usable_cores()
        if pairs:
            with suppress(ModelError):
                model, sample = self._open(download=False), pairs[:: -(-len(pairs) // _PAIRS_TIMED)]
                started = time.perf_counter()
                model.logits(sample)
                seconds_a_word = (time.perf_counter() - started) / _words(sample)
        return CostEstimate(
            local_claims=len(pairs), local_seconds=round(seconds_a_word * _words(pairs), 1)
        )

    def _opened(self) -> "EntailmentModel | Pending":
        """A failure is kept for the run, so that it is met once."""
        if self._model is None:
            try:
                self._model = self._open()
            except ModelError as error:
                self._model = Pending(str(error), int(time.time()) + _RETRY_SECONDS)
        return self._model

    def _read_all(self, cases: Sequence[Case]) -> list[_Read | Skip | Failure]:
        return [or_failure(partial(self._read, case.exchange)) for case in cases]

    def _read(self, exchange: Exchange) -> _Read | Skip:
        reading = self._lexical.read(exchange)
        return (
            Skip(OTHER_LANGUAGE)
            if reading.is_in_other_language
            else _Read(reading, pairs_of(reading))
        )

    def _judgement(self, turn: _Read, chances: dict[Pair, blend.Chances]) -> Judgement:
        reading, weights = turn.reading, blend.shipped_weights()
        claims = zip(reading.comparisons, self._lexical.rulings(reading), turn.pairs, strict=True)
        rulings = [
            blend.rule(comparison, lexical, chances[pair] if pair else None, weights)
            for comparison, lexical, pair in claims
        ]
        return judgement(reading, rulings, weights)

    def _as_turns(self, turns: int, pairs: int) -> Callable[[int], None]:
        """Reports the pairs that are done as a share of the turns."""
        done = 0

        def advance(more: int) -> None:
            nonlocal done
            self._progress.advance((done + more) * turns // pairs - done * turns // pairs)
            done += more

        self._progress.advance(0 if pairs else turns)
        return advance


def _distinct_pairs(turns: Sequence[object]) -> list[Pair]:
    return [
        *{pair: None for turn in turns if isinstance(turn, _Read) for pair in turn.pairs if pair}
    ]


def _words(pairs: Sequence[Pair]) -> int:
    return sum(premise.count(" ") + claim.count(" ") + 5 for premise, claim in pairs)
