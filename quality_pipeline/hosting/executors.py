"""Our own executor, which holds a lease. Celery is an extra, and is imported only when used."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dagster as dg

from quality_pipeline.defs.liveness import holding_run
from quality_pipeline.errors import UsageError
from quality_pipeline.warehouse.project import Project


def require_celery() -> None:
    if not (find_spec("dagster_celery") and find_spec("redis")):
        raise UsageError("workers need an extra: pip install 'quality-pipeline[cluster]'")


def spreading_executor(directory: Path) -> dg.ExecutorDefinition:
    """Runs of the daily assets go to the workers. The others read this host's files, and stay.

    It takes no run config, which would show the broker's password in Dagster's UI.
    """

    @dg.executor(name="celery")
    def executor(context: dg.InitExecutorContext) -> dg.Executor:
        layer = context.job.get_definition().asset_layer
        assets = [layer.get(key) for key in layer.selected_asset_keys]
        if not assets or not all(asset.is_partitioned for asset in assets):
            return _in_process(context)
        require_celery()
        from quality_pipeline.hosting.cluster import WatchedExecutor

        return WatchedExecutor(Project(directory))

    return executor


def _in_process(context: dg.InitExecutorContext) -> dg.Executor:
    local, config = dg.in_process_executor, {"retries": {"enabled": dict[str, object]()}}
    there = dg.InitExecutorContext(context.job, local, config, context.instance)
    return local.executor_creation_fn(there)  # type: ignore[misc]


def leasing_executor(directory: Path, inner: dg.ExecutorDefinition) -> dg.ExecutorDefinition:
    """The executor is the one part that lasts for a whole run, wherever its steps go."""

    def create(context: dg.InitExecutorContext) -> dg.Executor:
        return _Leasing(directory, inner.executor_creation_fn(context))  # type: ignore[misc]

    schema = inner.config_schema.as_field()
    return dg.ExecutorDefinition(inner.name, schema, executor_creation_fn=create)


class _Leasing(dg.Executor):
    def __init__(self, directory: Path, inner: dg.Executor) -> None:
        self._directory, self._inner = directory, inner

    @property
    def retries(self) -> Any:
        return self._inner.retries

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        with holding_run(Project(self._directory), plan_context.run_id):
            yield from self._inner.execute(plan_context, execution_plan)
