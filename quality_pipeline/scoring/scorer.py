"""What every scorer takes and gives. A scorer says what is asked; a backend says who answers."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import ClassVar, NamedTuple, Self, get_args

import polars as pl

from quality_pipeline.config import ScorerSettings
from quality_pipeline.digests import digest
from quality_pipeline.errors import describe
from quality_pipeline.extract.selection import is_selected
from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.records import Json, Judgement, Level, MetricValue, Turn
from quality_pipeline.scoring.backends.judges import CostEstimate, Failure, Pending, Skip
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.selection import (
    first_reason,
    left_out,
    no_answer_rules,
    unscored_skip_reason,
)
from quality_pipeline.scoring.shortening import shortened
from quality_pipeline.warehouse.project import Project


class Metric(NamedTuple):
    """A figure from 0 to 1."""

    name: str
    description: str = ""
    higher_is_better: bool = True
    limit: float | None = None  # a mean on the bad side of it brings a warning
    caveat: str | None = None  # shown beside its figures
    level: Level = "turn"
    is_watched: bool = True  # for a change against its baseline


def metric_of(name: str, options: ScorerSettings, description: str) -> Metric:
    limit = options.warn_below if options.higher_is_better else options.warn_above
    return Metric(name, description, options.higher_is_better, limit, level=options.level)


class Subject(NamedTuple):
    """A turn to score, or a conversation as `whole_conversation` gives it."""

    key: str  # links saved replies to it, so that erasure finds them
    turn: Turn
    may_pay: bool = True
    retry_failed_before: datetime | None = None  # a saved error older than this is asked again
    repeat: int = 0  # each repeat of a suite is asked, and saved, apart
    is_wanted: bool = True  # False outside the sample, where only what is free is worked out


class Score(NamedTuple):
    values: list[MetricValue]  # one for each of the scorer's metrics
    judgement: Judgement | None = None  # the evidence, if the scorer rules on claims
    details: Json | None = None  # further columns of `judged_scores`


Outcome = Score | Skip | Failure | Pending


class Scorer:
    """A subclass gives `score`, or `score_all` if its turns are better taken together."""

    kind: ClassVar[str]
    revision: ClassVar[int] = 1  # raise it when the same turn gets another score
    description = ""
    caveat: ClassVar[str | None] = None
    reads: ClassVar[tuple[str, ...] | None] = None  # its columns of `extracted_turns`; None is all
    # The column that hashes what it reads beyond `content_hash`. A change brings a new score.
    hash_column: ClassVar[str | None] = "record_hash"
    # How the versions start whose scores cost nothing to give again; None if there are none.
    free_versions: str | None = ""
    reads_evidence: ClassVar[bool] = False  # also that of earlier turns in the session
    reads_its_place = False  # in its conversation: its signals, and calls that got no reply
    former_version: str | None = None  # an earlier release's name for the same paid judge
    turns_at_once = 2**31  # results are saved after so many
    may_drift: ClassVar[bool] = False  # a model may answer it, so it is no fit for a gate

    def __init__(self, name: str, options: ScorerSettings, project: Project) -> None:
        """Raises ValueError for options that it cannot use."""
        self.name, self.options, self.project = name, options, project
        self.level = options.level

    @property
    def metrics(self) -> Sequence[Metric]:
        return [metric_of(self.name, self.options, self.description)._replace(caveat=self.caveat)]

    @cached_property
    def definition(self) -> str:
        """Stands for the question. Scores under another definition answer something else."""
        return f"{self.kind}-{digest(self.revision, self.options.version, self.identity())[:8]}"

    @cached_property
    def version(self) -> str:
        """The definition, and then whatever stands for the backend. No mean spans two."""
        return self.definition

    @property
    def is_enabled(self) -> bool:
        return True

    @property
    def family(self) -> "type[Scorer]":
        """The class whose `score_all` takes it, together with all others of that family."""
        return type(self)

    def identity(self) -> object:
        """All in the options that can change a score."""
        return None

    def check(self) -> None:
        """Finds the mistakes that take a while to find. Raises ValueError."""

    def skip_reason(self) -> pl.Expr:
        """Over `extracted_turns`, why there is nothing to score; null if there is something."""
        if self.level == "conversation":
            return pl.repeat(None, pl.len(), dtype=pl.String)
        return first_reason(no_answer_rules())

    def unscored_reason(self) -> pl.Expr:
        """Likewise, the reasons that take no score away, and apply only to a turn that has none."""
        return unscored_skip_reason(
            is_enabled=self.is_enabled, sample_rate=self.options.sample_rate
        )

    def score(self, turn: Turn) -> Outcome:
        raise NotImplementedError

    def scored(self, value: float, explanation: str | None = None) -> Score:
        """The outcome of a scorer that has one metric."""
        return Score([MetricValue(self.name, value, explanation and shortened(explanation))])

    @classmethod
    def score_all(cls, asked: Sequence[tuple[Self, Subject]], backends: Backends) -> list[Outcome]:
        """One outcome for each pair, in order. The pairs may have several scorers of this class."""
        outcomes: list[Outcome] = []
        for scorer, subject in asked:
            try:
                outcomes.append(scorer.score(subject.turn))
            except Exception as error:
                outcomes.append(Failure(f"scorer_raised: {describe(error)}"))
            backends.progress.advance(1)
        return outcomes

    @classmethod
    def estimate(cls, asked: Sequence[tuple[Self, Subject]], backends: Backends) -> CostEstimate:
        """What `score_all` would pay."""
        return CostEstimate()


def by_class(asked: Sequence[tuple[Scorer, Subject]]) -> dict[type[Scorer], list[int]]:
    """The places of each class's pairs, with the classes in the order of their first pair."""
    places: dict[type[Scorer], list[int]] = {}
    for place, (scorer, _) in enumerate(asked):
        places.setdefault(scorer.family, []).append(place)
    return places


