"""A comparison's figures and reasons, in words."""

from collections.abc import Sequence

from quality_pipeline.insights.comparisons.topics import FEWEST_CONVERSATIONS
from quality_pipeline.insights.comparisons.verdicts import SMALLEST
from quality_pipeline.metric_names import shown_name
from quality_pipeline.records import Json
from quality_pipeline.reports.spelling import ABSENT, FILTERS, plural, sentence

METHOD = (
    "A and B are shown at one mix of topics and surfaces. The intervals allow for turns of one "
    "conversation being alike, and all of them hold together in 95% of comparisons."
)
UNADJUSTED = "Without adjusting for topics and surfaces"
NO_TOPICS = f"No topic with {FEWEST_CONVERSATIONS} or more conversations on each side has moved."
NOT_COUNTED = (
    "Planning calls, expired turns and those that [select] leaves out do not count as replies."
)

_NAMES = {
    "refusal_rate": "refusals",
    "no_context_rate": "nothing retrieved",
    "failed_generation_rate": "failed replies",
    "cost_usd": "cost of a reply",
    "latency_ms": "latency",
}
_UNEVEN_COVERAGE = 0.2
_FEW_UNMATCHED = 0.1


def metric_name(row: Json) -> str:
    return _NAMES.get(row["metric"]) or shown_name(row["metric"], row.get("version"))


def amount(value: float | None, unit: str, signed: bool = False) -> str:
    """A mean, or with `signed` a difference."""
    if value is None:
        return ABSENT
    spellings = {"score": "{:.3f}".format, "rate": FILTERS["rate"], "ms": FILTERS["duration"]}
    text = str(spellings.get(unit, FILTERS["usd"])(abs(value)))
    is_zero = not any(digit in text for digit in "123456789")
    return text if is_zero else f"{'-' if value < 0 else '+' if signed else ''}{text}"


def interval(row: Json) -> str:
    if row["low"] is None:
        return ABSENT
    return " to ".join(amount(row[end], row["unit"], signed=True) for end in ("low", "high"))


def topic_change(row: Json) -> str:
    a, b = (amount(row[side], row["unit"]) for side in "ab")
    change = f"{amount(row['difference'], row['unit'], signed=True)} ({interval(row)})"
    ending = "It could be chance." if row["verdict"] == "unclear" else f"B is {row['verdict']}."
    turns = f"{row['n_a']:,} and {row['n_b']:,} turns"
    return (
        f"{sentence(metric_name(row) + ' ')}went from {a} to {b}, by {change}, in {turns}. {ending}"
    )


def seen(metrics: Sequence[Json]) -> list[Json]:
    """Those that are worth a line. `remarks` names the others."""
    return [row for row in metrics if not _why_no_line(row)]


def remarks(metrics: Sequence[Json], with_notes: bool = True) -> list[tuple[str, str]]:
    """Each note and caveat once, after the metrics that it is about."""
    about: dict[str, list[str]] = {}
    for row in metrics:
        why = _why_no_line(row)
        for remark in [why] if why else [row["note"] if with_notes else None, row["caveat"]]:
            if remark:
                about.setdefault(remark, []).append(metric_name(row))
    return [(", ".join(names), remark) for remark, names in about.items()]


def note(row: Json, a: Json, b: Json) -> str | None:
    """What there is to know besides `turns_needed`. `a` and `b` are the sides."""
    parts = [_why_unclear(row), unadjusted(row), _coverage(row, a, b)]
    if row["other_versions"]:
        parts.append(f"It leaves out {plural(row['other_versions'], 'score')} of other versions.")
    return " ".join(filter(None, parts)) or None


def unadjusted(row: Json, subject: str = "B") -> str | None:
    """The plain figures, if adjusting them changed the verdict."""
    if row["raw_verdict"] in (None, row["verdict"]):
        return None
    a, b = (amount(row[side], row["unit"]) for side in ("raw_a", "raw_b"))
    looks = "is unclear" if row["raw_verdict"] == "unclear" else f"looks {row['raw_verdict']}"
    return f"{UNADJUSTED}, {subject} {looks}: {b} against {a}."


def left_out(side: Json, its_turns: str, other: str) -> list[str]:
    """A sentence, if many of a side's turns have no like on the other side."""
    if not _FEW_UNMATCHED < (share := side["unmatched"] / side["turns"]) < 1:
        return []
    why = f"{other} has none of their topic in the same app and surface"
    return [f"{share:.0%} of {its_turns} are left out, since {why}."]


def blind_spot(metrics: Sequence[Json]) -> str:
    """To follow the verdicts, so that good news of the rest does not pass for that of answers."""
    is_blind = any(row["metric"] == "faithfulness" and row["difference"] is None for row in metrics)
    return " Faithfulness cannot be compared." if is_blind else ""


def summary(metrics: Sequence[Json], a: Json, b: Json) -> str:
    """The verdicts. Those of metrics with a caveat come second."""
    if not (a["turns"] or b["turns"]):
        return "Neither side has replies to compare."
    if not (a["turns"] and b["turns"]):
        return f"{(b if a['turns'] else a)['label']} has no replies to compare."
    if all(row["difference"] is None for row in metrics):
        return f"{a['label']} and {b['label']} share too few topics and surfaces to be compared."
    sure = _verdicts([row for row in metrics if not row["caveat"]])
    doubted = _verdicts([row for row in metrics if row["caveat"]])
    if sure:
        first = f"Against {a['label']}, {b['label']} is {sure}."
    else:
        first = f"{b['label']} is not clearly better or worse than {a['label']}."
    first += blind_spot(metrics)
    if doubted:
        return f"{first} By figures that have a caveat, it is {doubted}."
    if not sure and (needed := metrics[0]["turns_needed"]):
        name = metric_name(metrics[0])
        return f"{first} For {name}, it would take about {needed:,} more turns to tell."
    return first


def _verdicts(metrics: Sequence[Json]) -> str:
    return ", and ".join(
        f"{verdict} in {' and '.join(filter(None, (', '.join(names[:-1]), names[-1])))}"
        for verdict in ("worse", "better")
        if (names := [metric_name(row) for row in metrics if row["verdict"] == verdict])
    )


def _why_no_line(row: Json) -> str | None:
    if row["reason"] == "one_side":
        return _why_unclear(row)
    is_unseen = (row["unit"], row["raw_a"], row["raw_b"]) == ("rate", 0, 0)
    return "Seen on neither side." if is_unseen else None


def _why_unclear(row: Json) -> str | None:
    match row["reason"]:
        case "one_side":
            return f"{'B' if row['raw_n_a'] else 'A'} has no values."
        case "versions_differ":
            return (
                "The sides were scored by different versions, which are never compared. "
                "`quality rejudge` scores both with the present one."
            )
        case "little_overlap":
            return "The sides share too few topics and surfaces to be compared."
        case "mix":
            return (
                "The sides were asked about different things, which may explain all of this. "
                "More turns will not settle it; the same traffic on both sides will."
            )
        case "no_change":
            return f"There are enough turns to have found a change of {SMALLEST:.0%}."
    return None


def _coverage(row: Json, a: Json, b: Json) -> str | None:
    if row["difference"] is None:
        return None
    counted = "turns" if row["level"] == "turn" else "conversations"
    shares = row["raw_n_a"] / a[counted], row["raw_n_b"] / b[counted]
    if max(shares) - min(shares) < _UNEVEN_COVERAGE * max(shares) or max(shares) < _UNEVEN_COVERAGE:
        return None
    return f"It covers {shares[0]:.0%} of A's {counted}, but {shares[1]:.0%} of B's."
