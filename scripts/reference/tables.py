"""Every view and column, from the catalogue and the views' SQL."""

from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from quality_pipeline.config import SETTINGS_FILE
from quality_pipeline.packaged import packaged_path
from quality_pipeline.scoring.selection import REASONS
from quality_pipeline.warehouse.catalogue import TABLES
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import VIEWS, Queries
from scripts.reference import markdown_table


def page() -> str:
    pages = [
        f"\n## `{table.name}`\n\nOne row for each {table.grain}.\n\n"
        + markdown_table(
            ["Column", "Meaning"],
            [[f"`{c.name}`", c.description] for c in table.public_columns],
        )
        for table in TABLES
    ]
    reasons = [[f"`{code}`", meaning] for code, meaning in REASONS.items()]
    return (
        "".join(pages)
        + f"\n## Smaller views\n\n{smaller_views()}"
        + f"\n## Reasons\n\n{markdown_table(['Reason', 'Meaning'], reasons)}"
    )


def smaller_views() -> str:
    """The views that are no table of the catalogue, with the columns that a query gets."""
    names = sorted({*VIEWS} - {table.name for table in TABLES})
    with TemporaryDirectory() as folder:
        (Path(folder) / SETTINGS_FILE).touch()
        rows = []
        for name in names:
            with Queries(Project(Path(folder))) as queries:
                columns = queries.read_only_frame(f"from {name}").columns
            rows.append([f"`{name}`", opening_comment(name), ", ".join(f"`{c}`" for c in columns)])
    return markdown_table(["View", "Holds", "Columns"], rows)


def opening_comment(view: str) -> str:
    lines = (packaged_path("sql") / f"views/{view}.sql").read_text(encoding="utf-8").splitlines()
    comment = takewhile(lambda line: line.startswith("--"), lines)
    return " ".join(line.removeprefix("-- ") for line in comment)
