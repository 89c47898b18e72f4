"""What `quality eval generate` has found and written, for people."""

import shlex
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.formats import write_sections
from quality_pipeline.cli.options import Format
from quality_pipeline.cli.tables import Field, number, plain, print_table, print_text, prose
from quality_pipeline.cli.topic_view import app_if_several
from quality_pipeline.generation.documents import Library
from quality_pipeline.generation.from_documents import UNANSWERABLE, FromDocuments
from quality_pipeline.generation.logged_cases import NEEDS_TEST_DATA
from quality_pipeline.generation.suite_files import FILL_IN, Written
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project

_LISTED_FILES = 20


def print_from_traffic(
    project: Project,
    topics: Sequence[Json],
    suites: Sequence[Written],
    days: Sequence[date],
    form: Format,
) -> None:
    if form is not Format.table:
        write_sections({"topics": topics, "suites": [*map(_suite_row, suites)]}, form)
    elif topics:
        fields = [number("id", "topic_id"), *app_if_several(topics), prose("name"), number("turns")]
        fields.append(Field("existing cases", lambda r: f"{r['existing_cases'] or 'none'}"))
        if "new_cases" in topics[0]:
            why = Field("why none", lambda row: row["left_out"] or "", is_prose=True)
            fields += [number("new cases", "new_cases"), why]
        print_table(topics, fields, f"Topics, {days[0]} to {days[-1]} (UTC)")
    tell = print_text if form is Format.table else say
    tell(_coverage([topic for topic in topics if topic["topic_id"]]))
    for suite in suites:
        lines = [_wrote(suite)]
        if waiting := _tagged(suite, NEEDS_TEST_DATA):
            lines.append(
                f"In {waiting:,} of them, redaction hid a value that the bot needs. They check "
                f"less until you put test data in its place: see the tag {NEEDS_TEST_DATA}."
            )
        if any(case.fields["contexts"] for case in suite.cases):
            lines.append("The cases carry their logged documents and tools' results, redacted.")
        if not suite.path.is_relative_to(project.evals):
            lines.append(f"`quality erase` looks for such cases only in {project.evals}.")
        lines.append("It holds users' words, and redaction can miss some, so read it first.")
        tell("\n".join([*lines, *_next_steps(project, suite)]))


def print_library(library: Library, form: Format) -> None:
    read = counted(len(library.documents), "document"), counted(len(library.passages), "passage")
    say(f"Read {read[0]}, in {read[1]}.")
    if form is Format.table or not library.documents:
        for name, why in [*library.left_out.items()][:_LISTED_FILES]:
            say(f"Left out {name}: {why}.")
        if (more := len(library.left_out) - _LISTED_FILES) > 0:
            say(f"... and {more:,} more, which --format jsonl lists.")


def print_from_documents(
    project: Project,
    library: Library,
    done: FromDocuments,
    size: int,
    progress: Progress,
    form: Format,
) -> None:
    dropped = [{"reason": why, "cases": count} for why, count in done.dropped.most_common()]
    if form is Format.table:
        title = f"Dropped {counted(done.dropped.total(), 'case')}"
        print_table(dropped, [number("cases"), plain("why", "reason")], title)
    else:
        files = [{"path": name, "reason": why} for name, why in library.left_out.items()]
        suites = [*map(_suite_row, done.suites)]
        write_sections({"left_out": files, "dropped": dropped, "suites": suites}, form)
    tell = print_text if form is Format.table else say
    tell(f"Made {counted(progress.counts['calls'], 'call')} to the LLM. Their replies are saved.")
    for suite in done.suites:
        others = _tagged(suite, UNANSWERABLE)
        lines = [
            _wrote(suite),
            f"All are model-written: {len(suite.cases) - others:,} about "
            f"{counted(done.documents, 'document')}, and {others:,} unanswerable.",
        ]
        if len(suite.cases) < size:
            lines.append(f"That is fewer than --size {size}: the passages or the tries ran out.")
        tell("\n".join([*lines, *_next_steps(project, suite)]))


def _coverage(topics: Sequence[Json]) -> str:
    if not topics:
        return "There are no topics yet: `quality run` makes them once several people ask alike."
    if not (bare := [topic for topic in topics if not topic["existing_cases"]]):
        return "The existing suites cover every topic."
    if len(bare) == len(topics):
        return "The existing suites cover none of these topics."
    share = sum(topic["turns"] for topic in bare) / sum(topic["turns"] for topic in topics)
    return (
        f"The existing suites do not cover {len(bare):,} of {counted(len(topics), 'topic')}, "
        f"which have {share:.0%} of these turns."
    )


def _wrote(suite: Written) -> str:
    return f"\nWrote {counted(len(suite.cases), 'case')} to {_near(suite.path)}."


def _next_steps(project: Project, suite: Written) -> list[str]:
    command = ["quality", "eval", "run", str(_near(suite.path))]
    command += [] if project.directory == Path.cwd() else ["--project", str(project.directory)]
    told = f"Its target is {suite.target.origin}." if suite.target.origin else FILL_IN
    return [told, f"Then run: {shlex.join(command)}"]


def _near(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _tagged(suite: Written, tag: str) -> int:
    return sum(tag in case.fields["tags"] for case in suite.cases)


def _suite_row(suite: Written) -> Json:
    return {"path": str(suite.path), "cases": len(suite.cases), "target": suite.target.origin}
