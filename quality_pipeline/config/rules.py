"""`[rules]`, with a table for each rule."""

from datetime import date
from typing import Annotated

from msgspec import Meta

from quality_pipeline.config.base import Count, Section, Share, Text
from quality_pipeline.languages import LANGUAGES

LONGEST_BASELINE_DAYS = 7
LOOKBACK_DAYS = LONGEST_BASELINE_DAYS + 1  # that the rules of a day may read

Hours = Annotated[int, Meta(ge=1, le=24)]
Minutes = Annotated[int, Meta(ge=1, le=10_080)]


class Switch(Section, frozen=True):
    enabled: bool = True
    """With `false`, the rule is off."""


class ShiftSettings(Switch, frozen=True):
    """Of a rule that compares each slice with its baseline."""

    min_count: Annotated[int, Meta(ge=5)] = 20
    """The fewest turns that a slice of traffic needs, both in the window and in its baseline."""
    min_change: Share = 0.03
    """A smaller change never fires."""
    critical_change: Share = 0.15
    """From this change on, the warning is critical."""
    significance: Annotated[float, Meta(ge=1e-12, le=0.5)] = 0.0005
    """The highest chance of a false warning that is accepted for one window."""
    daily_noise: Share = 0.005
    """How much the figure varies from day to day when nothing is wrong, as a standard deviation."""
    baseline_days: Annotated[int, Meta(ge=1, le=LONGEST_BASELINE_DAYS)] = 7
    """How many days before the window it is compared with."""
    baseline_from: dict[str, date] = {}
    """To accept a new level as normal, give the app and the first day of that level: `{ shop =
    2026-03-05 }`."""


class ToolErrorSettings(Switch, frozen=True):
    min_count: Count = 20
    """The rule is quiet if five minutes hold fewer tool calls than this."""
    share: Share = 0.05
    """It warns when more than this share of them fail."""
    critical_share: Share = 0.5
    """From this share on, the warning is critical."""


class ThrottlingSettings(Switch, frozen=True):
    min_count: Count = 1
    """It warns from this many throttled calls in the window."""
    critical_count: Count = 50
    """From this many on, the warning is critical."""
    window_hours: Hours = 1
    """The length of the window."""


class RerankerSettings(Switch, frozen=True):
    min_count: Count = 20
    """The rule is quiet if fewer turns than this have several scored contexts."""
    share: Share = 0.2
    """It warns when more than this share of those turns have the same score for every context."""
    min_events: Count = 1
    """It also warns from this many `query.rerank.uniform` signals."""
    window_hours: Hours = 24
    """The length of the window."""


class WrongDataSettings(Switch, frozen=True):
    min_count: Count = 1
    """It warns from this many reported turns in 24 hours."""
    critical_count: Count = 10
    """From this many on, the warning is critical."""
    phrases: tuple[Text, ...] = ()
    """More wordings that say the data was wrong."""


class EvalRegressionSettings(Switch, frozen=True):
    min_count: Count = 1
    """It warns when at least this many cases of a gate are broken."""
    mrr_tolerance: Share = 0.0
    """How far MRR may fall below its baseline."""


class FeedSettings(Switch, frozen=True):
    min_count: Count = 20
    """It warns when no turn has come for as long as this many usually take to arrive."""
    delay_minutes: Minutes = 60
    """How long logs may take to arrive."""
    ignore: tuple[str, ...] = ()
    """Apps that may be silent."""


class JudgeHealthSettings(Switch, frozen=True):
    min_count: Count = 20
    """The fewest turns that an app needs in 24 hours for the rule to apply. It also warns when at
    least this many turns are pending."""
    error_share: Share = 0.05
    """It warns when more than this share of the turns fail."""
    dispute_share: Share = 0.2
    """It warns when more than this share are disputed."""


class DriftSettings(Switch, frozen=True):
    enabled: bool = False
    """With `true`, the rule is on. With an LLM judge, each check costs money."""
    min_count: Count = 20
    """The rule is quiet if a check compares fewer verdicts than this."""
    turns: Annotated[int, Meta(ge=1, le=1_000)] = 30
    """How many turns are in the fixed set that each check judges again."""
    every_hours: Annotated[int, Meta(ge=1, le=720)] = 24
    """The time between checks."""
    share: Share = 0.1
    """It warns when more than this share of the verdicts differ from their first."""


