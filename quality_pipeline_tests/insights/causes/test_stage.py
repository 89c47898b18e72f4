from quality_pipeline.insights.causes import cause_of
from quality_pipeline.triage.turns import find_turn
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

REFUSAL = "I don't have that information."
ELSEWHERE = [{"source": "tea.md", "text": "Green tea grows on terraced hills."}]
CAUSES = "select turn_id, problem, cause, reason from causes order by all"


def explained(bench, turn_id):
    place = find_turn(bench.project, turn_id, None)
    return cause_of(bench.project, place.turn_key, place.day)


def test_each_bad_turn_has_a_cause_with_its_evidence(bench):
    failed = [{"name": "hours", "arguments": {}, "error": "timed out"}]
    bench.run(
        [
            turn("good"),
            turn("invented", INVENTED),
            turn("astray", contexts=ELSEWHERE),
            turn("empty", REFUSAL, contexts=[]),
            turn("unlogged", REFUSAL, contexts=None),
            turn("tool", REFUSAL, contexts=None, tool_calls=failed),
            turn("blank", " "),
            turn("rated", rating="down"),
        ]
    )
    assert bench.values(CAUSES) == [
        ("astray", "ungrounded", "retrieval", "off_the_question"),
        ("blank", "failed", "unclear", "no_answer"),
        ("empty", "refused", "retrieval", "nothing_retrieved"),
        ("invented", "ungrounded", "generation", "ignored"),
        ("rated", "rated_down", "unclear", "looks_sound"),
        ("tool", "refused", "tool", "call_failed"),
        ("unlogged", "refused", "unclear", "not_logged"),
    ]
    assert explained(bench, "good") is None
    assert explained(bench, "invented").items() >= {"source": "hours.md", "quote": GROUNDED}.items()
    assert explained(bench, "tool").items() >= {"source": "hours", "quote": "timed out"}.items()
