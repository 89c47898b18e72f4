"""The work that makes no asset: the timer's rules, the report, upkeep, and pruning history."""

import dagster as dg

from quality_pipeline.defs.automation import is_switched_off
from quality_pipeline.defs.jobs import WEEKLY_REPORT
from quality_pipeline.defs.ownership import location_of
from quality_pipeline.defs.pruning import History
from quality_pipeline.defs.resources import ProjectRun, Quality
from quality_pipeline.defs.steps import log_notes, step
from quality_pipeline.ingest.spool import posted_files
from quality_pipeline.monitor.watch import watch
from quality_pipeline.pipeline import send_scores
from quality_pipeline.privacy.sweeping import sweep_if_due

SENDING_SECONDS = 120  # for each export; the timer comes again in five minutes
PRUNING_SECONDS = 600  # a long backlog must not keep a place in the run queue for hours


def check_rules(context: dg.OpExecutionContext, quality: Quality) -> None:
    """Runs the timer's rules, updates the incidents, and sends the outbox and the scores."""
    with step(context, quality):
        quality.llm.unattended = True
        if posted_files(quality.project):  # no ingest may follow the one that stored them
            sweep_if_due(quality.project, quality.progress)
        watch(quality.project, quality.progress, llm=quality.llm)
        if quality.project.settings.weekly_report.notifiers:  # a retry, or a missed tick
            schedule, location = quality.names.of(WEEKLY_REPORT), location_of(context.run)
            is_off = is_switched_off(context.instance, schedule, location)
            _send_report(quality, may_queue=not is_off)
        send_scores(quality.project, quality.progress, SENDING_SECONDS)
    log_notes(context, quality)


def report_on_week(context: dg.OpExecutionContext, quality: Quality) -> None:
    """Sends the latest week's report to the notifiers that have not had it."""
    with step(context, quality):
        _send_report(quality, may_queue=True)
    log_notes(context, quality)


def keep_up(context: dg.OpExecutionContext, quality: Quality) -> None:
    """Finishes erasures, applies [retention], compacts, checkpoints and vacuums."""
    from quality_pipeline.privacy.upkeep import upkeep  # slow to import

    with step(context, quality):
        context.add_output_metadata(dict(upkeep(quality.project, quality.progress)))


def delete_old_runs(context: dg.OpExecutionContext, quality: Quality) -> None:
    """Deletes this project's old runs, with their events and files, and its ticks."""
    from quality_pipeline.defs.build import build_defs  # which imports this module

    definitions = build_defs(quality.project.directory, quality.names.prefix)
    history = History(quality.project, context.instance, definitions, location_of(context.run))
    with step(context, quality):
        context.add_output_metadata({"runs_deleted": history.prune(PRUNING_SECONDS)})


def _send_report(run: ProjectRun, *, may_queue: bool) -> None:
    from quality_pipeline.reports.weekly import send_weekly_report  # slow to import

    send_weekly_report(run.project, run.progress, may_queue=may_queue)
