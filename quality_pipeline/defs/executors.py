"""Celery as a choice of executor. It is an extra, and is imported only when it is used."""

from importlib.util import find_spec
from pathlib import Path

import dagster as dg

from quality_pipeline.config import load_settings
from quality_pipeline.errors import UsageError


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
        from quality_pipeline.defs.cluster import WatchedExecutor

        return WatchedExecutor(load_settings(directory))

    return executor


def _in_process(context: dg.InitExecutorContext) -> dg.Executor:
    local, config = dg.in_process_executor, {"retries": {"enabled": dict[str, object]()}}
    there = dg.InitExecutorContext(context.job, local, config, context.instance)
    return local.executor_creation_fn(there)  # type: ignore[misc]
