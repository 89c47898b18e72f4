"""One turn, claim by claim."""

from collections.abc import Sequence

from quality_pipeline.cli.tables import (
    Field,
    preview,
    print_heading,
    print_pairs,
    print_table,
    print_text,
    prose,
    shown,
)
from quality_pipeline.metric_names import (
    GROUNDEDNESS_METRICS,
    ON_TOPIC,
    ON_TOPIC_CAVEAT,
    is_offline_version,
)
from quality_pipeline.records import Json
from quality_pipeline.scoring.selection import EARLIER_READING, EVIDENCE_KINDS, REASONS
from quality_pipeline.triage.turns import EXPIRED, Explanation, has_expired

CONTEXT_CHARACTERS = 600

_FACTS = ("turn_id", "time", "app", "surface", "model", "prompt_version", "rating")
_DISPUTES = {
    True: "the judge's evidence is in none of the contexts",
    False: "a context says this almost word for word",
}
# Of a row in the terms of the view `scores`.
SCORE = Field("score", lambda r: f"{r['value']:.2f}" if r["status"] == "ok" else r["status"])
WHY = Field("why", lambda r: preview(r["explanation"] or r["reason"] or "", 500), is_prose=True)
_NO_SCORE = dict.fromkeys(
    (
        "judge_version",
        "reason",
        *GROUNDEDNESS_METRICS,
        "claims",
        "evidence_kinds",
        "useful_contexts",
        "of_earlier_reading",
    )
)


def explanation_row(explanation: Explanation, member: Json) -> Json:
    """`member` is what `conversation_of` gives."""
    score = explanation.score or {"judge_status": "pending"} | _NO_SCORE
    return explanation.turn | score | {"other_scores": explanation.other_scores} | member


def cause_columns(cause: Json | None) -> Json:
    """`cause` is what `cause_of` gives. All are null for a turn that is not bad."""
    found = cause or {}
    shown_by = {f"cause_{n}": found.get(n) for n in ("reason", "explanation", "source", "quote")}
    return {"problem": found.get("problem"), "cause": found.get("cause"), **shown_by}


def print_explanation(
    explanation: Explanation, claims: list[Json], member: Json, cause: Json | None = None
) -> None:
    row = explanation_row(explanation, member)
    facts = [(name, shown(row[name])) for name in _FACTS if row[name] is not None]
    if row["conversation_id"] is not None:
        place = " (turn {position:,} of {conversation_turns:,})" if row["position"] else ""
        facts.append(("conversation", row["conversation_id"] + place.format_map(row)))
    facts += [(found["signal"], found["description"]) for found in row["conversation_signals"]]
    scores = {name: f"{row[name]:.2f}" for name in GROUNDEDNESS_METRICS if row[name] is not None}
    if "answer_relevancy" in scores and is_offline_version(row["judge_version"]):
        scores[ON_TOPIC] = f"{scores.pop('answer_relevancy')}. {ON_TOPIC_CAVEAT}"
    print_pairs([*facts, ("status", _status(row)), *scores.items()])
    if cause:
        _print_cause(cause)
    print_other_scores(explanation.other_scores, "Other metrics")
    if has_expired(row):
        print_text(EXPIRED.capitalize())
        return
    if row.get("of_earlier_reading"):
        print_text(EARLIER_READING.format(day=row["day"]))
    for name in ("question", "answer", "provider_error"):
        if row[name]:
            print_heading(name.replace("_", " ").capitalize())
            print_text(row[name])
    if claims:
        print_heading("Claims")
    for position, claim in enumerate(claims, 1):
        _print_claim(position, claim)
    _print_contexts(row)
    if row["instructions"]:
        print_heading("Instructions (whole in --format jsonl)")
        print_text(preview(row["instructions"], CONTEXT_CHARACTERS))
    print_table(
        row["tool_calls"] or (),
        [prose("name"), prose("arguments"), prose("result"), prose("error")],
        "Tool calls",
    )


def print_other_scores(rows: Sequence[Json], title: str) -> None:
    print_table(rows, [prose("metric"), SCORE, WHY], title)


def _status(row: Json) -> str:
    if row["judge_status"] == "ok":
        return f"ok, judged by {row['judge_version']}"
    if row["reason"] is None:
        return "pending: the next run judges it"
    meaning = REASONS.get(row["reason"])
    return f"{row['judge_status']}: {row['reason']}" + (f" ({meaning})" if meaning else "")


def _print_cause(cause: Json) -> None:
    print_heading("Cause")
    details = {
        "problem": cause["problem"].replace("_", " "),
        "cause": "{cause}: {explanation}".format_map(cause),
        "tool" if cause["cause"] == "tool" else "source": cause["source"],
        "evidence": preview(cause["quote"] or "", CONTEXT_CHARACTERS),
    }
    print_pairs((name, text) for name, text in details.items() if text)


def _print_claim(position: int, claim: Json) -> None:
    print_text(f"{position}. {claim['verdict'].upper()}: {claim['claim']}")
    quoted = "   closest " if claim["verdict"] == "unsupported" else "   evidence"
    details = {
        quoted: claim["evidence"] or "none quoted",
        "   from    ": ": ".join(
            filter(None, (EVIDENCE_KINDS.get(claim["evidence_kind"]), claim["source"]))
        ),
        "   why     ": claim["explanation"],
        "   DISPUTED": claim["disputed"] and _DISPUTES[claim["verdict"] == "supported"],
        "   by hand ": "; ".join(
            "{actor} says {verdict}".format(**c) for c in claim["corrections"]
        ),
    }
    print_pairs((name, text) for name, text in details.items() if text)


def _print_contexts(row: Json) -> None:
    if not row["contexts"]:
        print_heading("Contexts")
        print_text("Not logged." if row["contexts"] is None else "Retrieval found nothing.")
        return
    print_heading("Contexts (whole in --format jsonl)")
    for index, context in enumerate(row["contexts"]):
        labels = [context["source"], row["context_details"][index]["title"]]
        if context["score"] is not None:
            labels.append(f"score {context['score']:g}")
        if row["useful_contexts"]:
            labels.append("useful" if row["useful_contexts"][index] else "not useful")
        lines = [", ".join(filter(None, labels)), preview(context["text"], CONTEXT_CHARACTERS)]
        print_pairs([(f"[{index + 1}]", "\n".join(filter(None, lines)))])
