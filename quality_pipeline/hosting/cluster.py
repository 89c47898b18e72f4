"""Dagster's Celery executor on Redis, set up so that no dead worker or lost step holds up a run."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg
from celery import Celery, signals
from celery.exceptions import DuplicateTaskNameWarning
from celery.result import AsyncResult
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from quality_pipeline.config import Settings
from quality_pipeline.defs.steps import SETTINGS_TAG, WORKER_VARIABLE, settings_digest
from quality_pipeline.errors import QualityError
from quality_pipeline.hosting.broker import SILENCE_SECONDS, Broker, renew_steps
from quality_pipeline.hosting.instance import export_storage_url
from quality_pipeline.warehouse.project import Project

FIRST_ANSWER_SECONDS = 15
LATER_ANSWER_SECONDS = 60  # long enough for a supervisor to restart the last worker
LOOK_SECONDS = 5  # between two looks for a step that has no result yet
HOLDER_SECONDS = 3  # for a worker to say that it has a step
MOST_SENDINGS = 3

_PING_SECONDS = 5


class WatchedExecutor(CeleryExecutor):
    """Celery's own executor would wait for ever once no worker is left."""

    def __init__(self, project: Project) -> None:
        self.redis = Broker(project.settings)
        url, options = self.redis.url, self.redis.celery_options()
        super().__init__(RetryMode.DISABLED, url, url, config_source=options)  # type: ignore[no-untyped-call]
        self._project, self._answered_at = project, time.monotonic()

    def app(self) -> Celery:
        return make_app(self.app_args())  # type: ignore[no-untyped-call]

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        def submit(app: Celery, context: Any, step: Any, queue: str, *rest: Any) -> WatchedStep:
            return WatchedStep(partial(_send, app, context, step, queue, *rest), queue, self)

        # Here, so that the runs of sensors and of the UI carry it too.
        ours = {SETTINGS_TAG: settings_digest(self._project)}
        plan_context.instance.add_run_tags(plan_context.run_id, ours)
        plan_context = copy(plan_context)
        plan_context._executor = self  # the loop asks it for Celery's settings; we may be wrapped
        with self.redis.explaining_failure(), self.app() as app:
            self._require_worker(app, FIRST_ANSWER_SECONDS)
            yield from core_celery_execution_loop(plan_context, execution_plan, submit)  # type: ignore[no-untyped-call]

    def check_workers(self, app: Celery) -> None:
        if time.monotonic() - self._answered_at > SILENCE_SECONDS:
            self._require_worker(app, LATER_ANSWER_SECONDS)

    def _require_worker(self, app: Celery, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not app.control.ping(timeout=min(_PING_SECONDS, seconds), limit=1):
            if time.monotonic() >= deadline:
                raise QualityError(
                    f"no worker has answered for {seconds:g} seconds. Nothing is lost: start one "
                    "with `quality worker`, and run again."
                )
        self._answered_at = time.monotonic()


class WatchedStep:
    """A step's result, for Dagster to poll. A step that Redis has forgotten is sent again."""

    def __init__(
        self, send: Callable[[], AsyncResult], queue: str, executor: WatchedExecutor
    ) -> None:
        self._send, self._queue, self._executor = send, queue, executor
        self._result, self._sendings = send(), 1
        self._looked_at, self._was_missing = time.monotonic(), False

    def get(self) -> Any:
        return self._result.get()

    def revoke(self) -> None:
        self._result.revoke()

    def ready(self) -> bool:
        if self._result.ready():
            return True
        self._executor.check_workers(self._result.app)
        if time.monotonic() - self._looked_at > LOOK_SECONDS:
            # One miss proves nothing: a step is nowhere while it passes from the queue to a worker.
            is_missing = self._is_missing()
            if is_missing and self._was_missing:
                self._send_again()
            self._looked_at, self._was_missing = (
                time.monotonic(),
                is_missing and not self._was_missing,
            )
        return False

    def _is_missing(self) -> bool:
        step = self._result
        if self._executor.redis.holds(step, self._queue):
            return False
        at_workers = step.app.control.inspect(timeout=HOLDER_SECONDS).query_task(step.id) or {}
        return not any(at_workers.values()) and not step.ready()

    def _send_again(self) -> None:
        if self._sendings == MOST_SENDINGS:
            raise QualityError(
                f"the Redis in {self._executor.redis.variable} has lost a step {MOST_SENDINGS} "
                "times. Nothing else is lost: see that it evicts no keys, and run again."
            )
        self._result, self._sendings = self._send(), self._sendings + 1


def _send(*arguments: Any) -> AsyncResult:
    # dagster-celery registers its task again for each step.
    with warnings.catch_warnings(action="ignore", category=DuplicateTaskNameWarning):
        return _submit_task(*arguments)  # type: ignore[no-untyped-call]


def serve_steps(directory: Path, settings: Settings, on_ready: Callable[[], None]) -> None:
    """Take steps, one at a time, until a signal ends the process.

    Steps run in a fork, so nothing here may open a table or the database first.
    """
    executor = WatchedExecutor(Project(directory, settings))
    os.environ[WORKER_VARIABLE] = os.environ["QUALITY_PROJECT"] = str(directory.resolve())
    export_storage_url(settings.storage)
    app = executor.app()
    with executor.redis.explaining_failure(), app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=3)
    create_task(app)  # type: ignore[no-untyped-call]
    signals.heartbeat_sent.connect(renew_steps)
    signals.worker_ready.connect(lambda **_: on_ready(), weak=False)
    name = f"--hostname=quality-{os.getpid()}@%h"
    app.worker_main(
        ["--quiet", "worker", "--concurrency=1", name, "--without-gossip", "--without-mingle"]
    )
