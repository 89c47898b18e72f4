"""The same judge now rules otherwise on the same turns."""

from collections.abc import Iterator

from quality_pipeline.config import RuleSettings
from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.monitor.firings import EXAMPLES, Firing
from quality_pipeline.monitor.rules.noise import share_is_noise
from quality_pipeline.records import Json


def check(found: Json, settings: RuleSettings) -> Iterator[Firing]:
    own, claims = settings.judge_drift, found["claims"]
    is_judge = found["scorer"] == GROUNDEDNESS
    if claims >= own.min_count and (share := found["changed"] / claims) > own.share:
        yield Firing(
            rule="judge_drift",
            scope={"name": found["judge_version"] if is_judge else found["scorer"]},
            window_end=found["time"],
            metric="changed_verdicts",
            value=share,
            threshold=own.share,
            facts={"changed": found["changed"], "claims": claims},
            turn_ids=found["changed_turn_ids"][:EXAMPLES],
            judge_version=found["judge_version"],
            within_noise=share_is_noise(found["changed"], claims, own.share, settings),
        )
