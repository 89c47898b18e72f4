"""Gives one app's new turns their topics, and makes topics where it needs them."""

from collections.abc import Collection, Iterator
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from quality_pipeline.insights.topics import fitting
from quality_pipeline.insights.topics.centres import NO_TOPIC, Centres
from quality_pipeline.insights.topics.models import (
    TopicModel,
    add_topics,
    date_topics,
    read_words_again,
)
from quality_pipeline.insights.topics.questions import with_questions
from quality_pipeline.insights.topics.space_names import space_name
from quality_pipeline.insights.topics.spaces import Space, space_of
from quality_pipeline.warehouse.stages import Work

_RECENT_DAYS = 14
_SAMPLE = 4_000  # questions in a fit, whose cost grows with their square
_FROM_EACH_TOPIC = 6
_LOOSE_SAMPLE = 1_000
_LOOSE_FOR_A_SEARCH = 20  # new ones, since the last search for new subjects
_WITH_NO_TOPIC = 3  # such a question counts for this many more
_GROWTH = 4  # a fit on few questions is made again when there are this many times as many
_FEW = 2_000
_SETTLES_AFTER = timedelta(days=1)
_DORMANT_DAYS = 90
_TYPICAL_ENOUGH = 0.85  # of a topic's usual likeness, for a turn to date the topic
_STANDS_ALONE = ~pl.col("is_follow_up") & pl.col("similarity").is_not_null()


def days_around(days: pl.Series, reach: int = _RECENT_DAYS) -> set[date]:
    return {day + timedelta(n) for day in days.unique() for n in range(-reach, reach + 1)}


def placed_rows(work: Work, new: pl.DataFrame, fitted: Collection[str]) -> Iterator[pl.DataFrame]:
    """For each app. Those with too few questions for a topic come at once, as they may be many."""
    app = pl.col("app").fill_null("")
    new = new.with_columns(is_small_talk=pl.col("kind") == "small_talk")
    ready = {*fitted}
    if not ready.issuperset(new.select(app)["app"].unique()):
        earlier = work.output.scan(days_around(new["day"])).filter(_STANDS_ALONE).select(app)
        asked = pl.concat([earlier.collect(), new.filter(kind="question").select(app)])
        ready.update(
            asked.group_by("app").len().filter(pl.col("len") >= fitting.FEWEST_TURNS)["app"]
        )
    is_ready, is_question = app.is_in([*ready]), pl.col("kind") == "question"
    yield new.filter(~is_ready).with_columns(
        is_follow_up=pl.col("kind") == "follow_up",
        is_loose=is_question,
        similarity=pl.when(is_question).then(0.0),
    )
    for (name,), turns in new.filter(is_ready).sort("app").group_by(app, maintain_order=True):
        yield _Placing(work, space_of(work.project, work.progress), str(name), turns).rows()
        work.progress.advance(turns.height)


