"""The timer, which runs rules and sends notices also when no data arrives."""

import dagster as dg

from quality_pipeline.defs.jobs import UNATTENDED
from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project


@dg.op(description="Runs the timer's rules, updates the incidents and sends the outbox.")
def check_rules(
    context: dg.OpExecutionContext,
    project: dg.ResourceParam[Project],
    progress: dg.ResourceParam[Progress],
) -> None:
    progress.unattended = True
    watch(project, progress)
    for note in progress.notes:
        context.log.warning(note)


@dg.job(name="watch", description="Find silent feeds, failed gates and an unhealthy judge.")
def watch_job() -> None:
    check_rules()


rule_timer = dg.ScheduleDefinition(
    name="rule_timer",
    job=watch_job,
    run_config=UNATTENDED,
    cron_schedule="*/5 * * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Runs the rules every five minutes.",
)
