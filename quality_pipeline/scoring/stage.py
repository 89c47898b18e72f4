"""`extracted_turns` to `judged_scores`."""

from collections.abc import Iterator, Sequence
from datetime import date

import polars as pl
from msgspec.structs import replace

from quality_pipeline.config import Settings
from quality_pipeline.digests import digest
from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.scoring.backends.llm.concurrency import concurrency_shares
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.evidence import with_days_before
from quality_pipeline.scoring.plan import Plan, make_plan
from quality_pipeline.scoring.rejudging import stored_requests
from quality_pipeline.scoring.reported import reported_rows
from quality_pipeline.scoring.rows import count_outcomes, score_rows
from quality_pipeline.scoring.scorer import Scorer, in_rounds
from quality_pipeline.scoring.scorers import configured_scorers
from quality_pipeline.scoring.starts import first_days
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, JUDGED_SCORES, RAW_EVENTS
from quality_pipeline.warehouse.delta import DayMark
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import Shard, ShardResults
from quality_pipeline.warehouse.stages import Sharding, Stage, Work

_SELECTION_REVISION = 3  # raise it when a skip rule changes


class Planner:
    """Makes the plans of one piece of work."""

    def __init__(self, work: Work) -> None:
        self._work, project = work, work.project
        self.scorers = configured_scorers(project)
        self._requests = stored_requests(project, self.scorers)
        days = project.open(RAW_EVENTS).marks if self.scorers[1:] else ()
        self._first_days = first_days(project, self.scorers, days, store=True)

    def rounds(self) -> Iterator[tuple[Sequence[Scorer], list[date], bool]]:
        """Scorers, days, and whether they are those days' last. A round covers all the days."""
        groups, rounds = [*self._work.input.day_groups(self._work.targets)], in_rounds(self.scorers)
        return ((part, days, part is rounds[-1]) for part in rounds for days in groups)

    def plan(self, scorers: Sequence[Scorer], days: list[date], *only: pl.Expr) -> Plan:
        work = self._work
        turns, scores = work.input.scan(days).filter(True, *only), work.output.scan(days)
        around = work.input.scan(with_days_before(days))
        return make_plan(
            scorers,
            turns,
            scores,
            self._requests,
            self._first_days,
            force=work.force,
            around=around,
        )


def _score(work: Work) -> None:
    planner, backends = Planner(work), Backends(work.project, work.progress, work.llm)
    marks = {day: replace(mark, not_before=None) for day, mark in work.targets.items()}
    for scorers, days, is_last in planner.rounds():
        plan = planner.plan(scorers, days)
        left, finished = plan.due.height, days if is_last else []
        work.progress.start("Judging" if scorers[0].name == GROUNDEDNESS else "Scoring", left)
        free = _free_rows(work, plan, days, with_reported=is_last)
        if free.height or (finished and not left):
            work.output.commit(free, None if left else _of(finished, marks))
        if not left:
            continue
        for rows, done in _scored_parts(work, plan, scorers, backends, marks):
            left -= done
            work.output.commit(rows, None if left else _of(finished, marks))
            count_outcomes(rows, work.progress)


def _free_rows(work: Work, plan: Plan, days: list[date], *, with_reported: bool) -> pl.DataFrame:
    """Those that no scorer is asked for: older ones that hold again, and a team's own scores."""
    scores, parts = work.output.scan(days), [JUDGED_SCORES.empty()]
    if plan.restored.height:
        parts.append(scores.join(plan.restored.lazy(), plan.restored.columns, "semi").collect())
    if with_reported:
        parts.append(reported_rows(work.project, work.input.scan(days), scores, work.progress))
    return pl.concat(map(JUDGED_SCORES.conform, parts))


def _scored_parts(
    work: Work,
    plan: Plan,
    scorers: Sequence[Scorer],
    backends: Backends,
    marks: dict[date, DayMark],
) -> Iterator[tuple[pl.DataFrame, int]]:
    """Rows, and how much of the plan they settle: first what shards have made, then the rest."""
    for rows in work.offered(plan.due):
        plan = plan._replace(due=plan.due.join(rows, ["turn_key", "scorer"], "anti"))
        yield rows, rows.height
    for planned in _due_turns(work, plan, scorers):
        rows, not_before = score_rows(planned, scorers, backends)
        for day, time in not_before.items():
            marks[day] = marks[day].due_by(time)
        yield rows, planned.height


def _of(days: list[date], marks: dict[date, DayMark]) -> dict[date, DayMark]:
    return {day: marks[day] for day in days}


def _offer(work: Work, shard: Shard, results: ShardResults) -> None:
    """Scores one shard's turns. Twins share a shard, so one call serves them."""
    work.llm.shard = shard.number
    planner, backends = Planner(work), Backends(work.project, work.progress, work.llm)
    for scorers, days, _ in planner.rounds():
        plan = planner.plan(scorers, days, shard.holds("content_hash"))
        for planned in _due_turns(work, plan._replace(due=results.not_offered(plan.due)), scorers):
            rows = score_rows(planned, scorers, backends).rows
            work.offer(results, rows.filter(pl.col("judge_status") != "pending"), plan.due)
    work.progress.deferred.clear()  # the commit tries these turns again, and counts them


def _due_turns(work: Work, plan: Plan, scorers: Sequence[Scorer]) -> Iterator[pl.DataFrame]:
    for fetched in work.input.fetch(plan.due):
        planned = plan.for_turns(fetched)
        read = planned.filter(pl.col("skip_reason").is_null()).select("app", "turn_id")
        work.project.record_access(
            "judged_scores", "judging", read.unique(maintain_order=True).iter_rows()
        )
        # A slow judge's results are saved as they come.
        yield from planned.iter_slices(min(s.turns_at_once for s in scorers))


def _shard_count(settings: Settings) -> int:
    if not settings.uses_llm:
        return settings.workers.count
    return 1 if settings.judge.batch else len(concurrency_shares(settings))


def _fingerprint(project: Project) -> str:
    shaping = [
        (
            s.name,
            s.version,
            s.is_enabled,
            s.options.sample_rate,
            s.options.include,
            s.options.exclude,
        )
        for s in configured_scorers(project)
    ]
    off = [
        name for name, of in project.settings.scorers.items() if of.type == "own" and not of.enabled
    ]
    return digest(_SELECTION_REVISION, shaping, project.settings.select, off)


SCORING = Stage(
    EXTRACTED_TURNS, JUDGED_SCORES, _fingerprint, _score, sharding=Sharding(_shard_count, _offer)
)
