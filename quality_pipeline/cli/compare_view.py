"""A comparison, for people."""

from quality_pipeline.cli.console import counted
from quality_pipeline.cli.tables import (
    Field,
    preview,
    print_heading,
    print_pairs,
    print_table,
    print_text,
    prose,
)
from quality_pipeline.records import Json
from quality_pipeline.reports.comparison_words import (
    METHOD,
    NO_TOPICS,
    amount,
    interval,
    metric_name,
    remarks,
    seen,
    topic_change,
)
from quality_pipeline.reports.comparisons import Comparison

_METRIC = [
    Field("metric", metric_name, is_prose=True),
    Field("A", lambda row: amount(row["a"], row["unit"]), is_number=True),
    Field("B", lambda row: amount(row["b"], row["unit"]), is_number=True),
    Field("B - A", lambda row: amount(row["difference"], row["unit"], True), is_number=True),
    Field("interval", interval, is_number=True),
    Field("B is", lambda row: row["verdict"]),
    Field("compared", lambda row: f"{row['n_a']:,} / {row['n_b']:,}", is_number=True),
    Field(
        "more turns",
        lambda row: f"{row['turns_needed']:,}" if row["turns_needed"] else "",
        is_number=True,
    ),
]


def print_metrics(found: Comparison) -> None:
    print_heading(found.summary)
    print_pairs([("A", _side(found.a)), ("B", _side(found.b))])
    for warning in found.warnings:
        print_text(warning)
    shown = seen(found.metrics)
    for level, title in {"turn": "Turns", "conversation": "Conversations"}.items():
        print_table([row for row in shown if row["level"] == level], _METRIC, title)
    if shown:
        print_text(f"\n{METHOD}")
    if any(row["turns_needed"] for row in shown):
        print_text(
            '"More turns" is about how many more it would take to tell, on both sides together.'
        )
    for names, remark in remarks(found.metrics):
        print_text(f"- {names}: {remark}")


def print_topics(found: Comparison) -> None:
    if not found.topics:
        print_text(f"\n{NO_TOPICS}")
    for topic in found.topics:
        app = f", in {topic['app']}" if topic["app"] else ""
        way = "Gained" if topic["is_gain"] else "Lost"
        print_heading(preview(f"{way}: {topic['name']} (topic {topic['topic_id']}{app})", 300))
        print_text(topic_change(topic))
        for pair in topic["examples"]:
            rows = [
                {"": name, "A": pair["a"][key], "B": pair["b"][key]}
                for name, key in {"asked": "question", "said": "answer", "turn": "turn_id"}.items()
            ]
            print_table(
                rows, [Field("", lambda row: row[""]), *(prose(s, limit=240) for s in "AB")]
            )


def _side(side: Json) -> str:
    turns, conversations = (
        counted(side["turns"], "turn"),
        counted(side["conversations"], "conversation"),
    )
    days = f", {side['first_day']} to {side['last_day']}" if side["turns"] else ""
    return f"{side['label']}: {turns} in {conversations}{'' if days[2:] == side['label'] else days}"
