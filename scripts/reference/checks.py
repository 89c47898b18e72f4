"""Every key under `expect`, from the classes that read them."""

from quality_pipeline.config.checks import Checks, ExpectedCall
from quality_pipeline.evals.cases import Expect
from scripts.reference.settings import key_table


def page() -> str:
    judged = key_table(Expect, Checks.__struct_fields__, defaults=False)
    return (
        f"\n## Deterministic checks\n\n{key_table(Checks, defaults=False)}"
        f"\n### An expected call\n\n{key_table(ExpectedCall)}"
        f"\n## Judged checks and scorers\n\n{judged}"
    )
