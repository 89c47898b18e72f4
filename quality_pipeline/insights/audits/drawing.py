"""Starts an audit, or draws more answers for one."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

import polars as pl

from quality_pipeline.errors import UsageError
from quality_pipeline.insights.audits.records import FILTERS, Audit, Drawn, find_audit
from quality_pipeline.insights.audits.sampling import in_drawn_order
from quality_pipeline.records import Json, without_nulls
from quality_pipeline.scoring.selection import first_reason, left_out, no_answer_rules
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state import insert_missing
from quality_pipeline.warehouse.state_tables import AUDIT_TURNS, AUDITS
from quality_pipeline.warehouse.tombstones import erased

DEFAULT_SIZE = 100
MOST_DRAWN = 20_000

# The order is stored beyond the draw, so that a later one is from the same answers and risks.
_LEAST_KEPT, _KEPT_FOR_EACH = 2_000, 20


def answers_of(project: Project, days: Sequence[date], filters: Json) -> pl.DataFrame:
    """Every answer that a user got and that can still be read, whether or not it was judged."""
    stored = project.open(EXTRACTED_TURNS)
    days = [day for day in days if day in stored.marks and not stored.marks[day].sealed]
    no_answer = pl.coalesce(left_out(project.settings.select), first_reason(no_answer_rules()))
    answers = stored.scan(days).filter(no_answer.is_null())
    with Queries(project, days) as queries:
        risks = queries.frame("reports/risks", **{name: filters.get(name) for name in FILTERS})
    return answers.select("turn_key", "turn_id", "app", "day").collect().join(risks, "turn_key")


def start_audit(
    project: Project,
    days: Sequence[date],
    filters: Json,
    size: int,
    actor: str,
    seed: int | None = None,
) -> Audit:
    """Draws `size` of these days' answers, or all if there are fewer."""
    answers = answers_of(project, days, filters)
    if answers.is_empty():
        raise UsageError(
            "there are no answers to draw from. Widen the filters, or read logs with `quality run`."
        )
    if (size := min(size, answers.height)) > MOST_DRAWN:
        raise UsageError(f"an audit holds at most {MOST_DRAWN:,} answers.")
    kept = min(max(_LEAST_KEPT, _KEPT_FOR_EACH * size), MOST_DRAWN)
    order = in_drawn_order(answers, seed).head(kept).with_row_index("number", 1)
    scored = answers.drop_nulls("risk")
    judges, apps = scored["judge_version"].n_unique(), answers["app"].unique()
    chosen = {"app": apps[0] if len(apps) == 1 else None}
    audit = {
        "time": datetime.now(UTC),
        "actor": actor,
        "first_day": answers["day"].min(),
        "last_day": answers["day"].max(),
        "filters": without_nulls(chosen) | without_nulls({n: filters.get(n) for n in FILTERS}),
        "answers": answers.height,
        "unscored": answers.height - scored.height,
        "judges": judges,
        "judge_flag_rate": scored["is_flagged"].mean() if judges == 1 else None,
        "size": size,
    }
    with project.state.transaction() as connection:
        gone = [*erased(connection, order["turn_key"])]
        added = AUDITS.insert().values(audit).returning(AUDITS.c.audit_id)
        audit_id = connection.execute(added).scalar_one()
        rows = order.filter(~pl.col("turn_key").is_in(gone))
        rows = rows.with_columns(audit_id=audit_id, has_text=True).select(Drawn._fields)
        insert_missing(connection, AUDIT_TURNS, rows.to_dicts())
    return find_audit(project, audit_id)


def draw_more(project: Project, audit: Audit, size: int) -> Audit:
    """Adds the next `size` answers of its order, or all that are left."""
    number = AUDIT_TURNS.c.number
    waiting = AUDIT_TURNS.select().filter_by(audit_id=audit.audit_id).where(number > audit.size)
    rows = project.state.read(waiting.order_by(number).limit(min(size, MOST_DRAWN)))
    if not rows:
        raise UsageError(
            f"audit {audit.audit_id} has drawn all of its answers."
            if audit.answers <= _LEAST_KEPT or audit.size == audit.answers
            else f"audit {audit.audit_id} can grow no further. Start a larger one."
        )
    if not all(row.has_text for row in rows):
        raise UsageError(
            f"some of audit {audit.audit_id}'s answers have expired under [retention], so the "
            "rest are no random sample of its period. Start a new one."
        )
    smaller = AUDITS.update().filter_by(audit_id=audit.audit_id)
    with project.state.transaction() as connection:
        last = rows[-1].number
        connection.execute(smaller.where(AUDITS.c.size < last).values(size=last))
    return find_audit(project, audit.audit_id)
