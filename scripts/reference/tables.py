"""Every table and column, from the catalogue."""

from quality_pipeline.scoring.selection import REASONS
from quality_pipeline.warehouse.catalogue import TABLES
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
    return "".join(pages) + "\n## Reasons\n\n" + markdown_table(["Reason", "Meaning"], reasons)
