"""The work that makes no asset: the timer's rules, upkeep, and pruning Dagster's history."""

import dagster as dg

from quality_pipeline.defs.ownership import location_of
from quality_pipeline.defs.pruning import History
from quality_pipeline.defs.resources import Quality
from quality_pipeline.defs.steps import log_notes, step
from quality_pipeline.monitor.watch import watch
from quality_pipeline.privacy.upkeep import upkeep

PRUNING_SECONDS = 600  # a long backlog must not keep a place in the run queue for hours


def check_rules(context: dg.OpExecutionContext, quality: Quality) -> None:
    """Runs the timer's rules, updates the incidents and sends the outbox."""
    with step(context, quality):
        quality.llm.unattended = True
        watch(quality.project, quality.progress, llm=quality.llm)
    log_notes(context, quality)


def keep_up(context: dg.OpExecutionContext, quality: Quality) -> None:
    """Finishes erasures, applies [retention], compacts, checkpoints and vacuums."""
    with step(context, quality):
        context.add_output_metadata(dict(upkeep(quality.project, quality.progress)))


def delete_old_runs(context: dg.OpExecutionContext, quality: Quality) -> None:
    """Deletes this project's old runs, with their events and files, and its ticks."""
    from quality_pipeline.defs.build import build_defs  # which imports this module

    definitions = build_defs(quality.project.directory, quality.names.prefix)
    history = History(quality.project, context.instance, definitions, location_of(context.run))
    with step(context, quality):
        context.add_output_metadata({"runs_deleted": history.prune(PRUNING_SECONDS)})
