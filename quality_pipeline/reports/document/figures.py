"""Trends, coverage and cost."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from quality_pipeline.metric_names import GROUNDEDNESS, RESERVED, is_on_topic
from quality_pipeline.monitor.firings import subject_name
from quality_pipeline.records import Json
from quality_pipeline.reports.charts import chart, metric_series, series
from quality_pipeline.reports.comparison_words import metric_name
from quality_pipeline.reports.crowding import largest
from quality_pipeline.reports.document.blocks import Block, Charts, Section, Table, Text
from quality_pipeline.reports.document.period import spelt_day
from quality_pipeline.reports.document.scope import Scope
from quality_pipeline.reports.scorers import reasons
from quality_pipeline.reports.spelling import ABSENT, FILTERS, plural
from quality_pipeline.stats import plus_four
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state_tables import JUDGE_SPEND

CHANGES = {"prompt_version": "prompt", "model": "model", "judge_version": "judge"}

_MOST_SCORES, _MOST_ROWS, _MOST_DAYS = 7, 12, 31
_percent, _usd, _duration = (FILTERS[name] for name in ("percent", "usd", "duration"))


def trends(scope: Scope, compared: Sequence[Block]) -> Section:
    """The charts run through both periods. `compared` goes below them."""
    scores, marks = [*scope.before.metrics.days, *scope.now.metrics.days], _marks(scope)
    charts = []
    for metric in _charted(scope):
        note = metric["description"] + ("" if metric["higher_is_better"] else " Lower is better.")
        note += f" Scored: {metric['n']:,} of {plural(scope.now.totals['answers'], 'answer')}."
        name = metric_name(metric).capitalize() if metric["name"] in RESERVED else metric["name"]
        lines = metric_series(scores, metric, _no_url)
        charts.append(chart(name, "score", lines, marks=marks, note=note))
    days = [row | _interval(row["refusal_rate"], row["answers"]) for row in _days(scope)]
    refused = [series("refused", days, "refusal_rate", _no_url, count="answers")]
    note = "The share of answers in which the bot declined."
    charts.append(chart("Refusals", "percent", refused, marks=marks, note=note))
    key = "Bands are 95% intervals, and the bars below show the share of answers scored."
    key += " The period before is shaded." if scope.days_before else ""
    return Section(
        "Trends", [_charts(scope, charts, _day_by_day(scope))._replace(key=key), *compared]
    )


def coverage(scope: Scope) -> Section:
    with Queries(scope.project, scope.days) as queries:
        rollup = queries.rows("reports/rollup", **scope.filters.labels)
        why = reasons(queries, scope.app)
    places = [row for row in rollup if row["section"] == "coverage"]
    has_judges = len({row["judge_version"] for row in places}) > 1
    rows = [
        [
            subject_name(row["app"], row["surface"])
            + (f", by {row['judge_version']}" if has_judges else ""),
            f"{row['turns']:,}",
            _percent(row["coverage"]),
            _estimate(row),
            _percent(row["refusal_rate"]),
        ]
        for row in largest(places, "turns", _MOST_ROWS)
    ]
    title = "By app and surface"
    if len(rows) < len(places):
        title += f": the {len(rows)} largest of {len(places):,}"
    headings = ["App/surface", ">Turns", ">Answers graded", ">Faithfulness", ">Refused"]
    totals = scope.now.totals
    summary = (
        f"The judge graded {totals['graded']:,} of {plural(totals['answers'], 'answer')} "
        f"({_percent(totals['coverage'])}). "
        "A turn without a score counts neither as good nor as bad."
    )
    blocks: list[Block] = [Text(summary), Table(title, headings, rows)]
    # Only our own words for a reason are shown, since an error's can repeat what the judge read.
    unscored = Counter({"they wait for the judge": totals["pending"]})
    for row in why:
        meaning = "the judge failed" if row["judge_status"] == "error" else row["meaning"]
        unscored[meaning or "another reason"] += row["turns"]
    if unscored := +unscored:
        listed = [
            [FILTERS["sentence"](text), f"{turns:,}"] for text, turns in unscored.most_common()
        ]
        blocks.append(Table("", ["Why turns have no score", ">Turns"], listed))
    return Section("Coverage", blocks)


def cost(scope: Scope) -> Section:
    now, before, days = scope.now.totals, scope.before.totals, _days(scope)
    sentences = ["No turn has a known cost."]
    if now["cost_usd"] is not None:
        known = f"{now['costed_turns']:,} of {plural(now['turns'], 'turn')}"
        sentences = [f"The bot cost {_usd(now['cost_usd'])}, for the {known} whose cost is known."]
        if before["cost_usd"] is not None:
            turns = plural(before["costed_turns"], "turn")
            sentences.append(
                f"In the period before, it cost {_usd(before['cost_usd'])} for {turns}."
            )
    if now["latency_p50_ms"] is not None:
        half, most = (_duration(now[f"latency_{part}_ms"]) for part in ("p50", "p95"))
        sentences.append(f"Half of the answers took up to {half}, and 95% up to {most}.")
    query = JUDGE_SPEND.select().where(JUDGE_SPEND.c.day.between(*scope.period))
    spent = scope.project.state.read(query)
    calls, usd = sum(day.calls for day in spent), sum(day.cost_usd for day in spent)
    if calls and not scope.app:
        price = f", which cost {_usd(usd)}" if usd else ""
        sentences.append(f"Checking quality took {plural(calls, 'call')} to the LLM{price}.")
    latency = [
        series(name, days, f"latency_{part}_ms", _no_url)
        for name, part in (("median", "p50"), ("95th percentile", "p95"))
    ]
    charts = [
        chart("Cost a day", "usd", [series("cost", days, "cost_usd", _no_url)], bars=True),
        chart("Time to answer", "duration", latency, marks=_marks(scope)),
    ]
    return Section("Cost and speed", [Text(" ".join(sentences)), _charts(scope, charts)])


def _charts(scope: Scope, charts: Sequence[Json], instead: Table | None = None) -> Charts:
    """Each has all the days, and `since`, the first that is not of the period before."""
    days = [*scope.days_before, *scope.days]
    span = {"first": days[0], "last": days[-1], "since": scope.period.first}
    answers = {str(row["day"]): row["answers"] for row in _days(scope)}
    return Charts([c | span | {"answers": answers} for c in charts if c["series"]], instead)


def _charted(scope: Scope) -> list[Json]:
    """Faithfulness, the team's own metrics, then the judge's others. None has a caveat."""
    scored = [
        row
        for row in scope.now.metrics.totals
        if row["level"] == "turn"
        and row["n"]
        and not row["caveat"]
        and not is_on_topic(row["metric"], row["version"])
        and row["metric"] != "risk"
    ]
    scored.sort(key=lambda row: (row["metric"] != "faithfulness", row["scorer"] == GROUNDEDNESS))
    return scored[:_MOST_SCORES]


def _day_by_day(scope: Scope) -> Table:
    scores = {row["day"]: row for row in sorted(scope.now.scores, key=lambda row: row["graded"])}
    rows = [
        [
            spelt_day(row["day"]),
            f"{row['answers']:,}",
            _percent(row["coverage"]),
            _estimate(scores.get(row["day"], {})),
            _percent(row["refusal_rate"]),
        ]
        for row in scope.now.days[-_MOST_DAYS:]
    ]
    title = "Day by day" if len(rows) == len(scope.now.days) else f"The last {len(rows)} days"
    return Table(title, ["Day", ">Answers", ">Graded", ">Faithfulness", ">Refused"], rows)


def _marks(scope: Scope) -> list[Json]:
    first: dict[date, Json] = {}
    for row in (*scope.before.changes, *scope.now.changes):
        first.setdefault(row["day"], row)
    return [
        {"x": str(day), "label": f"{CHANGES[r['kind']]} {r['value']}"} for day, r in first.items()
    ]


def _days(scope: Scope) -> list[Json]:
    return [*scope.before.days, *scope.now.days]


def _estimate(row: Json) -> str:
    if row.get("faithfulness") is None:
        return ABSENT
    return "{faithfulness:.2f} ({faithfulness_low:.2f} to {faithfulness_high:.2f})".format_map(row)


def _interval(share: float | None, count: int) -> Json:
    if share is None:
        return {}
    found = plus_four(count, share * count, share * count)
    return {"low": found.low, "high": found.high}


def _no_url(_: Json) -> str:
    return ""
