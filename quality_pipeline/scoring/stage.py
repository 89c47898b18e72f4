"""`extracted_turns` to `judged_scores`."""

from collections.abc import Iterator
from datetime import date

import polars as pl
from msgspec.structs import replace

from quality_pipeline.config import Settings
from quality_pipeline.digests import digest
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.judges import Judge
from quality_pipeline.scoring.backends.llm.concurrency import concurrency_shares
from quality_pipeline.scoring.backends.providers import configured_judge, judge_version
from quality_pipeline.scoring.plan import Plan, make_plan
from quality_pipeline.scoring.rejudging import stored_requests
from quality_pipeline.scoring.rows import score_rows
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, JUDGED_SCORES
from quality_pipeline.warehouse.shard_results import Shard, ShardResults
from quality_pipeline.warehouse.stages import Sharding, Stage, Work

_SELECTION_REVISION = 1  # raise it when a skip rule changes


def _judge(work: Work) -> None:
    judge = configured_judge(work.project, work.progress)
    for days in work.input.day_groups(work.targets):
        _judge_days(work, judge, days)


def _judge_days(work: Work, judge: Judge, days: list[date]) -> None:
    project, scores = work.project, work.output.scan(days)
    plan = make_plan(work.input.scan(days), scores, project.settings, stored_requests(project))
    if plan.restored.height:
        again = scores.join(plan.restored.lazy(), ["turn_key", "batch"], "semi")
        work.output.commit(again.collect())
    left = plan.due.height
    marks = {day: replace(work.targets[day], not_before=None) for day in days}
    work.progress.start("Judging", left)
    if not left:
        work.output.commit(JUDGED_SCORES.empty(), marks)
    for rows in work.offered(plan.due):
        plan = plan._replace(due=plan.due.join(rows, "turn_key", "anti"))
        left -= rows.height
        work.output.commit(rows, None if left else marks)
        work.progress.counts.update(rows["judge_status"])
    for turns in _due_turns(work, plan):
        rows, not_before = score_rows(turns, judge, work.progress)
        for day, time in not_before.items():
            marks[day] = marks[day].due_by(time)
        left -= turns.height
        work.output.commit(rows, None if left else marks)


def _offer(work: Work, shard: Shard, results: ShardResults) -> None:
    """Twins share a shard, so one call serves them. Pending turns are left to the commit."""
    project = work.project
    work.progress.lane = shard.number
    judge = configured_judge(project, work.progress)
    uncounted = Progress()  # rows are counted when they are committed
    uncounted.unattended = work.progress.unattended
    for days in work.input.day_groups(work.targets):
        ours = work.input.scan(days).filter(shard.holds("content_hash"))
        plan = make_plan(ours, work.output.scan(days), project.settings, stored_requests(project))
        for turns in _due_turns(work, plan._replace(due=results.not_offered(plan.due))):
            rows = score_rows(turns, judge, uncounted).rows
            work.offer(results, rows.filter(pl.col("judge_status") != "pending"), plan.due)


def _due_turns(work: Work, plan: Plan) -> Iterator[pl.DataFrame]:
    for fetched in work.input.fetch(plan.due):
        turns = plan.for_turns(fetched)
        read = turns.filter(pl.col("skip_reason").is_null()).select("app", "turn_id")
        work.project.record_access("judged_scores", "judging", read.iter_rows())
        yield turns


def _shard_count(settings: Settings) -> int:
    if settings.judge.provider != "openai":
        return settings.workers.count
    return 1 if settings.judge.batch else len(concurrency_shares(settings))


def _fingerprint(settings: Settings) -> str:
    judge = settings.judge
    return digest(
        _SELECTION_REVISION, judge_version(judge), judge.enabled, judge.sample_rate, settings.select
    )


JUDGING = Stage(
    EXTRACTED_TURNS, JUDGED_SCORES, _fingerprint, _judge, sharding=Sharding(_shard_count, _offer)
)