class _Placing:
    """A turn keeps its topic, unless it fits it loosely and a better one is found within a day."""

    def __init__(self, work: Work, space: Space, app: str, new: pl.DataFrame) -> None:
        self._work, self._space, self._new = work, space, new
        self._model = TopicModel.load(work.project, app)
        self._asked = new.filter(kind="question")

    def rows(self) -> pl.DataFrame:
        """Those of the new turns, and of the earlier ones that a new topic takes in."""
        model = self._model
        if (space := space_name(self._work.project.settings.topics)) != model.space:
            model = self._model = TopicModel(model.app, model.fit + 1, space)
        may_have_one = pl.col("kind").is_in(["question", "follow_up"]).fill_null(False)
        parts = [self._new.filter(~may_have_one)]
        if parts[0].height < self._new.height:
            parts += self._questions()
            parts.append(self._placed(self._new.filter(kind="follow_up"), are_follow_ups=True))
        rows = pl.concat(parts, how="diagonal")
        self._date_topics(rows)
        model.save(self._work.project)
        return rows.with_columns(fit=pl.lit(model.fit, pl.Int64))

    def _questions(self) -> list[pl.DataFrame]:
        """The new ones, placed, and any earlier ones that have moved."""
        model, counts = self._model, self._model.counts
        counts["seen"] += self._asked.height
        is_due = counts["fitted"] < _FEW and counts["seen"] >= _GROWTH * counts["fitted"]
        if is_due:
            self._fit()
        elif model.centres is None:
            self._recentre()
        placed = self._placed(self._asked)
        # A fit that had room for every question has found all that there is.
        if not is_due or counts["fitted"] == _SAMPLE:
            counts["loose"] += int(placed["is_loose"].sum())
            counts["loose"] += _WITH_NO_TOPIC * placed["topic_id"].null_count()
        found = []
        if model.centres and counts["loose"] >= _LOOSE_FOR_A_SEARCH:
            found = self._find_subjects(model.centres, placed)
        if not (found or is_due):
            return [placed]
        again = self._placed(self._loose)
        self._date_topics(again)
        moved = again.filter("may_move", pl.col("topic_id").is_in(found) | pl.col("had_none"))
        return [self._placed(self._asked) if found else placed, moved.drop_nulls("topic_id")]

    def _fit(self) -> None:
        model, sample = self._model, self._sample()
        model.centres, model.counts["fitted"] = None, sample.height
        if sample.height:
            texts, known = sample["question"].to_list(), sample["topic_id"].to_list()
            model.centres = fitting.fit(self._space, texts, known, self._new_ids)
            self._date_topics(self._placed(sample))
            read_words_again(self._work.project, model.centres.ids.tolist())

    def _recentre(self) -> None:
        if (sample := self._sample()).height:
            texts, known = sample["question"].to_list(), sample["topic_id"].to_list()
            self._model.centres = fitting.recentre(self._space, texts, known)

    def _find_subjects(self, centres: Centres, placed: pl.DataFrame) -> list[int]:
        """Makes the topics of new subjects, among these new turns and the earlier loose ones."""
        self._model.counts["loose"] = 0
        if len(centres.ids) >= fitting.MOST_TOPICS:
            lately = self._stored(days_around(self._new["day"], _DORMANT_DAYS))
            used = lately.select("topic_id").unique().collect()["topic_id"]
            centres = centres.only(pl.concat([used, placed["topic_id"]]).drop_nulls().to_numpy())
        loose = placed.filter("is_loose").sort("turn_key").with_columns(may_move=True)
        pool = pl.concat(rows.select("question", "may_move") for rows in (loose, self._loose))
        if pool.is_empty():
            return []
        texts, may_move = (column.to_list() for column in pool.head(_LOOSE_SAMPLE))
        found = fitting.new_subjects(self._space, centres, texts, may_move, self._new_ids)
        self._model.centres = centres.beside(found)
        return [*map(int, found.ids)]

    def _placed(self, rows: pl.DataFrame, *, are_follow_ups: bool = False) -> pl.DataFrame:
        space, centres = self._space, self._model.centres
        texts = rows["question"].to_list() if rows.height else []
        ids, cosines = np.full(len(texts), NO_TOPIC), np.zeros(len(texts), np.float32)
        if centres and texts:
            ids, cosines = centres.nearest(
                space, texts, rows["earlier"].to_list() if are_follow_ups else ()
            )
        is_loose = (cosines < space.limits.firm) & (not are_follow_ups)
        saved = [
            space.saved(text) if loose else None
            for text, loose in zip(texts, is_loose, strict=True)
        ]
        return rows.with_columns(
            topic_id=pl.Series(ids).replace(NO_TOPIC, None),
            similarity=pl.Series(cosines, dtype=pl.Float64).round(3),
            is_follow_up=pl.lit(are_follow_ups),
            is_loose=pl.Series(is_loose, dtype=pl.Boolean),
            embedding=pl.Series(saved, dtype=pl.Binary),
        )

    def _stored(self, days: set[date] | None = None) -> pl.LazyFrame:
        """The app's rows on the days that still have their text."""
        output = self._work.output
        with_text = {day for day, mark in self._work.input.marks.items() if not mark.sealed}
        rows = output.scan(with_text if days is None else with_text & days)
        return rows.filter(pl.col("app").fill_null("") == self._model.app, _STANDS_ALONE)

    def _sample(self) -> pl.DataFrame:
        """Questions, old and new, with their present topics: a few of each topic, then any."""
        columns = ("turn_key", "turn_id", "app", "day", "time")
        stored = self._stored().select(*columns, "topic_id")
        rows = pl.concat([stored, self._asked.lazy().select(columns)], how="diagonal")
        place = pl.col("turn_key").rank("ordinal").over("topic_id")
        chosen = (
            rows.unique("turn_key", keep="first")
            .with_columns(pl.col("topic_id").fill_null(NO_TOPIC))
            .bottom_k(_SAMPLE, by=[place > _FROM_EACH_TOPIC, pl.col("turn_key")])
            .sort("turn_key")
        )
        return self._with_text(chosen.collect())

    @cached_property
    def _loose(self) -> pl.DataFrame:
        """Earlier rows that may found a topic: the latest, and any others, which date it."""
        rows = self._stored(days_around(self._new["day"])).filter("is_loose", fit=self._model.fit)
        rows = rows.join(self._new.lazy(), "turn_key", "anti")
        age = pl.col("time").rank("min", descending=True).clip(upper_bound=_LOOSE_SAMPLE // 2)
        found = self._with_text(rows.sort(age, "turn_key").head(_LOOSE_SAMPLE).collect())
        self._space.remember(found.select("question", "embedding").drop_nulls().iter_rows())
        had_none = pl.col("topic_id").is_null()
        is_fresh = (pl.col("time") - pl.lit(self._new["time"].max())).abs() <= _SETTLES_AFTER
        return found.with_columns(had_none=had_none, may_move=had_none | is_fresh)

    def _with_text(self, rows: pl.DataFrame) -> pl.DataFrame:
        new = rows.join(self._asked.select("turn_key", "question"), "turn_key")
        earlier = rows.join(new, "turn_key", "anti", maintain_order="left")
        if earlier.height:
            earlier = with_questions(self._work.project, self._work.input, earlier)
        return pl.concat([earlier, new.sort("turn_key")], how="diagonal").drop_nulls("question")

    def _new_ids(self, count: int) -> list[int]:
        return add_topics(self._work.project, self._model.app, count)

    def _date_topics(self, rows: pl.DataFrame) -> None:
        """A topic dates from its first typical turn, so that a stray one does not age it."""
        if centres := self._model.centres:
            least = pl.DataFrame({"topic_id": centres.ids, "least": centres.typical})
            typical = rows.join(least, "topic_id").filter(
                pl.col("similarity") >= pl.col("least") * _TYPICAL_ENOUGH
            )
            date_topics(self._work.project, typical.group_by("topic_id").agg(pl.min("time")).rows())
