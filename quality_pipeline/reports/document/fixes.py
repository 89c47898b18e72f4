"""What to fix, and the worst answers."""

from quality_pipeline.metric_names import DOUBTFUL_FROM
from quality_pipeline.monitor.firings import subject_name
from quality_pipeline.records import Json
from quality_pipeline.reports.advice import UNGRADED, title
from quality_pipeline.reports.document.blocks import Block, Item, Items, Section, Text, Tone
from quality_pipeline.reports.document.period import spelt_day
from quality_pipeline.reports.document.scope import Scope
from quality_pipeline.reports.fixes import EXAMPLES, what_to_fix
from quality_pipeline.reports.overview import is_worked_out
from quality_pipeline.reports.spelling import plural
from quality_pipeline.warehouse.catalogue import CAUSES
from quality_pipeline.warehouse.query import Queries

_TRENDS: dict[str, Tone] = {"rising": "bad", "falling": "good"}
_NOTHING = (
    "Nothing stands out: no topic, document or cause has more bad turns than chance explains."
)
_NOT_KNOWN = "Not known: the turns of these days have not been checked for causes, or have expired."


def fixes(scope: Scope) -> Section:
    project, examples = scope.project, min(scope.quotes, EXAMPLES)
    lines = what_to_fix(project, scope.filters, scope.days, scope.actor, examples=examples)
    blocks: list[Block] = [Items([_item(scope, line) for line in lines])]
    if not lines:
        has_causes = project.open(CAUSES).files(scope.days) and is_worked_out(project, scope.days)
        blocks = [Text(_NOTHING if has_causes else _NOT_KNOWN)]
    elif not examples:
        blocks.append(Text("The examples are in the dashboard, and in `quality report`.", "muted"))
    if not project.settings.judge.enabled:
        blocks.append(Text(UNGRADED, "muted"))
    return Section("What to fix", blocks, is_brief=True)


def worst_answers(scope: Scope) -> Section | None:
    if not scope.quotes:
        return None
    with Queries(scope.project, scope.days) as queries:
        rows = queries.rows(
            "reports/worst_turns", app=scope.app, size=scope.quotes, doubtful_from=DOUBTFUL_FROM
        )
    rows = [row for row in rows if row["question_preview"] or row["failed_claim"]]  # else expired
    scope.project.record_access(scope.actor, "report", {(r["app"], r["turn_id"]) for r in rows})
    said = {"Asked": "question_preview", "Claimed": "failed_claim"}
    items = [
        Item(
            f"{subject_name(row['app'], None)}, {spelt_day(row['day'])}, turn {row['turn_id']}",
            quotes=[f"{verb}: {scope.quoted(row[key])}" for verb, key in said.items() if row[key]],
        )
        for row in rows
    ]
    about = Text("The judge finds these the most likely to hold an unsupported claim.", "muted")
    return Section("The worst answers", [about, Items(items)]) if items else None


def _item(scope: Scope, line: Json) -> Item:
    is_topic = line["kind"] == "topic"
    name = scope.topic_name(line["topic_id"]) if is_topic else None
    turns = plural(line["turns"], "answer" if line["kind"] == "source" else "turn")
    count = (
        (f"In {line['app']}, " if line["app"] else "")
        + f"{line['bad_turns']:,} of {turns} ({line['bad_turns'] / line['turns']:.0%}) went wrong"
        + (" in this way" if line["kind"] == "cause" else "")
        + f", for {plural(line['bad_people'], 'person', 'people')}."
    )
    marks = [Text("new", "warning")] if line["is_new"] else []
    marks += [Text(line["trend"], _TRENDS[line["trend"]])] if line["trend"] in _TRENDS else []
    questions = dict.fromkeys(row["question"] for row in line["examples"] if row["question"])
    step = line["next_step"]
    link = scope.link("See the topic", f"/topics/{line['topic_id']}") if is_topic else None
    if is_topic and not name and not link:
        step += f" `quality topics show {line['topic_id']}` lists the questions."
    quotes = [*map(scope.quoted, questions)]
    return Item(title(line | {"topic": name}), marks, [count, step], quotes, link)
