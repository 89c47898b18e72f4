"""An asset as a graph for Celery: a plan, a shard for each worker, and one step that commits.

Every edge carries nothing. Rows go through the warehouse, as `ShardResults`.
"""

from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

import dagster as dg

from quality_pipeline.defs.steps import (
    check_worker,
    is_on_worker,
    is_unattended,
    reporting_failure,
)
from quality_pipeline.errors import QualityError
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.leases import LEASE_SECONDS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import Shard
from quality_pipeline.warehouse.stages import Sharding, Stage


def days_of(context: dg.AssetExecutionContext | dg.OpExecutionContext) -> list[date]:
    return [date.fromisoformat(key) for key in context.partition_keys]


def sharded_asset(
    stage: Stage, sharding: Sharding, upstream: str, advance: Callable[..., Any], **options: Any
) -> dg.AssetsDefinition:
    name = stage.output.name

    @dg.op(name=f"plan_{name}", ins={"after": dg.In(dg.Nothing)}, out=dg.DynamicOut(dg.Nothing))
    def plan(
        context: dg.OpExecutionContext,
        project: dg.ResourceParam[Project],
        progress: dg.ResourceParam[Progress],
    ) -> Iterator[dg.DynamicOutput[None]]:
        """Asks for shards if a day is behind and there are workers to share it."""
        count = sharding.count(project.settings) if is_on_worker() else 1
        with reporting_failure(progress):
            is_shared = count > 1 and stage.work(project, days_of(context), progress).targets
        for number in range(count if is_shared else 0):
            yield dg.DynamicOutput(None, mapping_key=f"{number}_of_{count}")

    @dg.op(name=f"shard_{name}", ins={"after": dg.In(dg.Nothing)}, out=dg.Out(dg.Nothing))
    def shard(
        context: dg.OpExecutionContext,
        project: dg.ResourceParam[Project],
        progress: dg.ResourceParam[Progress],
    ) -> None:
        """Works out the rows of one hash bucket of the due turns."""
        try:
            _offer(context, stage, sharding, project, progress)
        except Exception as error:  # if it lasts, the commit meets it too, and reports it
            cause = error if isinstance(error, QualityError) else type(error).__name__
            context.log.warning(f"This shard's turns are left to the commit: {cause}")

    checks = [check.get_python_identifier() for check in options["check_specs"]]
    commit = dg.op(
        name=f"commit_{name}",
        description="Commits the shards' rows, and works out any that are missing.",
        ins={"after": dg.In(dg.Nothing), "shards": dg.In(dg.Nothing)},
        out={"result": dg.Out(dg.Nothing)} | {check: dg.Out(dg.Nothing) for check in checks},
    )(advance)

    @dg.graph_asset(ins={"after": dg.AssetIn(upstream, dagster_type=dg.Nothing)}, **options)
    def graph(after):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        shards = plan(after=after).map(lambda bucket: shard(after=bucket))
        return commit(after=after, shards=shards.collect())._asdict()

    return graph


def _offer(
    context: dg.OpExecutionContext,
    stage: Stage,
    sharding: Sharding,
    project: Project,
    progress: Progress,
) -> None:
    check_worker(context, project)
    progress.unattended = is_unattended(context.run)
    bucket, run_id = context.get_mapping_key() or "", context.run.run_id
    shard, results = Shard(*map(int, bucket.split("_of_"))), stage.shard_results(project, run_id)
    # A second delivery waits for the first, and then finds only what that one has left.
    with project.exclusive(f"{run_id} {stage.output.name} {bucket}", 2 * LEASE_SECONDS) as is_ours:
        if is_ours:
            try:
                sharding.offer(stage.work(project, days_of(context), progress), shard, results)
            finally:
                results.report(progress)
