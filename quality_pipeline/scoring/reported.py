"""The scores that nobody is asked for: a team's own, and its users' thumbs."""

from collections.abc import Collection
from datetime import UTC, datetime

import polars as pl
import sqlalchemy as sa

from quality_pipeline.metric_names import OWN_SCORES, THUMBS_DOWN
from quality_pipeline.progress import Progress
from quality_pipeline.records import OWN_CALL_TAG
from quality_pipeline.scoring.starts import taken_names
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, JUDGED_SCORES
from quality_pipeline.warehouse.changing import make_due
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import insert_missing
from quality_pipeline.warehouse.state_tables import (
    POSTED_SCORES,
    RATINGS,
    SCORE_CHANGES,
    SCORE_NAMES,
)

MOST_NAMES_AN_APP = 50
VERSION = "reported"
OFF_SCALE = (
    "Some values were outside 0 to 1 and are left out. If it has another scale, its mean is wrong."
)

_PLACE = ["turn_key", "turn_id", "day", "app"]
_VALUE = ["metric", "value", "explanation"]
_IDS_A_QUERY = 5_000


def reported_rows(
    project: Project, turns: pl.LazyFrame, scores: pl.LazyFrame, progress: Progress
) -> pl.DataFrame:
    """`judged_scores` rows for the turns whose stored ones differ from what has been reported."""
    counted = turns.filter(~pl.col("tags").list.contains(OWN_CALL_TAG))
    known = counted.select(*_PLACE, "time", "rating", "own_scores").collect()
    values = pl.concat([_own_scores(project, known, progress), _thumbs(project, known)])
    wanted = (
        values.sort("metric")
        .group_by("turn_key", "scorer")
        .agg(pl.first("turn_id", "day", "app"), metrics=pl.struct(_VALUE))
    )
    stored = (
        scores.filter(pl.col("scorer").is_in([OWN_SCORES, THUMBS_DOWN]))
        .select(*_PLACE, "scorer", "metrics", "batch")
        .collect()
        .sort("batch")
        .unique(["turn_key", "scorer"], keep="last")
    )
    both = wanted.join(stored, ["turn_key", "scorer"], "full", suffix="_stored", coalesce=True)
    return both.filter(pl.col("metrics").ne_missing(pl.col("metrics_stored"))).select(
        *("turn_key", "scorer", "metrics"),
        *(pl.coalesce(name, f"{name}_stored") for name in ("turn_id", "day", "app")),
        # The views hide a pending row, so it withdraws the one before it.
        judge_status=pl.when(pl.col("metrics").is_null())
        .then(pl.lit("pending"))
        .otherwise(pl.lit("ok")),
        judge_version=pl.lit(VERSION),
        judged_at=pl.lit(datetime.now(UTC)),
        from_judge=False,
    )


def admit_names(project: Project, app: str, names: Collection[str]) -> set[str]:
    """Those of the names that the app has, or has room for. The first come are first served."""
    with project.state.transaction() as connection:
        known = {*connection.scalars(sa.select(SCORE_NAMES.c.name).filter_by(app=app))}
        new = [name for name in names if name not in known]
        new = new[: max(MOST_NAMES_AN_APP - len(known), 0)]
        insert_missing(connection, SCORE_NAMES, [{"app": app, "name": name} for name in new])
    return known.union(new).intersection(names)


def note_change(connection: sa.Connection, turn_id: str) -> None:
    """Has the next run look at the turn's ratings and posted scores again."""
    connection.execute(SCORE_CHANGES.insert().values(turn_id=turn_id))


def has_changes(project: Project) -> bool:
    return bool(project.state.read(SCORE_CHANGES.select().limit(1)))


def take_up_changes(project: Project) -> None:
    """Puts the days of the changed turns behind. A turn that is yet to come will be so anyway."""
    while rows := project.state.read(SCORE_CHANGES.select().limit(_IDS_A_QUERY)):
        turns = project.open(EXTRACTED_TURNS).scan()
        changed = turns.filter(pl.col("turn_id").is_in([row.turn_id for row in rows]))
        make_due(project, JUDGED_SCORES, {*changed.select("day").unique().collect()["day"]})
        with project.state.transaction() as connection:
            done = SCORE_CHANGES.c.id.in_([row.id for row in rows])
            connection.execute(SCORE_CHANGES.delete().where(done))


