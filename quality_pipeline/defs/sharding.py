"""An asset as a graph for Celery: a plan, a shard for each worker, and one step that commits.

Every edge carries nothing. Rows go through the warehouse, as `ShardResults`.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any

import dagster as dg

from quality_pipeline.defs.names import Names
from quality_pipeline.defs.resources import ProjectRun, Quality
from quality_pipeline.defs.steps import (
    check_worker,
    is_on_worker,
    is_unattended,
    step,
)
from quality_pipeline.errors import QualityError
from quality_pipeline.warehouse.leases import LEASE_SECONDS
from quality_pipeline.warehouse.shard_results import Shard
from quality_pipeline.warehouse.stages import Stage


def days_of(
    context: dg.AssetExecutionContext | dg.OpExecutionContext, run: ProjectRun
) -> list[date]:
    return run.days or [date.fromisoformat(key) for key in context.partition_keys]


def sharded_asset(
    stage: Stage,
    names: Names,
    upstream: Sequence[dg.AssetKey],
    *,
    commit: Callable[..., Any],
    **options: Any,
) -> dg.AssetsDefinition:
    name, after = stage.output.name, {"after": dg.In(dg.Nothing)}
    inputs = {key.path[-1]: dg.AssetIn(key, dagster_type=dg.Nothing) for key in upstream}
    after_inputs = {name: dg.In(dg.Nothing) for name in inputs}

    @dg.op(name=names.of(f"plan_{name}"), ins=after_inputs, out=dg.DynamicOut(dg.Nothing))
    @names.bound
    def plan(context: dg.OpExecutionContext, quality: Quality) -> Iterator[dg.DynamicOutput[None]]:
        """Asks for shards if a day is behind and there are workers to share it."""
        project = quality.project
        count = stage.sharding.count(project.settings) if stage.sharding and is_on_worker() else 1
        with step(context, quality):
            is_shared = (
                count > 1
                and stage.work(project, days_of(context, quality), quality.progress).targets
            )
        for number in range(count if is_shared else 0):
            yield dg.DynamicOutput(None, mapping_key=f"{number}_of_{count}")

    @dg.op(name=names.of(f"shard_{name}"), ins=after, out=dg.Out(dg.Nothing))
    @names.bound
    def shard(context: dg.OpExecutionContext, quality: Quality) -> None:
        """Works out the rows of one hash bucket of the due turns."""
        try:
            _offer(context, stage, quality)
        except Exception as error:  # if it lasts, the commit meets it too, and reports it
            cause = error if isinstance(error, QualityError) else type(error).__name__
            context.log.warning(f"This shard's turns are left to the commit: {cause}")

    checks = [check.get_python_identifier() for check in options["check_specs"]]
    commit_op = dg.op(
        name=names.of(f"commit_{name}"),
        description="Commits the shards' rows, and works out any that are missing.",
        ins=after_inputs | {"shards": dg.In(dg.Nothing)},
        out={"result": dg.Out(dg.Nothing)} | {check: dg.Out(dg.Nothing) for check in checks},
    )(commit)

    @dg.graph_asset(ins=inputs, **options)
    def graph(**ready):  # type: ignore[no-untyped-def]  # noqa: ANN003, ANN202
        shards = plan(**ready).map(lambda bucket: shard(after=bucket))
        return commit_op(**ready, shards=shards.collect())._asdict()

    return graph


def _offer(context: dg.OpExecutionContext, stage: Stage, run: ProjectRun) -> None:
    project, bucket, run_id = run.project, context.get_mapping_key() or "", context.run.run_id
    check_worker(context, project)
    run.llm.unattended = is_unattended(context.run)
    shard, results = Shard(*map(int, bucket.split("_of_"))), stage.shard_results(project, run_id)
    # A second delivery waits for the first, and then finds only what that one has left.
    with project.exclusive(f"{run_id} {stage.output.name} {bucket}", 2 * LEASE_SECONDS) as is_ours:
        if is_ours and stage.sharding:
            try:
                work = stage.work(project, days_of(context, run), run.progress, llm=run.llm)
                stage.sharding.offer(work, shard, results)
            finally:
                results.report(run.progress, run.llm)
