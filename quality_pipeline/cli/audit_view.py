"""Audits in the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.formats import write_rows
from quality_pipeline.cli.options import Format
from quality_pipeline.cli.tables import (
    ABSENT,
    Field,
    number,
    plain,
    print_heading,
    print_table,
    print_text,
    prose,
)
from quality_pipeline.insights.audits import latest_audit, words
from quality_pipeline.insights.audits.labelling import Taken
from quality_pipeline.insights.audits.records import LISTED, Audit, drawn_turns
from quality_pipeline.insights.audits.results import audit_result
from quality_pipeline.records import Json
from quality_pipeline.scoring.selection import REASONS
from quality_pipeline.warehouse.project import Project

_WAYS_TO_LABEL = (
    "Label them in order on the Audits page of `quality serve`, or in the spreadsheet that "
    "`quality audit sheet labels.xlsx --audit {}` writes."
)


def print_drawn(project: Project, audit: Audit, after: int, asked: int, form: Format) -> None:
    """The answers whose number is past `after`."""
    rows = [turn.listed for turn in drawn_turns(project, audit) if turn.number > after]
    if form is Format.table:
        print_table(rows, [number("number"), plain("turn_id"), plain("app"), plain("day")])
    else:
        write_rows(rows, LISTED, form)
    drew = f"{len(rows):,} more" if after else f"{len(rows):,}"
    say(f"Audit {audit.audit_id} drew {drew} of {words.scope(audit)}.")
    if len(rows) < asked:
        say(f"It has no more to draw, so these are fewer than the {asked:,} that you asked for.")
    say(_WAYS_TO_LABEL.format(audit.audit_id))


def print_result(project: Project, audit: Audit, form: Format) -> Json:
    result = audit_result(project, audit)
    if form is Format.table:
        print_heading(f"Audit {audit.audit_id}: {result['scope']}")
        for line in filter(None, _lines(result)):
            print_text(line)
    else:
        write_rows([result], [*result], form)
        if result["caveat"]:
            say(result["caveat"])
    if not (result["labels"] or result["llm_labels"]) and (other := latest_audit(project)):
        say(
            f"The newest audit with labels is shown by `quality audit --audit {other['audit_id']}`."
        )
    return result


def print_audits(project: Project, audits: Sequence[Audit], form: Format) -> None:
    rows = [audit_result(project, audit) for audit in audits]
    if form is not Format.table:
        write_rows(rows, [*rows[0]], form)
        return
    fields = [number("audit", "audit_id"), prose("of", "scope"), number("drawn"), number("labels")]
    fields += [
        _rate("true rate", "estimate", ""),
        _rate("LLM's flag rate", "llm_flag_rate", "llm_"),
    ]
    print_table(rows, fields)


def say_taken(audit: Audit, taken: Taken) -> None:
    say(f"Stored {counted(taken.stored, 'label')} in audit {audit.audit_id}.")
    if taken.changed:
        say(
            f"{taken.changed:,} of them replaced the same reviewer's opposite label. For a second "
            "reviewer's labels, add --reviewer NAME."
        )
    if taken.blank:
        say(f"Left out {counted(taken.blank, 'row')} with a blank `hallucinated`.")
    if taken.not_drawn:
        say(
            f"Left out {counted(taken.not_drawn, 'label')} of turns that this audit has not drawn, "
            "since only a random sample counts."
            + (" For an earlier audit's, add --audit ID." if audit.audit_id > 1 else "")
        )


def say_unlabelled(reasons: Counter[str]) -> None:
    for code, count in reasons.most_common():
        say(f"The LLM gave no label to {counted(count, 'answer')}: {REASONS.get(code, code)}.")


def _lines(result: Json) -> Iterator[str | None]:
    yield result["sentence"] or "People have labelled none of its answers yet."
    yield result["caveat"]
    if result["labels"] and (flagged := result["judge_flag_rate"]) is not None:
        yield f"The judge flagged {words.percent(flagged)} of the answers that it graded."
    if waiting := result["unlabelled"]:
        ways = _WAYS_TO_LABEL.format(result["audit_id"])
        yield f"Still to label: {waiting:,} of the {result['drawn']:,} drawn. {ways}"
    if halving := words.halving(result):
        lacking = result["more_to_halve"] - waiting
        command = f"quality audit draw --more --audit {result['audit_id']} --size {lacking}"
        yield f"{halving} `{command}` draws what that takes." if lacking > 0 else halving
    yield from (pair["sentence"] for pair in result["agreement"])
    if result["labels"] and not result["agreement"]:
        yield "No answer has a second reviewer yet, so it is not known how often two agree."
    yield from (result["llm_sentence"], result["llm_caveat"], *result["notes"])


def _rate(heading: str, key: str, prefix: str) -> Field:
    def cell(row: Json) -> str:
        shares = row[key], row[f"{prefix}low"], row[f"{prefix}high"]
        if shares[0] is None:
            return ABSENT
        mark = ", with gaps" if row[f"{prefix}caveat"] else ""
        return "{} ({} to {}){}".format(*map(words.percent, shares), mark)

    return Field(heading, cell)
