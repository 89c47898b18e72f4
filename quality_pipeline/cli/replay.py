"""From a turn to an eval suite: replay, promote, activate."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quality_pipeline.cli.console import printable, say
from quality_pipeline.cli.options import HERE, Format, FormatOption, ProjectOption
from quality_pipeline.errors import QualityError, UsageError

if TYPE_CHECKING:
    from quality_pipeline.evals.fixtures import Shelf
    from quality_pipeline.records import Json
    from quality_pipeline.triage.differences import Pieces
    from quality_pipeline.triage.promotion import Review
    from quality_pipeline.triage.turns import Place
    from quality_pipeline.warehouse.project import Project

TurnId = Annotated[str | None, typer.Argument(metavar="[TURN_ID]", help="The turn.")]
Conversation = Annotated[
    str | None, typer.Option(metavar="ID", help="A whole conversation, in place of a turn.")
]
App = Annotated[str | None, typer.Option(help="Its app, if two apps use the id.")]

_COMPARED = (
    *("model", "prompt_version", "temperature", "decision", "judge_version", "judge_status"),
    *("reason", "faithfulness", "answer_relevancy", "risk", "latency_ms", "cost_usd"),
)


class To(StrEnum):
    golden = "golden"
    regressions = "regressions"


def replay(
    turn_id: TurnId = None,
    conversation: Conversation = None,
    app: App = None,
    model: Annotated[str | None, typer.Option(help="Another model.")] = None,
    prompt_version: Annotated[str | None, typer.Option(help="Another prompt.")] = None,
    temperature: Annotated[float | None, typer.Option(help="From 0 to 2.")] = None,
    question: Annotated[str | None, typer.Option(help="Another question.")] = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Ask a turn or a conversation again with its own contexts, and show old and new answers."""
    from quality_pipeline.cli.conversation_replay import print_conversations
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.turn_view import print_other_scores
    from quality_pipeline.evals.suite import Variant
    from quality_pipeline.triage import conversations
    from quality_pipeline.triage import replay as replays
    from quality_pipeline.triage.turns import read_turn
    from quality_pipeline.warehouse.project import Project, current_user

    opened, actor = Project(project), current_user()
    place = _find(opened, turn_id, conversation, app)
    variant = Variant(model or None, prompt_version or None, temperature)
    if conversation is None:
        row = replays.replay(opened, place, actor, variant, question)
    elif question is None:
        row = conversations.replay_conversation(opened, place, actor, variant)
    else:
        raise UsageError("--question is for a turn. A conversation is replayed as it was.")
    if form is Format.table and conversation is not None:
        script = conversations.read_script(opened, place, actor, "replay")
        print_conversations(script, conversations.replayed_turns(row))
    elif form is Format.table:
        turn, score, _ = read_turn(opened, place, actor, "replay")
        _print_beside(turn | (score or {}), row)
        print_other_scores(row["other_scores"], "The replay's other scores")
    else:
        write_rows([row], [*row], form)
    for note in replays.ignored_in(row, variant):
        say(note)
    if row["used_other_contexts"]:
        say("The target reports other contexts than the turn's, against which it was judged.")
    say(f"Saved as replay {row['replay_id']}. `quality promote` can now add it to a suite.")
    if row["judge_status"] == "error":
        raise QualityError(f"the replay was not judged: {row['reason']}")


