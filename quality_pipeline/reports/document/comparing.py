"""What changed since the period before."""

from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

from quality_pipeline.metric_names import HALLUCINATION_METRICS
from quality_pipeline.monitor.firings import subject_name
from quality_pipeline.records import Json
from quality_pipeline.reports.comparison_words import (
    UNADJUSTED,
    amount,
    blind_spot,
    interval,
    left_out,
    metric_name,
    remarks,
    seen,
    unadjusted,
)
from quality_pipeline.reports.comparisons import compare_periods
from quality_pipeline.reports.document.blocks import Block, Section, Table, Text, Tone
from quality_pipeline.reports.document.figures import CHANGES
from quality_pipeline.reports.document.period import spelt_day
from quality_pipeline.reports.document.scope import Scope
from quality_pipeline.reports.spelling import ABSENT, plural, sentence

_TITLE = "What changed"
_HEADINGS = (">Before", ">Now", ">Change (95% interval)", "Verdict")
_TONES: dict[str, Tone] = {"worse": "bad", "better": "good", "unclear": "muted"}
_METHOD = (
    "Before and now are shown at one mix of topics and surfaces, so they can differ from the "
    "plain means in the charts."
)
_MOST_NAMED, _MOST_RELEASES, _MOST_TOPICS = 3, 3, 4


class Compared(NamedTuple):
    headline: Text
    section: Section
    details: list[Block]  # every metric, for further down


def compared(scope: Scope) -> Compared:
    if not scope.days_before:
        return _alone(scope, f"There are no turns from {scope.period.before}")
    found = compare_periods(scope.project, scope.filters, scope.days_before, scope.days)
    if not (found.a["turns"] and found.b["turns"]):
        empty = scope.period if found.a["turns"] else scope.period.before
        return _alone(scope, f"The replies of {empty} have expired, or there were none")
    metrics = seen(found.metrics)
    sound = [row for row in metrics if not row["caveat"]]
    opening = _without_echoes([row for row in found.metrics if not row["caveat"]])
    clear = sorted((row for row in opening if row["verdict"] != "unclear"), key=_is_better)
    unclear = [row for row in seen(opening) if row not in clear and row["difference"] is not None]
    blocks: list[Block] = [_table("", clear)] if clear else []
    blocks += _releases(scope)
    if unclear:
        needed, first = not clear and unclear[0]["turns_needed"], metric_name(unclear[0])
        more = f" For {first}, it would take about {needed:,} more turns to tell." if needed else ""
        blocks.append(Text(f"No clear change in {_listed(unclear, 8)}.{more}"))
    if apart := [row for row in opening if row["difference"] is None]:
        why = "The notes under Trends say why."
        blocks.append(Text(f"There is no comparison for {_listed(apart, 8)}. {why}"))
    blocks += map(Text, _what_adjusting_hides(opening, found.b))
    blocks += _topics(scope, found.topics, {row["metric"] for row in sound})
    blocks.append(Text(" ".join([*_meanings(scope, clear), _METHOD]), "muted"))

    tables = {
        "Every metric, against the period before": sound,
        "Figures to read with care": [row for row in metrics if row["caveat"]],
    }
    details: list[Block] = [_table(t, rows, with_counts=True) for t, rows in tables.items() if rows]
    if notes := remarks(found.metrics):
        details.append(Text("In these notes, A is the period before, and B is this one.", "muted"))
        details += [Text(f"{names}: {remark}", "muted") for names, remark in notes]
    return Compared(_headline(scope, opening), Section(_TITLE, blocks, is_brief=True), details)


def _alone(scope: Scope, why: str) -> Compared:
    blocks = [Text(f"{why}, so there is nothing to compare."), *_releases(scope)]
    return Compared(_level(scope), Section(_TITLE, blocks, is_brief=True), [])


def _without_echoes(rows: Sequence[Json]) -> list[Json]:
    """The two risks are left out where they only say again what faithfulness does."""
    said = {row["metric"]: (row["verdict"], row["difference"] is None) for row in rows}
    echoes = {name for name in HALLUCINATION_METRICS if said.get(name) == said.get("faithfulness")}
    return [row for row in rows if row["metric"] not in echoes - {"faithfulness"}]


def _what_adjusting_hides(rows: Sequence[Json], now: Json) -> list[str]:
    """Users got the plain figures, and a new topic that goes wrong shows only in those."""
    hidden = [row for row in rows if row["raw_verdict"] != "unclear"]
    told = [*filter(None, (unadjusted(row, metric_name(row)) for row in hidden))]
    return [*told[:_MOST_NAMED], *left_out(now, "this period's replies", "the one before")]


