"""`judged_scores` to `daily_aggregates`."""

from quality_pipeline.config import Settings
from quality_pipeline.digests import digest
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.providers import judge_version
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES, JUDGED_SCORES
from quality_pipeline.warehouse.delta import TURNS_AT_ONCE
from quality_pipeline.warehouse.query import Queries, sql_text
from quality_pipeline.warehouse.stages import Stage, Work

_QUERY = "aggregates/daily_aggregates"


def _parameters(settings: Settings) -> Json:
    return {
        "judge_version": judge_version(settings.judge),
        "ungrounded_floor": settings.rules.ungrounded_floor,
    }


def _aggregate(work: Work) -> None:
    for days in work.input.day_groups(work.targets, TURNS_AT_ONCE):
        with Queries(work.project, days, as_written=True) as queries:
            rows = queries.frame(_QUERY, **_parameters(work.project.settings))
        marks = {day: work.targets[day] for day in days}
        work.output.replace_days(rows, marks)


AGGREGATION = Stage(
    JUDGED_SCORES,
    DAILY_AGGREGATES,
    fingerprint=lambda project: digest(sql_text(_QUERY), _parameters(project.settings)),
    update=_aggregate,
)
