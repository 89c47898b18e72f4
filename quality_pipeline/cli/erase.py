"""The commands that take data away."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.options import HERE, Format, FormatOption, ProjectOption
from quality_pipeline.errors import QualityError, UsageError

if TYPE_CHECKING:
    from collections.abc import Mapping

    from quality_pipeline.privacy.erasure import Erasure
    from quality_pipeline.warehouse.project import Project
    from quality_pipeline.warehouse.tombstones import IdKind

LISTED_SOURCES = 20


def _id_option(description: str) -> Any:
    return typer.Option(metavar="ID", help=description)


def erase(
    user: Annotated[list[str] | None, _id_option("Erase the turns with this user_id.")] = None,
    session: Annotated[list[str] | None, _id_option("Those with this session_id.")] = None,
    turn: Annotated[list[str] | None, _id_option("The turn with this turn_id.")] = None,
    app: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this app.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Remove a person's data, or a session's or a turn's, and keep it from coming back."""
    from quality_pipeline.cli.progress import shown_progress
    from quality_pipeline.ingest.spool import posted_files
    from quality_pipeline.privacy import erasure
    from quality_pipeline.warehouse.project import Project

    given: dict[IdKind, list[str] | None] = {
        "user_id": user,
        "session_id": session,
        "turn_id": turn,
    }
    asked = [(kind, name) for kind, names in given.items() for name in names or ()]
    if len(asked) != 1:
        raise UsageError("give exactly one of --user, --session and --turn, once.")
    ((kind, name),), opened = asked, Project(project)
    if not (opened.state_directory.exists() or (project / "quality.toml").exists()):
        raise UsageError(f"{opened.directory} holds no project. Name yours with --project.")
    if not yes:
        _print_erasure(opened, erasure.preview(opened, kind, name, app), "would be erased", form)
        if posted := posted_files(opened):
            say(f"{counted(len(posted), 'posted file')} would be stored, searched and deleted too.")
        if not (sys.stdin.isatty() and typer.confirm("Erase for good?", err=True)):
            raise UsageError("nothing was erased. Pass --yes to erase it.")
    try:
        with shown_progress(prints_data=True) as progress:
            done = erasure.erase(opened, kind, name, app, progress)
    except UsageError:
        raise
    except (QualityError, OSError) as error:
        raise QualityError(f"{error}\nThe erasure is not finished: run it again.") from error
    _print_erasure(opened, done, "erased", form)
    say(f"Done. Records with this {kind} that are dated up to now, or undated, are kept out.")


def upkeep(
    now: Annotated[
        bool, typer.Option("--now", help="Delete replaced files at once; open queries may fail.")
    ] = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Apply [retention], compact and vacuum the warehouse, as the nightly job does."""
    from quality_pipeline.cli.progress import shown_progress
    from quality_pipeline.hosting.launcher import prune_history
    from quality_pipeline.privacy import upkeep as nightly
    from quality_pipeline.warehouse.project import Project

    with shown_progress(prints_data=True) as progress:
        done = nightly.upkeep(opened := Project(project), progress, at_once=now)
        done.update(prune_history(opened))
    _print_counts(done, "step", "count", form)


def _print_erasure(project: "Project", found: "Erasure", heading: str, form: Format) -> None:
    if counts := {place: count for place, count in found.counts.items() if count}:
        _print_counts(counts, "place", heading if form is Format.table else "count", form)
    else:
        say("Nothing stored matches that id. Ids are compared exactly, capitals included.")
    sources, storage = found.sources[:LISTED_SOURCES], project.settings.storage
    more = len(found.sources) - len(sources)
    beyond = [
        "source logs"
        + "".join(f"\n    {source}" for source in sources)
        + f"\n    and {more:,} more" * bool(more),
        "activated fixtures" + "".join(f"\n    {path}" for path in found.activated_fixtures),
        "generated cases" + "".join(f"\n    {case}" for case in found.generated_cases),
        "Langfuse" + "".join(f"\n    dataset item {item}" for item in found.langfuse_items),
        *found.exported_scores,
        *(f"the copy that `quality move` left in {path}" for path in found.old_copies),
        "backups, exports and version control",
        "notices already sent, and what a judge's or a replay's server has kept",
        *(
            ["Postgres's write-ahead log, its archives and replicas"]
            * bool(storage.database_url_env)
        ),
        *(["old object versions and unfinished uploads in S3"] * bool(storage.warehouse)),
    ]
    say("Out of reach, and left untouched:" + "".join(f"\n  {place}" for place in beyond))


def _print_counts(counts: "Mapping[str, int]", label: str, heading: str, form: Format) -> None:
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import number, plain, print_table

    rows = [{label: name, heading: count} for name, count in counts.items()]
    if form is Format.table:
        print_table(rows, [plain(label), number(heading, heading)])
    else:
        write_rows(rows, [label, heading], form)