class RuleSettings(Section, frozen=True):
    min_graded: Count = 20
    """With fewer graded turns in the window, the `rag_` rules and `score_threshold` are quiet."""
    faithfulness_warn: Share = 0.80
    """`rag_low_faithfulness` warns when the mean is below this."""
    faithfulness_critical: Share = 0.60
    """The warning is critical when the mean is below this. It must not be above
    `faithfulness_warn`."""
    ungrounded_floor: Share = 0.50
    """A turn whose faithfulness is below this is ungrounded."""
    ungrounded_share_warn: Share = 0.15
    """`rag_ungrounded_spike` warns when the share of ungrounded turns is above this."""
    significance: Annotated[float, Meta(ge=1e-12, le=1)] = 0.005
    """A mean or share beyond its threshold opens an incident only if sampling alone would put it
    there with at most this chance. With 1, every warning opens one."""
    language: str = "en"
    """The language of warnings and notices: `en`, or `id` for Indonesian."""
    resolve_after_minutes: Minutes = 120
    """An incident resolves once turns have kept arriving for this long without its rule firing."""

    rag_low_faithfulness: Switch = Switch()
    """The mean faithfulness of an app and surface over 24 hours is below `faithfulness_warn`, which
    is in `[rules]`."""
    rag_ungrounded_spike: Switch = Switch()
    """Too many of an app and surface's turns in 24 hours are ungrounded. The thresholds are in
    `[rules]`."""
    quality_drop: ShiftSettings = ShiftSettings()
    """A metric gets worse, or refusals or the provider's failures rise, against the
    [baseline](rules.md#how-a-fall-is-found). With the judge off, it watches only your own
    metrics."""
    score_threshold: Switch = Switch()
    """A metric's mean in an app and surface over 24 hours is beyond its
    [scorer](../how-to/scorers.md)'s `warn_below` or `warn_above`."""
    retrieval_empty: ShiftSettings = ShiftSettings()
    """More turns than before retrieve nothing, or answer although they retrieved nothing."""
    parse_failures: ShiftSettings = ShiftSettings()
    """More of the answering calls than before cannot be parsed."""
    tool_error_rate: ToolErrorSettings = ToolErrorSettings()
    """Too many of an app's tool calls, or of one tool's, fail within five minutes."""
    provider_throttling: ThrottlingSettings = ThrottlingSettings()
    """Your product's log shows that the model's provider throttled its calls."""
    reranker_uniform: RerankerSettings = RerankerSettings()
    """Too many turns have the same retrieval score for every context, as when a reranker has
    failed."""
    wrong_data_reports: WrongDataSettings = WrongDataSettings()
    """Users give a thumbs-down and say, in English or Indonesian, that the data was wrong. Their
    words are never put in the warning."""
    eval_regression: EvalRegressionSettings = EvalRegressionSettings()
    """A gate that Dagster ran has failed, or a search's MRR is below its baseline. It reads each
    suite's last eval run within seven days. A run of `quality eval run` counts only for its MRR."""
    feed_silent: FeedSettings = FeedSettings()
    """An app has sent nothing at a time when it usually sends turns, going by similar days of the
    last three weeks. It needs three days of history."""
    judge_unhealthy: JudgeHealthSettings = JudgeHealthSettings()
    """The judge fails or is disputed on too many turns, has too many pending, or has spent its
    budget. It is critical when half the turns fail or are disputed."""
    judge_drift: DriftSettings = DriftSettings()
    """The judge or a rubric now rules differently on a fixed set of turns. It changes no score, and
    the view `drift_checks` has the results."""

    def __post_init__(self) -> None:
        if self.language not in LANGUAGES:
            raise ValueError(f"language must be one of {', '.join(map(repr, LANGUAGES))}")
        if self.faithfulness_critical > self.faithfulness_warn:
            raise ValueError(
                f"faithfulness_critical ({self.faithfulness_critical}) must not be above "
                f"faithfulness_warn ({self.faithfulness_warn})"
            )
