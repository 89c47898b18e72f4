"""Every ready scorer, with the criterion that a rubric gives the LLM."""

from quality_pipeline.scoring.scorers import READY
from quality_pipeline.scoring.scorers.ready_rubrics import CRITERIA
from scripts.reference import markdown_table


def page() -> str:
    rows = [
        [f"`{name}`", CRITERIA.get(name) or make.description, "Yes" if name in CRITERIA else "No"]
        for name, make in READY.items()
    ]
    return "\n## Ready scorers\n\n" + markdown_table(["Scorer", "Criterion", "Needs an LLM"], rows)
