import shutil
from datetime import UTC, datetime, timedelta

import pytest

from quality_pipeline.ingest.stage import ingest
from quality_pipeline.insights.causes import cause_of
from quality_pipeline.pipeline import days_behind
from quality_pipeline.privacy.upkeep import upkeep
from quality_pipeline.progress import Progress
from quality_pipeline.reports.table_checks import audit
from quality_pipeline.triage.ratings import rate, take_back_rating
from quality_pipeline.triage.turns import find_turn
from quality_pipeline.warehouse import catalogue
from quality_pipeline_tests.judge_server import failure
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

REFUSAL = "I don't have that information."
ELSEWHERE = [{"source": "tea.md", "text": "Green tea grows on terraced hills."}]
CAUSES = "select turn_id, problem, cause, reason from causes order by all"

pytestmark = pytest.mark.slow


def stored(bench, *columns):
    rows = bench.project.open(catalogue.CAUSES).scan().select("turn_id", *columns).collect()
    return rows.sort("turn_id").rows()


def explained(bench, turn_id):
    place = find_turn(bench.project, turn_id, None)
    return cause_of(bench.project, place.turn_key, place.day)


def test_each_bad_turn_has_a_cause_with_its_evidence(bench):
    failed = [{"name": "hours", "arguments": {}, "error": "timed out"}]
    bench.configure('[select]\nexclude = { surface = ["staging"] }')
    bench.run(
        [
            turn("good"),
            turn("invented", INVENTED),
            turn("astray", contexts=ELSEWHERE),
            turn("empty", REFUSAL, contexts=[]),
            turn("unlogged", REFUSAL, contexts=None),
            turn("tool", REFUSAL, contexts=None, tool_calls=failed),
            turn("blank", " "),
            turn("guessed", INVENTED, contexts=[]),
            turn("staged", INVENTED, surface="staging"),
            turn("rated", rating="down"),
        ]
    )
    assert bench.values(CAUSES) == [
        ("astray", "ungrounded", "retrieval", "off_the_question"),
        ("blank", "failed", "unclear", "no_answer"),
        ("empty", "refused", "retrieval", "nothing_retrieved"),
        ("guessed", "ungrounded", "retrieval", "nothing_retrieved"),
        ("invented", "ungrounded", "generation", "ignored"),
        ("rated", "rated_down", "unclear", "looks_sound"),
        ("tool", "refused", "tool", "call_failed"),
        ("unlogged", "refused", "unclear", "not_logged"),
    ]
    assert len(stored(bench)) == 9
    assert explained(bench, "good") is None
    assert explained(bench, "invented").items() >= {"source": "hours.md", "quote": GROUNDED}.items()
    assert explained(bench, "tool").items() >= {"source": "hours", "quote": "timed out"}.items()
    printed = " ".join(bench.quality("explain", "invented").out.split())
    assert "cause generation: A context bears" in printed
    assert f"source hours.md evidence {GROUNDED}" in printed
    (row,) = bench.quality("explain", "tool", "--format", "jsonl").rows
    assert (row["cause"], row["cause_quote"], row["reason"]) == ("tool", "timed out", "refusal")


def test_a_rating_brings_a_cause_and_takes_it_away_and_only_its_turn_is_read(bench):
    bench.run([turn("a"), turn("b", INVENTED)])
    number = rate(bench.project, "a", "down", rater="ann", source="api").number
    bench.run()
    assert stored(bench, "problem") == [("a", "rated_down"), ("b", "ungrounded")]
    take_back_rating(bench.project, "a", number, "ann")
    bench.run([turn("c")])
    assert stored(bench, "problem") == [("a", None), ("b", "ungrounded"), ("c", None)]
    read = "select turn_id from body_access where actor = 'causes' order by all"
    assert bench.values(read) == [("a",), ("b",)]
    bench.run([turn("b")])
    assert bench.values(CAUSES) == []