def _headline(scope: Scope, rows: Sequence[Json]) -> Text:
    length = scope.period.length
    earlier = "the day before" if length == 1 else f"the {length:,} days before"
    worse, better = ([r for r in rows if r["verdict"] == v] for v in ("worse", "better"))
    if all(row["difference"] is None for row in rows):
        return Text(f"Nothing can be compared with {earlier}. {_level(scope).text}")
    hidden = [row for row in rows if row["raw_verdict"] == "worse" and row not in worse]
    but = blind_spot(rows)
    but += f" {UNADJUSTED}, it looks worse in {_listed(hidden, _MOST_NAMED)}." if hidden else ""
    if worse:
        also = f" Better in {_moves(better)}." if better else ""
        return Text(f"Worse than {earlier} in {_moves(worse)}.{also}{but}", "bad")
    tone: Tone = "warning" if hidden else "good" if better and not but else "plain"
    if better:
        return Text(f"Better than {earlier} in {_moves(better)}.{but}", tone)
    return Text(f"No clear change from {earlier}.{but or ' ' + _level(scope).text}", tone)


def _moves(rows: Sequence[Json]) -> str:
    if rows[1:]:
        return _listed(rows, _MOST_NAMED)
    before, now = (amount(rows[0][side], rows[0]["unit"]) for side in "ab")
    return f"{metric_name(rows[0])}, which went from {before} to {now}"


def _meanings(scope: Scope, rows: Sequence[Json]) -> list[str]:
    known = {row["metric"]: row["description"] for row in scope.now.metrics.totals}
    return [
        f"{sentence(metric_name(row) + ': ')}{shorten(meaning, 150, placeholder='…')}"
        for row in rows[:_MOST_NAMED]
        if (meaning := known.get(row["metric"]))
    ]


def _level(scope: Scope) -> Text:
    totals = scope.now.totals
    if not totals["scored"]:
        return Text("No answer was graded.")
    spelt = "{faithfulness:.2f} ({faithfulness_low:.2f} to {faithfulness_high:.2f})"
    answers = plural(totals["scored"], "graded answer")
    return Text(f"Faithfulness is {spelt.format_map(totals)}, over {answers}.")


def _releases(scope: Scope) -> list[Text]:
    changes = scope.now.changes
    told = [
        f"{CHANGES[row['kind']]} {row['value']} in {subject_name(row['app'], row['surface'])} "
        f"on {spelt_day(row['day'])}"
        for row in changes[:_MOST_RELEASES]
    ]
    told += [f"and {len(changes) - len(told):,} more"] if len(changes) > len(told) else []
    return [Text(f"Came into use: {'; '.join(told)}.")] if told else []


def _topics(scope: Scope, topics: Sequence[Json], metrics: set[str]) -> list[Table]:
    moved = [row for row in topics if row["verdict"] != "unclear" and row["metric"] in metrics]
    rows = [
        [f"{name} ({subject_name(row['app'], None)}): {metric_name(row)}", *_figures(row)]
        for row in sorted(moved, key=_is_better)[:_MOST_TOPICS]
        for name in [scope.topic_name(row["topic_id"]) or f"Topic {row['topic_id']}"]
    ]
    return [Table("The topics that moved most", ("Topic", *_HEADINGS), rows)] if rows else []


def _table(title: str, rows: Sequence[Json], *, with_counts: bool = False) -> Table:
    headings, cells = ["Metric", *_HEADINGS], [[metric_name(r), *_figures(r)] for r in rows]
    if with_counts:
        headings.append(">Values")
        for own, row in zip(cells, rows, strict=True):
            own.append(f"{row['n_a']:,} and {row['n_b']:,}")
    return Table(title, headings, cells)


def _figures(row: Json) -> list[str | Text]:
    before, now = (amount(row[side], row["unit"]) for side in "ab")
    if row["difference"] is None:
        return [before, now, ABSENT, Text("not compared", "muted")]
    change = f"{amount(row['difference'], row['unit'], signed=True)} ({interval(row)})"
    return [before, now, change, Text(row["verdict"], _TONES[row["verdict"]])]


def _listed(rows: Sequence[Json], most: int) -> str:
    names = [metric_name(row) for row in rows[:most]]
    names += [plural(len(rows) - most, "other metric")] if rows[most:] else []
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _is_better(row: Json) -> bool:
    return bool(row["verdict"] == "better")
