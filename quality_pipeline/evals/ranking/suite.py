"""A suite of golden queries."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from quality_pipeline.config import Count, Share, Text
from quality_pipeline.errors import TargetError, UsageError
from quality_pipeline.evals.ranking import baseline as baselines
from quality_pipeline.evals.ranking.checks import METRICS, Targets, query_checks
from quality_pipeline.evals.ranking.metrics import first_rank, mean, measure
from quality_pipeline.evals.ranking.queries import (
    ALL,
    GoldenQuery,
    Queries,
    QueryFiles,
    load_queries,
)
from quality_pipeline.evals.ranking.targets import HttpSearch, PythonSearch, TrecSearch
from quality_pipeline.evals.results import CaseResult, Run, target_error
from quality_pipeline.evals.suite import RunOptions, Suite
from quality_pipeline.scoring.checks.outcome import CheckResult

Answered = list[tuple[GoldenQuery, list[str]]]


class RankingSuite(Suite, frozen=True, kw_only=True):
    """A suite of golden queries, which measures how well a search ranks documents."""

    queries: Queries
    """A list of queries, or a YAML, JSON or JSON Lines file of them. It may also be `{path,
    qrels}`, where `path` can hold BEIR's queries, or lines of an id, a tab and the text."""
    target: PythonSearch | HttpSearch | TrecSearch
    """The search to measure, of the type `python`, `http` or `trec`."""
    k: Count = 10
    """How many of the top results count."""
    targets: Targets = Targets()
    """The values that the means of `mrr`, `recall`, `precision` and `ndcg` must be above. `false`
    switches one off."""
    baseline: Text | None = None
    """The baseline's file, by default `SUITE.baseline.json`. If you name one, it must exist."""
    mrr_tolerance: Share = 0.0
    """How far MRR may fall below the baseline before the gate fails."""
    concurrency: Annotated[int, Meta(gt=0, le=1000)] = 4
    """How many searches run at once."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 60
    """The time limit for one search."""

    def check(self, folder: Path) -> None:
        """Files are read only by a run: those of a local suite may not be here."""
        if isinstance(self.queries, tuple):
            self._load(folder)
        has_ids_only = isinstance(self.queries, QueryFiles) and not self.queries.path
        if has_ids_only and not isinstance(self.target, TrecSearch):
            raise ValueError("queries: needs path, since qrels hold no text to search for")

    def run(self, options: RunOptions) -> list[Run]:
        try:
            every, notes = self._load(options.path.parent)
        except ValueError as error:
            raise UsageError(f"{options.path}: {error}") from None
        selected = [query for query in every if options.selects(self.tags, query.tags)]
        if not selected:
            return [Run([])]
        run, figures = Run([], notes=notes), []
        answered: Answered = []
        for query, ranking in zip(selected, self._search(selected, options), strict=True):
            if isinstance(ranking, TargetError):
                run.cases.append(target_error(query.case_id, ranking))
                continue
            answered.append((query, ranking))
            figures.append(measure(ranking, query.grades, self.k))
            checks = query_checks(query, ranking, figures[-1], self.k)
            run.cases.append(CaseResult(query.case_id, checks))
        if len(answered) < len(selected):  # the mean of the rest would compare with nothing
            overall = [_incomplete(run, len(answered), len(selected), options)]
        else:
            means = mean(figures)
            run.metrics = {name: getattr(means, name) for name in METRICS}
            left_out = [query for query in every if not options.selects(self.tags, query.tags)]
            overall = [*self.targets.checks(means), self._held(run, answered, left_out, options)]
        run.cases.append(CaseResult(ALL, overall))
        return [run]

    def _load(self, folder: Path) -> tuple[list[GoldenQuery], list[str]]:
        try:
            return load_queries(self.queries, folder)
        except ValueError as error:
            raise ValueError(f"queries: {error}") from None

    def _search(
        self, queries: list[GoldenQuery], options: RunOptions
    ) -> list[list[str] | TargetError]:
        timeout_seconds = options.timeout_seconds or self.timeout_seconds
        try:
            search = self.target.open(options.path.parent, self.k, timeout_seconds)
        except ValueError as error:
            raise UsageError(f"{options.path}: target: {error}") from None

        def attempt(query: GoldenQuery) -> list[str] | TargetError:
            try:
                return search(query)
            except TargetError as error:
                return error

        options.progress.start("Searching", len(queries))
        outcomes = []
        with ThreadPoolExecutor(options.concurrency or self.concurrency) as pool:
            for outcome in pool.map(attempt, queries):
                outcomes.append(outcome)
                options.progress.advance(1)
        return outcomes

    def _held(
        self, run: Run, answered: Answered, left_out: list[GoldenQuery], options: RunOptions
    ) -> CheckResult:
        """Whether MRR held to the baseline. Adds the baseline's figure and notes to the run."""
        path = options.path.parent / (self.baseline or f"{options.path.stem}.baseline.json")
        keys = [baselines.key_of(query) for query, _ in answered]
        names = {key: query.case_id for key, (query, _) in zip(keys, answered, strict=True)}
        ranks = {
            key: first_rank(ranking, {*query.relevant})
            for key, (query, ranking) in zip(keys, answered, strict=True)
        }
        if options.update_baseline:
            baselines.write_baseline(path, self.k, ranks, left_out)
            run.notes.append(f"Wrote the baseline {path}.")
        elif not path.exists():
            reason = f"there is no baseline {path}: {baselines.HOW_TO_UPDATE}"
            run.notes.append(f"A fall in MRR cannot be seen, as {reason}.")
            # A suite that names its baseline counts on it.
            return CheckResult(
                baselines.CHECK, "failed" if self.baseline else "skipped", None, reason
            )
        baseline = baselines.read_baseline(path)
        check, figures = baselines.compare(baseline, self.k, ranks, names, self.mrr_tolerance)
        run.metrics |= figures
        before = baseline.first_relevant_rank.keys()
        if figures and (new := len(ranks.keys() - before)):
            run.notes.append(f"New or edited queries that the baseline lacks: {new:,}.")
        if figures and (gone := len(before - ranks.keys() - {*map(baselines.key_of, left_out)})):
            run.notes.append(f"Queries of the baseline that were edited or removed: {gone:,}.")
        return check


def _incomplete(run: Run, answered: int, asked: int, options: RunOptions) -> CheckResult:
    reason = f"only {answered:,} of {asked:,} queries were answered"
    run.notes.append(f"The run has no means to check: {reason}.")
    if options.update_baseline:
        run.notes.append("The baseline was not written.")
    return CheckResult(baselines.CHECK, "skipped", reason=reason)
