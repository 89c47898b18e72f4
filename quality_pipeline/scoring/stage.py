"""`extracted_turns` to `judged_scores`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime

import polars as pl
from msgspec.structs import replace

from quality_pipeline.config import Settings
from quality_pipeline.digests import digest
from quality_pipeline.metric_names import GROUNDEDNESS, OUTCOME
from quality_pipeline.scoring.backends.llm.concurrency import concurrency_shares
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.conversation_facts import fact_rows
from quality_pipeline.scoring.conversations import Conversations
from quality_pipeline.scoring.evidence import with_days_before
from quality_pipeline.scoring.plan import Plan, make_plan
from quality_pipeline.scoring.rejudging import stored_requests
from quality_pipeline.scoring.reported import reported_rows
from quality_pipeline.scoring.rows import count_outcomes, score_rows, turns_read
from quality_pipeline.scoring.scorer import Scorer, in_rounds
from quality_pipeline.scoring.scorers import configured_scorers
from quality_pipeline.scoring.starts import first_days
from quality_pipeline.warehouse.catalogue import (
    CONVERSATIONS,
    EXTRACTED_TURNS,
    JUDGED_SCORES,
    RAW_EVENTS,
)
from quality_pipeline.warehouse.delta import TURNS_AT_ONCE, DayMark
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
        members = work.also_read[CONVERSATIONS].scan()
        self.conversations = Conversations(members, work.input.scan(), datetime.now(UTC))

    def rounds(self) -> Iterator[tuple[Sequence[Scorer], list[date], bool]]:
        """Scorers, days, and whether they are those days' last. A round covers all the days."""
        groups, rounds = (
            [*self._work.input.day_groups(self._work.targets, TURNS_AT_ONCE)],
            in_rounds(self.scorers),
        )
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
            conversations=self.conversations,
        )


def _score(work: Work) -> None:
    planner, backends = Planner(work), Backends(work.project, work.progress, work.llm)
    marks = {
        day: replace(mark, not_before=None, wake_at=None) for day, mark in work.targets.items()
    }
    for scorers, days, is_last in planner.rounds():
        plan = planner.plan(scorers, days)
        left, finished = plan.due.height, days if is_last else []
        work.progress.start("Judging" if scorers[0].name == GROUNDEDNESS else "Scoring", left)
        free = _restored_rows(work, plan, days)
        if is_last:
            wholes = planner.conversations.wholes(days).collect()
            free = pl.concat([free, _unasked_rows(work, planner, plan, days, wholes)])
            marks |= _waking(marks, wholes.filter(~pl.col("is_closed")))
        if (free.height or (finished and not left)) and not _can_wait(free, plan, work.project):
            work.output.commit(free, None if left else _of(finished, marks))
            free = free.clear()
        if not left:
            continue
        for rows, done in _scored_parts(work, plan, scorers, backends, marks):
            left -= done
            both = pl.concat([free, JUDGED_SCORES.conform(rows)])
            work.output.commit(both, None if left else _of(finished, marks))
            free = free.clear()
            count_outcomes(rows, work.progress)


def _can_wait(free: pl.DataFrame, plan: Plan, project: Project) -> bool:
    """Whether the free rows can share the commit of the first scored ones, which saves files.

    An LLM may take hours, and of two rows in one commit neither is the newer.
    """
    is_disjoint = free.join(plan.due, ["turn_key", "scorer"], "semi").is_empty()
    return plan.due.height > 0 and is_disjoint and not project.settings.uses_llm


def _restored_rows(work: Work, plan: Plan, days: list[date]) -> pl.DataFrame:
    """Older ones that hold again."""
    if plan.restored.is_empty():
        return JUDGED_SCORES.empty()
    rows = work.output.scan(days).join(plan.restored.lazy(), plan.restored.columns, "semi")
    return JUDGED_SCORES.conform(rows.collect())


def _unasked_rows(
    work: Work, planner: Planner, plan: Plan, days: list[date], wholes: pl.DataFrame
) -> pl.DataFrame:
    """Those that no scorer is asked for: a team's own scores, and the facts of conversations."""
    turns, scores = work.input.scan(days), work.output.scan(days)
    version = next((scorer.version for scorer in planner.scorers if scorer.name == OUTCOME), None)
    reported = reported_rows(
        work.project, turns, planner.conversations, wholes, scores, work.progress
    )
    facts = fact_rows(wholes.filter("is_closed"), scores, plan.restored, version)
    return pl.concat(map(JUDGED_SCORES.conform, (reported, facts)))


def _waking(marks: dict[date, DayMark], still_open: pl.DataFrame) -> dict[date, DayMark]:
    """The marks of the days that fall behind again when their next conversation closes."""
    next_closes = still_open.group_by("day").agg(pl.min("closes_at").dt.epoch("s") + 1)
    return {day: replace(marks[day], wake_at=time) for day, time in next_closes.iter_rows()}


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
        read = turns_read(planned.filter(pl.col("skip_reason").is_null()))
        work.project.record_access("judged_scores", "judging", read)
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
    EXTRACTED_TURNS,
    JUDGED_SCORES,
    _fingerprint,
    _score,
    sharding=Sharding(_shard_count, _offer),
    also_reads=(CONVERSATIONS,),
)
