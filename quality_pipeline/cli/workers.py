"""The commands for several hosts."""

from quality_pipeline.cli.console import say
from quality_pipeline.cli.options import HERE, Format, FormatOption, ProjectOption
from quality_pipeline.errors import UsageError


def move(form: FormatOption = Format.table, project: ProjectOption = HERE) -> None:
    """Move the local data to the Postgres and S3 that [storage] names. Safe to run again."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.progress import shown_progress
    from quality_pipeline.warehouse import moving

    with shown_progress() as progress:
        moved = moving.move(project, progress)
    counts = [{"table": name, "rows": rows} for name, rows in moved.rows.items() if rows]
    write_rows(counts, ["table", "rows"], form)
    say(
        f"Moved, and the counts agree. The old copy is in {moved.old_copy}. Delete it once you are "
        "satisfied: it holds conversation text, and erasure does not reach it."
    )


def worker(project: ProjectOption = HERE) -> None:
    """Take steps of runs from Redis, one at a time, until Ctrl-C. Start one for each core."""
    from quality_pipeline.config import load_settings
    from quality_pipeline.hosting.executors import require_celery

    settings = load_settings(project)
    if settings.workers.executor != "celery":
        raise UsageError('a worker needs [workers] executor = "celery" in quality.toml.')
    require_celery()
    from quality_pipeline.hosting.cluster import serve_steps

    serve_steps(project, settings, on_ready=lambda: say("The worker is ready."))
