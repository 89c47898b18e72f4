"""Saves a fixture's edits, and lets it run once nothing of the production turn is left in it."""

import re

from msgspec.structs import replace

from quality_pipeline.config import RedactionSettings
from quality_pipeline.errors import UsageError
from quality_pipeline.evals.fixtures import Fixture
from quality_pipeline.evals.targets.base import case_contexts
from quality_pipeline.records import Json
from quality_pipeline.text.redaction import Original, Redactor
from quality_pipeline.triage.conversations import linked_keys
from quality_pipeline.triage.fixture_files import (
    TURN_KEY,
    body_of,
    checked_fixture,
    file_text,
    parse_fixture,
    read_text,
    refuse_originals,
    require_file_version,
    with_body,
    write_file,
)
from quality_pipeline.triage.promotion import as_written, one_writer, promotion_of, send_to_langfuse
from quality_pipeline.triage.saved_drafts import hidden_names
from quality_pipeline.triage.turns import level_of
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import PROMOTIONS

__all__ = ["TURN_KEY", "activate", "read_text", "save_fixture"]

RUN_OF_WORDS = 4
COPIED_SHARE = 0.7

_WORD = re.compile(r"[^\W\u0e00-\u0e7f\u3040-\u9fff]+|\w")


def save_fixture(
    project: Project, listed: Json, edited: str, version: str | None = None
) -> Fixture:
    """Writes an edit without activating it. It must be readable, and hold no original value."""
    path = project.directory / listed["path"]
    with one_writer(project):
        require_file_version(standing := read_text(path), version)
        fixture = parse_fixture(listed["path"], text := with_body(standing, edited))
        if promotion := promotion_of(project, listed["turn_key"]):
            refuse_originals(listed["path"], fixture, edited, _redactor(project, promotion))
        write_file(path, text)
    return fixture


def activate(
    project: Project, listed: Json, edited: str | None = None, version: str | None = None
) -> None:
    """Checks a fixture and seals it. `listed` is a row of `list_fixtures`.

    A refusal changes nothing.
    """
    path = project.directory / listed["path"]
    with one_writer(project):
        require_file_version(standing := read_text(path), version)
        if not (promotion := promotion_of(project, listed["turn_key"])):
            raise UsageError(
                f"{listed['path']} was not promoted in this project, or its turn has been erased, "
                "so it cannot be checked for original values. Activate it where it was promoted."
            )
        redactor, changes = _redactor(project, promotion), {"path": listed["path"]}
        written = as_written(project, promotion | changes, redactor)
        written |= {"turn_keys": linked_keys(project, listed["turn_key"])}
        body = body_of(standing if edited is None else edited)
        fixture = checked_fixture(written, body, redactor)
        _check_rebuilt(fixture, promotion["documents"])
        if (text := file_text(written, body, fixture.seal)) == standing:
            return
        if item_id := send_to_langfuse(project, replace(fixture, activated=fixture.seal)):
            changes["langfuse_item_id"] = item_id
        with project.state.transaction() as connection:
            own = PROMOTIONS.update().filter_by(turn_key=fixture.turn_key)
            connection.execute(own.values(changes))
        write_file(path, text)


def _redactor(project: Project, promotion: Json) -> Redactor:
    """Knows the values that the promotion replaced, and the names that people asked to hide."""
    originals = [Original(*pair) for pair in promotion["originals"]]
    redactor = Redactor(RedactionSettings(keep=project.settings.redaction.keep), originals)
    for name in hidden_names(project, promotion["turn_key"]):
        redactor.demand(name)
    return redactor


def _check_rebuilt(fixture: Fixture, documents: list[str]) -> None:
    case = fixture.case
    holders = [case, *(replace(case, contexts=step.contexts) for step in case.steps)]
    contexts = [context.text for holder in holders for context in case_contexts(holder) or ()]
    if documents and not any(map(str.strip, contexts)):
        level = level_of(fixture.turn_key)
        raise UsageError(
            f"the {level} had contexts, so the fixture needs a stand-in under `contexts`."
        )
    logged = [runs for runs in map(_runs, documents) if runs]
    copies = [
        f"context {number}"
        for number, own in enumerate(map(_runs, contexts), 1)
        if own and any(len(own & r) >= COPIED_SHARE * min(len(own), len(r)) for r in logged)
    ]
    # An earlier message may quote a sentence of a document, but not carry it whole.
    copies += [
        f"message {number} of the history"
        for number, own in enumerate((_runs(said.content) for said in fixture.history), 1)
        if any(len(own & runs) >= COPIED_SHARE * len(runs) for runs in logged)
    ]
    if copies:
        raise UsageError(
            f"these are still production documents, or nearly: {', '.join(copies)}. "
            "Write invented documents in their place, and remove those that do not matter."
        )


def _runs(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    starts = range(max(len(words) - RUN_OF_WORDS, 0) + 1) if words else ()
    return {tuple(words[start : start + RUN_OF_WORDS]) for start in starts}
