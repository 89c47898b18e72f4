"""From a turn to an exam: replay, promote, activate."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quality_pipeline.cli.console import printable, say
from quality_pipeline.cli.options import HERE, Format, FormatOption, ProjectOption
from quality_pipeline.errors import QualityError, UsageError

if TYPE_CHECKING:
    from quality_pipeline.records import Json
    from quality_pipeline.triage.differences import Pieces

TurnId = Annotated[str, typer.Argument(metavar="TURN_ID", help="The turn.")]
App = Annotated[str | None, typer.Option(help="Its app, if two apps use the id.")]

_COMPARED = (
    *("model", "prompt_version", "temperature", "decision", "judge_version", "judge_status"),
    *("reason", "faithfulness", "answer_relevancy", "risk", "latency_ms", "cost_usd"),
)


class To(StrEnum):
    golden = "golden"
    regressions = "regressions"


def replay(
    turn_id: TurnId,
    app: App = None,
    model: Annotated[str | None, typer.Option(help="Another model.")] = None,
    prompt_version: Annotated[str | None, typer.Option(help="Another prompt.")] = None,
    temperature: Annotated[float | None, typer.Option(help="From 0 to 2.")] = None,
    question: Annotated[str | None, typer.Option(help="Another question.")] = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Ask a turn again with its original contexts, and judge the answer beside the original."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.evals.suite import Variant
    from quality_pipeline.triage import replay as replays
    from quality_pipeline.triage.turns import find_turn, read_turn
    from quality_pipeline.warehouse.project import Project, current_user

    opened, actor = Project(project), current_user()
    place = find_turn(opened, turn_id, app)
    variant = Variant(model or None, prompt_version or None, temperature)
    row = replays.replay(opened, place, actor, variant, question)
    if form is Format.table:
        turn, score = read_turn(opened, place, actor, "replay")
        _print_beside(turn | (score or {}), row)
    else:
        write_rows([row], [*row], form)
    for note in replays.ignored_in(row, variant):
        say(note)
    if row["used_other_contexts"]:
        say("The target reports other contexts than the turn's, against which it was judged.")
    say(f"Saved as replay {row['replay_id']}. `quality promote` can now make the turn an exam.")
    if row["judge_status"] == "error":
        raise QualityError(f"the replay was not judged: {row['reason']}")


def promote(
    turn_id: TurnId,
    to: Annotated[To, typer.Option(help="golden (a value) or regressions (a behaviour).")],
    app: App = None,
    replay_id: Annotated[
        str | None, typer.Option("--replay", metavar="ID", help="Not the newest replay.")
    ] = None,
    hide: Annotated[
        list[str] | None, typer.Option(help="A name to redact too; repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(help="A value not to redact; repeatable.")
    ] = None,
    preview: Annotated[bool, typer.Option("--preview", help="Print it; write nothing.")] = False,
    edited: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", exists=True, dir_okay=False, help="Write this edited preview."
        ),
    ] = None,
    project: ProjectOption = HERE,
) -> None:
    """Make a replayed turn a redacted fixture, which is inert until it is activated."""
    from quality_pipeline.triage import promotion
    from quality_pipeline.triage.activation import read_text
    from quality_pipeline.triage.drafts import draft_fixture
    from quality_pipeline.triage.turns import find_turn
    from quality_pipeline.warehouse.project import Project, current_user

    if preview and edited:
        raise UsageError("give either --preview or --edited.")
    opened, actor = Project(project), current_user()
    place = find_turn(opened, turn_id, app)
    if not preview and (earlier := promotion.standing_promotion(opened, place.turn_key, to.value)):
        say(f"The turn is {earlier['path']} already. Nothing changed.")
        return
    draft = draft_fixture(
        opened, place, to.value, actor, replay_id=replay_id, hide=hide or (), keep=keep or ()
    )
    print(printable(text := read_text(edited) if edited else draft.text), end="")
    if preview:
        for code_name, value in draft.redactor.originals:
            if code_name in text:
                say(f"{code_name} stands for {value}")
        say("Nothing was written. Run again without --preview, or save and edit it for --edited.")
        return
    path = promotion.promote(opened, draft, actor, text)["path"]
    say(f"Wrote {path}. Replace its contexts with synthetic stand-ins, then run:")
    say(f"  quality activate {Path(path).stem}")


def fixtures(form: FormatOption = Format.table, project: ProjectOption = HERE) -> None:
    """List the fixtures, and whether each is active or waits."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import plain, print_table, prose
    from quality_pipeline.triage.activation import list_fixtures
    from quality_pipeline.warehouse.project import Project

    if not (rows := list_fixtures(Project(project))):
        say("No fixtures yet: `quality replay` a turn, then `quality promote` it.")
    elif form is Format.table:
        print_table(rows, [*map(plain, ("name", "status", "turn_id")), prose("waits for", "note")])
    else:
        write_rows(rows, [*rows[0]], form)


def activate(
    fixture: Annotated[str, typer.Argument(metavar="FIXTURE", help="Its name, path or turn id.")],
    project: ProjectOption = HERE,
) -> None:
    """Make a rebuilt fixture a gate. Refuses one that holds an original value or document."""
    from quality_pipeline.triage import activation
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    listed = activation.find_fixture(opened, fixture)
    activation.activate(opened, listed)
    say(f"{listed['path']} is active. Try it: quality eval run {listed['name']}")


def _print_beside(original: "Json", replayed: "Json") -> None:
    from quality_pipeline.cli.tables import plain, print_heading, print_table, print_text, prose
    from quality_pipeline.triage.differences import differences

    rows = [{"": n, "original": original.get(n), "replay": replayed[n]} for n in _COMPARED]
    given = [row for row in rows if row["original"] is not None or row["replay"] is not None]
    print_table(given, [plain(""), prose("original"), prose("replay")])
    old, new = differences(original["answer"] or "", replayed["answer"])
    for title, side, pieces, marks in (
        ("Original", original, old, "[-{}-]"),
        ("Replay", replayed, new, "{{+{}+}}"),
    ):
        print_heading(f"{title}: {side['question'] or ''}")
        print_text(_marked(pieces, marks))
        for claim in side.get("claims") or ():
            print_text(f"  {claim['verdict'].upper()}: {claim['claim']}")


def _marked(pieces: "Pieces", marks: str) -> str:
    return "".join(
        marks.format(text.rstrip()) + text[len(text.rstrip()) :] if differs else text
        for text, differs in pieces
    )
