"""What a writer does when an erasure has overtaken it."""

from collections.abc import Iterator
from contextlib import contextmanager

from quality_pipeline.warehouse.cleaning import vacuum
from quality_pipeline.warehouse.delta import ConflictError, StoredTable
from quality_pipeline.warehouse.project import Project


@contextmanager
def yielding_to_erasure(project: Project, output: StoredTable) -> Iterator[None]:
    """Turns any failure into a conflict if an erasure has come since `output` was opened.

    The files that the writer was reading may be gone, and its failed commit may have left the
    erased rows in new ones.
    """
    try:
        yield
    except Exception as error:
        if project.open(output.table).erasures == output.erasures:
            raise
        vacuum(project, output.table)
        raise ConflictError(f"an erasure has changed {output.table.name}") from error