def score_all(asked: Sequence[tuple[Scorer, Subject]], backends: Backends) -> list[Outcome]:
    """One outcome for each pair, in order. Every use of a scorer comes through here."""
    outcomes: dict[int, Outcome] = {}
    for kind, places in by_class(asked).items():
        found = kind.score_all([asked[place] for place in places], backends)
        outcomes.update(zip(places, found, strict=True))
    return [outcomes[place] for place in range(len(asked))]


def status_of(outcome: Outcome) -> str:
    return {Score: "ok", Skip: "skipped", Failure: "error", Pending: "pending"}[type(outcome)]


def score_entries(scorer: Scorer, outcome: Outcome) -> list[Json]:
    """For each of the scorer's metrics, the outcome in the terms of the view `scores`."""
    given = outcome.values if isinstance(outcome, Score | Skip) else ()
    reason = None if isinstance(outcome, Score) else outcome.reason
    unscored = {"status": status_of(outcome), "reason": reason}
    return [
        found._asdict() | (unscored if found.value is None else {"status": "ok", "reason": None})
        for found in given or [MetricValue(metric.name, None) for metric in scorer.metrics]
    ]


def hash_read_by(scorer: Scorer) -> pl.Expr:
    """Over `extracted_turns`, the `record_hash` that a row of this scorer has while it holds."""
    column = scorer.hash_column if scorer.level == "turn" else None
    return pl.col(column) if column else pl.lit(None, pl.Int64)


def in_rounds(scorers: Sequence[Scorer]) -> list[list[Scorer]]:
    """Groundedness, which has first call on the budget, and then the others of each level."""
    first = [scorer for scorer in scorers if scorer.name == GROUNDEDNESS]
    others = [scorer for scorer in scorers if scorer.name != GROUNDEDNESS]
    return [
        part for part in (first, *(at_level(level, others) for level in get_args(Level))) if part
    ]


def at_level(level: Level, scorers: Sequence[Scorer]) -> list[Scorer]:
    return [scorer for scorer in scorers if scorer.level == level]


def live_skip_reason(scorer: Scorer) -> pl.Expr:
    """Over `extracted_turns`, why the filters or the scorer's own rules leave a turn out."""
    if scorer.level == "conversation":  # over `Conversations.subjects`
        is_wanted = pl.col("is_selected") & is_selected(scorer.options)
        return pl.when(~is_wanted).then(pl.lit("not_selected"))
    filters = scorer.project.settings.select, scorer.options
    return pl.coalesce(left_out(*filters), scorer.skip_reason())