def promote(
    turn_id: TurnId = None,
    conversation: Conversation = None,
    to: Annotated[
        To | None,
        typer.Option(
            help="golden keeps a good answer, regressions catches a bug. Required for a turn."
        ),
    ] = None,
    app: App = None,
    replay_id: Annotated[
        str | None, typer.Option("--replay", metavar="ID", help="Use this replay, not the newest.")
    ] = None,
    hide: Annotated[
        list[str] | None, typer.Option(help="Names to redact too, split by commas; repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(help="A value not to redact; repeatable.")
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Print the fixture, and write nothing.")
    ] = False,
    edited: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="Write the fixture from this edited preview.",
        ),
    ] = None,
    project: ProjectOption = HERE,
) -> None:
    """Make a redacted fixture of a replayed turn or a conversation. It waits to be activated."""
    from quality_pipeline.triage import promotion
    from quality_pipeline.triage.conversation_drafts import usual_shelf
    from quality_pipeline.triage.fixture_files import read_text
    from quality_pipeline.triage.saved_drafts import edit_draft, open_draft
    from quality_pipeline.warehouse.project import Project, current_user

    if preview and edited:
        raise UsageError("give either --preview or --edited.")
    opened, actor = Project(project), current_user()
    place = _find(opened, turn_id, conversation, app)
    if to is None and conversation is None:
        raise UsageError("give --to golden or --to regressions.")
    asked: Shelf | None = to.value if to else None
    earlier = None if preview else promotion.standing_promotion(opened, place.turn_key, asked)
    shelf = asked or (earlier["promoted_to"] if earlier else usual_shelf(opened, place, actor))
    if earlier and not (edited or hide):
        say(f"The {place.level} is {earlier['path']} already. Nothing changed.")
        return
    saved = open_draft(opened, place, shelf, actor, replay_id)
    if saved.is_changed and not edited:
        say("This is the draft that was saved in the dashboard.")
    text, kept = read_text(edited) if edited else saved.text, [*saved.draft.keep, *(keep or ())]
    draft, text = final = edit_draft(opened, saved, actor, text, hide=hide or (), keep=kept)
    print(printable(text), end="")
    _say_review(promotion.review(final), with_mistake=preview)
    if preview:
        for code_name, value in draft.redactor.originals:
            if code_name in text:
                say(f"{code_name} stands for {value}")
        say("Nothing was written. Run again without --preview, or save and edit it for --edited.")
        return
    own_text = text if final.is_changed or hide else None
    path = promotion.promote(opened, draft, actor, own_text)["path"]
    if earlier:
        say(f"The {place.level} is {path} already. Nothing changed.")
        return
    has_documents = draft.documents or conversation is None
    step = "Replace its contexts with invented documents" if has_documents else "Read it through"
    say(f"The {place.level} is now {path}. {step}, then run:")
    say(f"  quality activate {Path(path).stem}")


def fixtures(
    remove: Annotated[
        str | None, typer.Option(metavar="FIXTURE", help="Remove this one, by name, path or turn.")
    ] = None,
    restore: Annotated[
        str | None, typer.Option(metavar="FIXTURE", help="Bring a removed one back.")
    ] = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """List the fixtures, and whether each is active or waits. Or remove or restore one."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import plain, print_table, prose
    from quality_pipeline.triage.fixture_list import find_fixture, list_fixtures
    from quality_pipeline.triage.removal import remove_fixture, restore_fixture
    from quality_pipeline.warehouse.project import Project, current_user

    opened = Project(project)
    if remove is not None and restore is not None:
        raise UsageError("give either --remove or --restore.")
    if remove is not None:
        listed = find_fixture(opened, remove)
        way_back = f"To undo it: quality fixtures --restore {shlex.quote(listed['name'])}"
        if not remove_fixture(opened, listed, current_user()):
            way_back = "Its turn has been erased, so no copy is kept."
        say(f"Removed {listed['path']}. {way_back}")
    elif restore is not None:
        say(f"Restored {restore_fixture(opened, restore)}.")
    elif not (rows := list_fixtures(opened)):
        say("No fixtures yet: `quality replay` a turn, then `quality promote` it.")
    elif form is Format.table:
        names = map(plain, ("name", "status", "turn_id"))
        print_table(rows, [*names, prose("question"), prose("waits for", "note")])
    else:
        write_rows(rows, [*rows[0]], form)


def activate(
    fixture: Annotated[str, typer.Argument(metavar="FIXTURE", help="Its name, path or turn id.")],
    project: ProjectOption = HERE,
) -> None:
    """Make a fixture a gate. It must no longer hold a redacted value or a logged document."""
    from quality_pipeline.triage import activation
    from quality_pipeline.triage.fixture_list import find_fixture
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    listed = find_fixture(opened, fixture)
    activation.activate(opened, listed)
    say(f"{listed['path']} is active. Try it: quality eval run {shlex.quote(listed['name'])}")


def _find(
    project: "Project", turn_id: str | None, conversation: str | None, app: str | None
) -> "Place":
    from quality_pipeline.triage.conversations import conversation_place
    from quality_pipeline.triage.turns import find_turn

    if turn_id is not None and conversation is None:
        return find_turn(project, turn_id, app)
    if conversation is not None and turn_id is None:
        return conversation_place(project, conversation, app)
    raise UsageError("give either a turn's id or --conversation.")


def _say_review(found: "Review", *, with_mistake: bool) -> None:
    for name, value, original, replayed in found.checks:
        check = name if value is None else f"{name} {value!r}"
        again = f", replay {replayed.status}" if replayed else ""
        say(f"{check}: original {original.status}{again}")
    if found.warning:
        say(f"warning: {found.warning}")
    if found.mistake and with_mistake:
        say(f"It would be refused: {found.mistake}")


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
