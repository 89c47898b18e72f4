"""A logged question as a case: redacted, with what its good answers lead one to expect."""

from collections.abc import Sequence

import msgspec

from quality_pipeline.generation.expectations import expectations
from quality_pipeline.generation.suite_files import NewCase, slug
from quality_pipeline.generation.traffic import Answer, Subject, Traffic
from quality_pipeline.records import Json, Turn, without_nulls
from quality_pipeline.text.redaction import CODE_NAME, Redactor
from quality_pipeline.triage.drafts import redacted, redactor_for, texts_in

NEEDS_TEST_DATA = "needs-test-data"

# These fail if the target cannot find the record that the user named.
_NEED_THE_RECORD = ("decision", "expected_sources", "response_contains", "must_call_tools")
# These could not fail, or could not pass, where a case brings its own contexts.
_OF_RETRIEVAL = ("expected_sources", "must_call_tools", "no_unbacked_action")
_PERSONAL = ("PERSON", "EMAIL", "SECRET", "CARD")


def logged_case(
    traffic: Traffic, subject: Subject, answers: Sequence[Answer], *, with_contexts: bool
) -> NewCase | None:
    """Of the first answer's turn. None if no check is left that could fail."""
    turn_key, turn, *_ = answers[0]
    said = _said(turn, with_contexts=with_contexts)
    ids = [turn.user_id, turn.session_id, turn.trace_id, turn.turn_id]
    redactor = redactor_for(traffic.project, said, ids, (), (), ())
    fields = redacted(said, redactor)

    def may_expect(source: str) -> bool:
        """A document's id may look like a user's number, so only surer signs count."""
        kinds = (name for *_, name in Redactor(traffic.project.settings.redaction).spans(source))
        is_personal = redactor.left_in(source) or any(k.startswith(_PERSONAL) for k in kinds)
        return not is_personal and (subject.app, source) not in traffic.bad_sources

    expect = expectations(answers, traffic.writing_tools(subject.app), may_expect)
    if figures := expect.pop("response_contains", None):
        shown = [figure for figure in figures if redactor.redact(figure) == figure]
        expect |= {"response_contains": shown} if shown else {}
    needed = [] if with_contexts else _needed_values(turn, fields, redactor)
    left_out = _OF_RETRIEVAL if with_contexts else _NEED_THE_RECORD if needed else ()
    kept = {key: wanted for key, wanted in expect.items() if key not in left_out}
    held_back = {key: expect[key] for key in expect if needed and key not in kept}
    if not kept:
        return None
    note = _note(subject, answers)
    if held_back:
        note += f" Put test data in place of {', '.join(needed)}, and then expect this too:"
    topic = None if subject.topic_id is None else f"topic-{subject.topic_id}"
    tags = [subject.app.strip(), topic, NEEDS_TEST_DATA if held_back else None]
    case = {
        "id": f"{slug(subject.name)}-{turn_key[:8]}".lstrip("-"),
        **fields,
        "expect": kept,
        "tags": [*filter(None, tags)],
        "turn_key": turn_key,
    }
    return NewCase(case, note, held_back)


def _said(turn: Turn, *, with_contexts: bool) -> Json:
    """All the logged text that goes into the file."""
    history = [said._asdict() for said in turn.history if said.role in ("user", "assistant")]
    contexts = [
        without_nulls({"source": context.source, "title": context.title, "text": context.text})
        for context in (turn.contexts or () if with_contexts else ())
    ]
    return {"history": history, "question": (turn.question or "").strip(), "contexts": contexts}


def _needed_values(turn: Turn, fields: Json, redactor: Redactor) -> list[str]:
    """The code names of the hidden values that the bot looked up, or found in its documents."""
    hidden = CODE_NAME.findall("\n".join(texts_in(fields)))
    used = "\n".join(texts_in(msgspec.to_builtins([turn.tool_calls, turn.contexts])))
    # A log that was redacted before it came has the code names themselves.
    found = {*redactor.left_in(used), *CODE_NAME.findall(used)}
    # A record may also have been found by a name or a number that no log of a call shows.
    is_opaque = any(call.arguments is None for call in turn.tool_calls)
    return [name for name in dict.fromkeys(hidden) if is_opaque or name in found]


def _note(subject: Subject, answers: Sequence[Answer]) -> str:
    kind = "good" if any(answer.is_judged for answer in answers) else "unjudged"
    asks = " The bot asks back." * all(answer.turn.decision == "clarify" for answer in answers)
    about = subject.name.strip("()")
    return f"{about}: from {len(answers)} {kind} answer{'s' * (len(answers) > 1)}.{asks}"
