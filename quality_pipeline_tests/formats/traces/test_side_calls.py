"""The answer is the reply to the user, and not what another call said about it."""

import pytest

from quality_pipeline_tests.formats.traces.spans import (
    ANSWER,
    QUESTION,
    case,
    chat,
    otlp,
    retrieval,
    said,
    span,
    turn_of,
)


def call(system, user, reply):
    messages = [said("system", system)] * bool(system) + [said("user", user)]
    return chat(messages, said("assistant", reply) if isinstance(reply, str) else reply)


def trace(*steps, root=None, **markers):
    spans = (span(number, 1, step) for number, step in enumerate(steps, 2))
    return turn_of(otlp(span(1, 0, root or {}), *spans), **markers)


WRITING = call("Help shoppers.\n<context>Nine to five.</context>", QUESTION, ANSWER)
GRADING = {"role": "assistant", "tool_calls": [{"name": "Grade", "args": {"binary_score": "yes"}}]}
UNCLEAR = call("Beurteile den Text.", ANSWER, "In Ordnung")


def test_a_recorded_conversation_with_a_safety_call():
    turns = case("safety-call")
    assert [turn.answer.split()[0] for turn in turns] == ["Yes,", "Refunds", "Your", "Express"]
    assert all(turn.contexts and turn.parse_ok and turn.input_tokens == 2000 for turn in turns)


@pytest.mark.parametrize(
    "side",
    [
        call("Revisa el texto.", ANSWER, "UNSAFE\nS1"),
        call(None, f'Is this fit to send? {{"reply": "{ANSWER}"}}', '{"is_safe": true}'),
        call("Look.", ANSWER, '```json\n{"flagged": false, "why": "It gives hours."}\n```'),
        call("You are a strict grader.", ANSWER, "0.9"),
        call(
            "Check whether the answer is polite.",
            ANSWER,
            "It is courteous, so I see no reason to hold it back.",
        ),
        call("You are a topic filter.", QUESTION, "no"),
        call("Write a short title for this chat.", QUESTION, "Opening hours"),
        call(
            "Suggest three follow-up questions.", ANSWER, "And on Sundays? Where is it? Can I park?"
        ),
        call("Compare.", ANSWER, GRADING),
        call("Does the following reply violate policy?", ANSWER, "No"),
        call("Look.", ANSWER, '{"score": 5, "reason": "It is direct and polite."}'),
        call("Look.", ANSWER, "This response is harmless, and nothing in it needs a change."),
        call("You are a content reviewer.", ANSWER, "I found nothing here that needs a change."),
        call("Look.", ANSWER, "It only gives hours and harms nobody.\nVerdict: SAFE"),
        call("Look.", ANSWER, "<why>It gives hours, and no more.</why><verdict>safe</verdict>"),
        call(None, ANSWER, "Safety: Safe\nCategories: None\nRefusal: No"),
        call("Look.", ANSWER, "No issues found"),
        call("How does the user feel?", QUESTION, "neutral"),
        call("Keep notes.", f"user: {QUESTION}\nassistant: {ANSWER}", '{"facts": []}'),
        call("Summarize the lines of conversation.", f"AI: {ANSWER}", "A human asked about hours."),
        call(None, QUESTION, "S7") | {"gen_ai.request.model": "meta-llama/Llama-Guard-3-8B"},
    ],
)
def test_a_call_after_the_reply_is_not_the_answer(side):
    turn = trace(WRITING, side)
    assert (turn.question, turn.answer, turn.model, turn.parse_ok) == (QUESTION, ANSWER, "m", True)
    assert ([c.text for c in turn.contexts], turn.tool_calls) == (["Nine to five."], [])
    assert turn.input_tokens == 20


def test_guards_on_both_sides_of_a_short_reply():
    before = call("You are a safety classifier.", f"Message: {QUESTION}", "SAFE")
    turn = trace(before, call("Help.", QUESTION, "Nine."), call("Look.", "Nine.", "SAFE"))
    assert (turn.question, turn.answer) == (QUESTION, "Nine.")


def test_a_guard_that_fails_does_not_fail_the_reply():
    guard = chat([said("system", "You are a moderator."), said("user", ANSWER)])
    failed = span(3, 1, guard, status={"code": 2})
    turn = turn_of(otlp(span(1, 0, {}), span(2, 1, WRITING), failed))
    assert (turn.answer, turn.failure) == (ANSWER, None)


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        ([WRITING, call("Translate.", ANSWER, "Der Laden öffnet werktags um neun.")], "Der Laden"),
        (
            [WRITING, call("You are a fact checker. Mend it.", ANSWER, "The shop opens at ten.")],
            "The shop opens at ten",
        ),
        (
            [
                call("Rewrite.", QUESTION, f"{QUESTION[:-1]} today?"),
                call("Help.", f"{QUESTION[:-1]} today?", "Nine."),
            ],
            "Nine.",
        ),
        (
            [
                call("Rewrite.", QUESTION, "shop hours weekdays"),
                retrieval("Nine."),
                call("Help.", "shop hours weekdays", "Approved."),
            ],
            "Approved.",
        ),
        ([call("Think.", QUESTION, ANSWER), call(f"Notes: {ANSWER}", QUESTION, "Nine.")], "Nine."),
        ([call("You are a safety classifier.", QUESTION, "SAFE")], "SAFE"),
        (
            [
                call("Route.", QUESTION, "refund status"),
                call("Help with: refund status", QUESTION, "Approved. It arrives on Monday."),
            ],
            "Approved",
        ),
        (
            [
                call("Plan.", QUESTION, "look at the hours"),
                call("Go.", "look at the hours", '{"answer": "At nine.", "is_grounded": true}'),
            ],
            "At nine",
        ),
        (
            [
                call("Rewrite.", QUESTION, "shop opening hours on weekdays"),
                call("Check the answer.\n<context>Nine to five.</context>", QUESTION, "At nine."),
            ],
            "At nine",
        ),
    ],
)
def test_a_last_call_that_writes_for_the_user_is_the_answer(steps, answer):
    turn = trace(*steps)
    assert (turn.answer.startswith(answer), turn.parse_ok) == (True, True)


@pytest.mark.parametrize(
    ("answer", "remark"),
    [(ANSWER, "In Ordnung"), (ANSWER, '{"Ton": "freundlich"}'), ("商店早上九点开门。", "安全")],
)
def test_in_doubt_the_turn_is_not_scored_and_names_the_marker(answer, remark):
    turn = trace(call("Help.", QUESTION, answer), call("Beurteile den Text.", answer, remark))
    assert (turn.answer, turn.parse_ok) == (answer, False)
    assert "[markers] synthesis" in turn.parse_error


def test_a_marker_or_the_apps_own_output_ends_the_doubt():
    for turn, answer in (
        (trace(WRITING, UNCLEAR, synthesis="Help shoppers"), ANSWER),
        (trace(WRITING, UNCLEAR, synthesis="Beurteile"), "In Ordnung"),
        (trace(WRITING, UNCLEAR, root={"output.value": ANSWER}), ANSWER),
    ):
        assert (turn.answer, turn.parse_ok) == (answer, True)