def test_a_session_id_joins_a_follow_up_to_a_question_that_comes_late(bench):
    session = {"session_id": "s", "contexts": ELSEWHERE}
    bench.run([turn("b", REFUSAL, question="Tell me more", time="2026-03-02T10:05:00Z", **session)])
    assert stored(bench, "reason") == [("b", "no_question")]
    bench.run([turn("a", session_id="s")])
    assert stored(bench, "reason") == [("a", None), ("b", "off_the_question")]


def test_the_error_the_instructions_and_earlier_evidence_are_read(bench):
    hours = [{"text": "The shop opens at 9 on weekdays."}]
    later = {"session_id": "s", "time": "2026-03-02T10:05:00Z", "contexts": []}
    bench.run(
        [
            turn("crash", None, error="KeyError: 'documents'"),
            turn("first", hours[0]["text"], contexts=hours, session_id="s"),
            turn("second", "The shop opens at 11 on weekdays.", **later),
            turn("told", REFUSAL, contexts=[], instructions=GROUNDED),
        ]
    )
    assert bench.values(CAUSES) == [
        ("crash", "failed", "unclear", "own_error"),
        ("second", "ungrounded", "generation", "contradicted_elsewhere"),
        ("told", "refused", "unclear", "in_instructions"),
    ]
    assert explained(bench, "crash")["quote"] == "KeyError: 'documents'"


def test_each_reply_names_its_useful_and_contradicted_sources(bench):
    hours = {"source": "hours.md", "text": "The shop opens at 9 on weekdays."}
    mixed = [{"text": "Tea."}, *ELSEWHERE, *ELSEWHERE, hours]
    bench.run(
        [
            turn("even", hours["text"], contexts=[*ELSEWHERE, hours]),
            turn("mixed", "The shop opens at 11 on weekdays.", contexts=mixed),
            turn("noise", contexts=ELSEWHERE),
            turn("refused", REFUSAL),
        ]
    )
    assert stored(bench, "is_graded", "useful_sources", "contradicted_sources") == [
        ("even", True, ["hours.md"], []),
        ("mixed", True, ["hours.md"], ["hours.md"]),
        ("noise", True, [], []),
        ("refused", False, None, []),
    ]
    assert explained(bench, "mixed")["quote"] == hours["text"]


def test_an_llm_says_which_contexts_help_and_its_error_is_no_bad_turn(bench, server):
    server.script = lambda seen: failure(400) if "Walrus" in seen.text else None
    bench.run([turn("good"), turn("judged", INVENTED), turn("lost", "Walruses open the shop.")])
    assert bench.value("select judge_status from judged_scores where turn_id = 'lost'") == "error"
    assert bench.values(CAUSES) == [("judged", "ungrounded", "retrieval", "none_useful")]


def test_causes_outlive_text_and_go_with_an_erased_turn_and_with_the_scores(bench):
    day = datetime.now(UTC).date() - timedelta(10)
    bench.run([turn(name, INVENTED, day=day) for name in "ab"])
    bench.quality("erase", "--turn", "b", "--yes")
    bench.drop([turn("unjudged", REFUSAL, day=day - timedelta(1), contexts=[])])
    ingest(bench.project, [], Progress())
    bench.configure("[retention]\ntext_days = 5\n[rules]\nungrounded_floor = 0.4")
    upkeep(bench.project, Progress())
    bench.run()
    assert stored(bench, "reason") == [("a", "ignored"), ("unjudged", "nothing_retrieved")]
    assert explained(bench, "a").items() >= {"source": "hours.md", "quote": None}.items()

    shutil.rmtree(bench.directory / ".quality/warehouse/causes")  # as before the table was there
    bench.run()
    assert stored(bench, "reason") == [("a", "text_expired"), ("unjudged", "text_expired")]
    assert not any(audit(bench.project, catalogue.CAUSES, [day]).violations.values())

    bench.configure("[retention]\nscores_days = 5")
    upkeep(bench.project, Progress())
    assert (stored(bench), days_behind(bench.project)) == ([], [])
