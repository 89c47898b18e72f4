"""What a project's metrics mean, and which way is good."""

from quality_pipeline.metric_names import THUMBS_DOWN, is_higher_better
from quality_pipeline.scoring.scorer import Metric, metric_of
from quality_pipeline.scoring.scorers import configured_scorers
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import SCORE_NAMES

_OWN = "Your own score."
_THUMBS = Metric(
    THUMBS_DOWN,
    "The share of rated turns that have a thumbs-down.",
    higher_is_better=False,
    caveat="Few turns are rated, and those are not a fair sample.",
)


def project_metrics(project: Project) -> dict[str, Metric]:
    """Those of its scorers, of the thumbs, and of the scores that the team has sent or declared."""
    metrics = [metric for scorer in configured_scorers(project) for metric in scorer.metrics]
    declared = project.settings.scorers.items()
    metrics += [
        metric_of(name, options, _OWN) for name, options in declared if options.type == "own"
    ]
    known = {metric.name: metric for metric in (*metrics, _THUMBS)}
    sent = sorted({row.name for row in project.state.read(SCORE_NAMES.select())} - known.keys())
    return known | {name: Metric(name, _OWN, is_higher_better(name)) for name in sent}