def _own_scores(project: Project, turns: pl.DataFrame, progress: Progress) -> pl.DataFrame:
    """A posted score wins over a logged one of its name, and a later over an earlier."""
    logged = turns.drop_nulls("own_scores").sort("time").explode("own_scores").unnest("own_scores")
    posted = _given(
        project, POSTED_SCORES, turns, name=pl.String, value=pl.Float64, explanation=pl.String
    )
    found = (
        pl.concat(
            part.select(*_PLACE, *_VALUE) for part in (logged, posted.rename({"name": "metric"}))
        )
        .unique(["turn_key", "metric"], keep="last", maintain_order=True)
        .with_columns(scorer=pl.lit(OWN_SCORES))
    )
    taken, kept = taken_names(project) if found.height else set(), [found.clear()]
    for (app,), of_app in found.group_by("app"):
        off_scale = {*of_app.filter(pl.col("value").is_null())["metric"]}
        of_app = of_app.drop_nulls("value")
        names = of_app["metric"].unique(maintain_order=True).to_list()
        admitted = admit_names(project, app or "", [name for name in names if name not in taken])
        kept.append(of_app.filter(pl.col("metric").is_in(admitted)))
        if off_scale:
            _flag_off_scale(project, app or "", off_scale, progress)
        if refused := [n for n in names if n not in admitted and not _is_off(project, n)]:
            progress.notes.append(
                f"{len(refused):,} names of your own scores are left out, such as {refused[0]!r}: "
                f"an app has at most {MOST_NAMES_AN_APP}, and none may be a scorer's."
            )
    return pl.concat(kept)


def _flag_off_scale(project: Project, app: str, names: set[str], progress: Progress) -> None:
    """Of marks out of five only the worst would count, and as the best. So the metric says so."""
    is_new = SCORE_NAMES.c.name.in_(names) & SCORE_NAMES.c.is_off_scale.is_(None)
    flag = SCORE_NAMES.update().filter_by(app=app).where(is_new).values(is_off_scale=True)
    with project.state.transaction() as connection:
        flagged = connection.scalars(flag.returning(SCORE_NAMES.c.name)).all()
    progress.notes += [f"Your score {name!r}: {OFF_SCALE}" for name in flagged]


def _is_off(project: Project, name: str) -> bool:
    return name in project.settings.scorers and not project.settings.scorers[name].enabled


def _thumbs(project: Project, turns: pl.DataFrame) -> pl.DataFrame:
    """For each rated turn, 1 if the log or any rater's last word is a thumbs-down."""
    given = _given(project, RATINGS, turns.drop("rating"), rating=pl.String, rater=pl.String)
    is_last = pl.col("rater").is_null() | pl.struct("turn_key", "rater").is_last_distinct()
    ratings = pl.concat(part.select(*_PLACE, "rating") for part in (turns, given.filter(is_last)))
    return (
        ratings.filter(pl.col("rating").is_in(["up", "down"]))
        .group_by(_PLACE)
        .agg(value=(pl.col("rating") == "down").any().cast(pl.Float64))
        .select(
            *_PLACE,
            metric=pl.lit(THUMBS_DOWN),
            value="value",
            explanation=pl.lit(None, pl.String),
            scorer=pl.lit(THUMBS_DOWN),
        )
    )


def _given(
    project: Project, table: sa.Table, turns: pl.DataFrame, **columns: type[pl.DataType]
) -> pl.DataFrame:
    """The table's rows beside their turns, oldest first. One with no app is of any app's turn."""
    query = sa.select(table.c.id, table.c.turn_id, table.c.app, *table.c[*columns])
    if turns.height <= _IDS_A_QUERY:
        query = query.where(table.c.turn_id.in_(turns["turn_id"].to_list()))
    schema: dict[str, type[pl.DataType]] = {
        "id": pl.Int64,
        "turn_id": pl.String,
        "given_app": pl.String,
        **columns,
    }
    rows = pl.DataFrame([*map(tuple, project.state.read(query))], schema, orient="row")
    is_of_app = (pl.col("given_app") == pl.col("app").fill_null("")).fill_null(True)
    return turns.join(rows, "turn_id").filter(is_of_app).sort("id")
