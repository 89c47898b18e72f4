"""A suite of questions: its target answers them, and the answers are checked."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from quality_pipeline.errors import TargetError, UsageError
from quality_pipeline.evals.answer_checks import check_answers
from quality_pipeline.evals.case_mistakes import check_cases
from quality_pipeline.evals.cases import MODEL_WRITTEN, Case, Expect
from quality_pipeline.evals.langfuse import LangfuseSettings, read_cases
from quality_pipeline.evals.leak_mask import LeakMask
from quality_pipeline.evals.replay_target import ReplaySpec
from quality_pipeline.evals.results import CaseResult, Run, target_error
from quality_pipeline.evals.scorer_checks import scorers_of
from quality_pipeline.evals.scripts import beside_script, play
from quality_pipeline.evals.suite import RunOptions, Suite, Variant
from quality_pipeline.evals.targets import Target, TargetSpec, open_target, validate_target
from quality_pipeline.evals.targets.labels import label_run
from quality_pipeline.evals.targets.recorded import RecordedSpec
from quality_pipeline.records import Turn
from quality_pipeline.scoring.backends.providers import judge_version
from quality_pipeline.scoring.scorer import Scorer

Attempt = tuple[Case, int]  # a case and the index of its repeat
Answer = Turn | TargetError


class AnswerSuite(Suite, frozen=True, kw_only=True):
    """Its target answers the cases, and the answers are checked."""

    target: TargetSpec | ReplaySpec
    """The [target](targets.md) that answers the cases."""
    cases: tuple[Case, ...] = ()
    """The list of cases."""
    expect: Expect = Expect()
    """The [checks](checks.md) of every case. A case can override a key, or switch it off with
    `false`."""
    variants: tuple[Variant, ...] = ()
    """A list of settings to try, each with `model`, `prompt_version` or `temperature`. Each is an
    eval run of its own. The options of the same names replace the list."""
    repeats: Annotated[int, Meta(ge=1, le=100)] = 1
    """How many times each case is asked."""
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4
    """How many cases are asked at once."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 60
    """The time limit for one whole answer, even if it streams."""
    langfuse: LangfuseSettings | None = None
    """A [Langfuse dataset](../how-to/langfuse.md) to read cases from and write results to."""

    def check(self, folder: Path) -> None:
        try:
            validate_target(self.target, folder, self.variants)
        except ValueError as error:
            raise ValueError(f"target: {error}") from None
        self.check_cases(folder)

    def check_cases(self, folder: Path) -> None:
        self._check_cases(self._with_defaults(self.cases), folder)

    def run(self, options: RunOptions) -> list[Run]:
        attempts = [
            (case, repeat)
            for case in self.selected_cases(options)
            for repeat in range(options.repeats or self.repeats)
        ]
        runs = []
        self._scorers([case for case, _ in attempts], options)  # before any answer is paid for
        spec, folder = self.target, options.path.parent
        if isinstance(spec, ReplaySpec):
            spec, folder = spec.resolved(options.project), options.project.directory
        with open_target(spec, folder, options.project.settings) as target:
            for variant in options.variants or self.variants or [Variant()]:
                answers = self._ask(target, attempts, variant, options)
                runs.append(self.score(attempts, answers, variant, options))
                label_run(runs[-1], variant, target.applied(variant))
        return runs

    def selected_cases(self, options: RunOptions) -> list[Case]:
        cases = self._with_defaults(self.cases)
        if self.langfuse and self.langfuse.read:
            own = {case.id for case in cases}  # which come back once they have been written
            fetched = (case for case in read_cases(self.langfuse) if case.id not in own)
            cases += self._with_defaults(fetched)
            try:
                self._check_cases(cases, options.path.parent)
            except ValueError as error:
                raise UsageError(f"{options.path}: in its Langfuse dataset: {error}") from None
        return [case for case in cases if options.selects(case.tags, self.tags)]

    def score(
        self,
        attempts: Sequence[Attempt],
        answers: Sequence[Answer],
        variant: Variant,
        options: RunOptions,
    ) -> Run:
        results, answered = [], []
        for (case, repeat), answer in zip(attempts, answers, strict=True):
            try:
                if isinstance(answer, TargetError):
                    raise answer
                turn = beside_script(case, answer)
            except TargetError as error:
                results.append(target_error(case.id, error, repeat))
            else:
                results.append(CaseResult(case.id, [], repeat, turn))
                answered.append((results[-1], (case, repeat, turn)))
        turns = [turn for _, (_, _, turn) in answered]
        run = Run(
            results,
            variant.model or _common(turn.model for turn in turns),
            variant.prompt_version or _common(turn.prompt_version for turn in turns),
            variant.temperature,
        )
        if is_judged := self.kind == "trend":
            run.judge_version = judge_version(options.project.settings.judge)
        scorers = self._scorers([case for case, _ in attempts], options)
        given, folder = [answer for _, answer in answered], options.path.parent
        found = check_answers(
            given, scorers, self.kind, options.backends, folder, is_judged=is_judged
        )
        for (result, _), checks in zip(answered, found, strict=True):
            result.checks.extend(checks)
        mask = LeakMask([*self._with_defaults(self.cases), *(case for case, _ in attempts)])
        run.cases = [*map(mask.result, results)]
        written = {case.id for case, _ in attempts if MODEL_WRITTEN in (*case.tags, *self.tags)}
        if written:
            run.notes.append(f"A model wrote {len(written):,} of the cases, so one may be wrong.")
        return run

    def _scorers(self, cases: Sequence[Case], options: RunOptions) -> dict[str, Scorer]:
        try:
            return scorers_of(cases, self.kind, options.project)
        except UsageError as error:
            raise UsageError(f"{options.path}: {error}") from None

    def _ask(
        self, target: Target, attempts: Sequence[Attempt], variant: Variant, options: RunOptions
    ) -> list[Answer]:
        def ask(attempt: Attempt) -> Answer:
            try:
                timeout = options.timeout_seconds or self.timeout_seconds
                if attempt[0].turns and self._is_live:
                    return play(target, attempt[0], variant, timeout)
                return target.answer(attempt[0], variant, timeout)
            except TargetError as error:
                return error

        options.progress.start(f"Asking {self.name}", len(attempts))
        answers = []
        pool = ThreadPoolExecutor(options.concurrency or self.concurrency)
        try:
            for answer in pool.map(ask, attempts):
                answers.append(answer)
                options.progress.advance(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return answers

    def _with_defaults(self, cases: Iterable[Case]) -> list[Case]:
        if not self.expect.given:
            return [*cases]
        return [replace(case, expect=replace(self.expect, **case.expect.given)) for case in cases]

    def _check_cases(self, cases: Sequence[Case], folder: Path) -> None:
        check_cases(cases, self.kind, folder, is_asked=self._is_live)

    @property
    def _is_live(self) -> bool:
        return not isinstance(self.target, RecordedSpec)


def _common(values: Iterable[str | None]) -> str | None:
    """What the answers say of themselves, if they agree."""
    distinct = {*values} - {None}
    return distinct.pop() if len(distinct) == 1 else None
