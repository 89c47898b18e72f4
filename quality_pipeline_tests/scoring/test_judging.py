import pytest

from quality_pipeline.extract import turns as extraction
from quality_pipeline.scoring.backends import providers
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.scorers.groundedness import context_precision
from quality_pipeline.warehouse import delta
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, chat_event, turn, turns

OUTCOMES = "select turn_id, judge_status, reason, faithfulness from judged_scores order by turn_id"
PROMPT = f"Answer from the documents.\n<context>\n[hours.md] score=0.9\n{GROUNDED}\n</context>"
MARKERS = """
[markers]
synthesis = "Answer from the documents"
context_start = "<context>"
context_end = "</context>"
chunk = '^\\[(?P<source>[^\\]]+)\\]'
score = "score="
"""


@pytest.mark.parametrize(
    ("useful", "expected"), [([1, 0, 1, 0, 0], 5 / 6), ([0, 0], 0), ([0, 1], 0.5), ([1, 1], 1)]
)
def test_context_precision_is_average_precision(useful, expected):
    assert context_precision(useful) == pytest.approx(expected)


def test_an_abstention_a_failure_and_a_score_are_three_states(bench, monkeypatch):
    """As in vibrantlabsai/ragas#580."""
    judge = BuiltinJudge.read
    monkeypatch.setattr(
        BuiltinJudge,
        "read",
        lambda self, seen: 1 / 0 if seen.answer == "Boom." else judge(self, seen),
    )
    bench.run([turn("a", "I don't know."), turn("b", "Boom."), turn("c")])
    assert bench.values(OUTCOMES) == [
        ("a", "skipped", "refusal", None),
        ("b", "error", "judge_raised: ZeroDivisionError: division by zero", None),
        ("c", "ok", None, 1),
    ]
    assert bench.values(
        "select turns, graded, skipped, errors, pending, faithfulness_mean from daily_aggregates"
    ) == [(3, 1, 1, 1, 0, 1)]


def test_abstentions_stand_beside_faithfulness_and_not_in_it(bench):
    """As in vibrantlabsai/ragas#878."""
    bench.run([*turns("r", 5, "I don't know"), *turns("g", 3), *turns("b", 2, INVENTED)])
    assert bench.values(
        "select faithfulness_mean, faithfulness_n, refusal_rate from daily_aggregates"
    ) == [(0.6, 5, 0.5)]


def test_blank_answers_never_reach_the_judge(bench, monkeypatch):
    """As in confident-ai/deepeval#2385."""
    monkeypatch.delattr(BuiltinJudge, "judge")
    bench.run([turn("a", ""), turn("b", "  ")])
    assert bench.values(OUTCOMES) == [(name, "skipped", "blank_answer", None) for name in "ab"]


def test_retrieving_nothing_is_kept_apart_from_logging_nothing(bench):
    """As in confident-ai/deepeval#2248."""
    bench.run([turn("a", contexts=[""]), turn("b", contexts=[]), turn("c", contexts=None)])
    assert bench.values(OUTCOMES) == [
        ("a", "skipped", "no_context_retrieved", None),
        ("b", "skipped", "no_context_retrieved", None),
        ("c", "skipped", "no_context_logged", None),
    ]
    assert bench.value("select answered_without_context_rate from daily_aggregates") == 1


def test_japanese_and_unpunctuated_text_is_judged(bench):
    """As in vibrantlabsai/ragas#1523."""
    japanese = turn("a", "店は九時に開きます。日曜は休みです。", contexts=["店は九時に開きます。"])
    bench.run([japanese, turn("b", GROUNDED.rstrip("."))])
    assert bench.values(OUTCOMES) == [("a", "ok", None, 0.5), ("b", "ok", None, 1)]
    assert bench.values(
        "select turn_id, claim_index, verdict from claim_verdicts order by all"
    ) == [("a", 0, "supported"), ("a", 1, "unsupported"), ("b", 0, "supported")]


def test_a_verdict_names_its_evidence_and_the_preview_is_200_characters(bench):
    bench.run([turn("a", question="é" * 300)])
    assert bench.values("select evidence, source from claim_verdicts") == [(GROUNDED, "hours.md")]
    assert bench.value("select question_preview from judged_scores") == "é" * 200


def test_select_skips_with_a_reason_and_is_decided_again(bench):
    bench.configure('[select]\ninclude = { app = ["shop"] }\nexclude = { tag = ["test"] }')
    asked = turn("d", "Which shop do you mean?")
    bench.run([turn("a"), turn("b", app="desk"), turn("c", tags=["x", "test"]), asked])
    reasons = [row[2] for row in bench.values(OUTCOMES)]
    assert reasons == [None, "not_selected", "not_selected", "clarifying_question"]
    bench.configure('[select]\nexclude = { app = ["shop"] }')
    assert bench.run().counts["ok"] == 1
    bench.configure("")
    assert bench.run().counts["ok"] == 1  # only c: a's score holds again, without a new judging
    assert bench.value("select sum(graded) from daily_aggregates") == 3


def test_changed_markers_redo_old_days_and_planning_calls_dilute_no_rate(bench):
    planning = [chat_event(f"p{n}", "Rewrite the query.", "open?", "shop hours") for n in range(8)]
    answers = [
        chat_event("a", PROMPT, "When?", GROUNDED),
        chat_event("b", PROMPT, "Why?", "I don't know."),
    ]
    bench.run(planning + answers)
    bench.configure(MARKERS)
    bench.run()
    assert bench.values(
        "select turns, graded, parse_ok_rate, refusal_rate from daily_aggregates"
    ) == [(10, 1, 1, 0.5)]
    assert bench.values(
        "select is_synthesis, parse_ok, max_retrieval_score, contexts[1].source, reason "
        "from extracted_turns join judged_scores using (turn_key) "
        "where extracted_turns.turn_id in ('a', 'p0') order by 1"
    ) == [(False, False, None, None, "planning_call"), (True, True, 0.9, "hours.md", None)]


def test_a_record_that_makes_extraction_raise_is_stored_with_the_reason(bench, monkeypatch):
    monkeypatch.setattr(extraction, "read_call", lambda *_: 1 / 0)
    bench.run([chat_event("a", PROMPT, "When?", GROUNDED), turn("b")])
    assert bench.values(OUTCOMES) == [
        ("a", "skipped", "parse_failed: ZeroDivisionError: division by zero", None),
        ("b", "ok", None, 1),
    ]


def test_a_new_judge_keeps_old_scores_and_shares_no_mean(bench):
    bench.run([turn("a")])
    bench.configure('[judge]\ncontext_fields = ["drug"]')
    assert bench.run([turn("b", INVENTED)]).counts["ok"] == 1
    assert bench.values("select graded, faithfulness_mean from daily_aggregates order by 2") == [
        (1, 0),
        (1, 1),
    ]


def test_a_run_that_dies_midway_keeps_its_finished_batches(bench, monkeypatch):
    monkeypatch.setattr(delta, "BATCH_ROWS", 4)
    judge_all, batches = providers.OfflineJudge.judge_all, []

    def dying(self, exchanges, *rest):
        batches.append(len(exchanges))
        if len(batches) == 2:
            raise KeyboardInterrupt
        return judge_all(self, exchanges, *rest)

    monkeypatch.setattr(providers.OfflineJudge, "judge_all", dying)
    with pytest.raises(KeyboardInterrupt):
        bench.run(turns("t", 10))
    assert bench.run().counts["ok"] == 10 - batches[0]
    assert bench.value("select graded from daily_aggregates") == 10


def test_each_read_of_a_body_is_recorded_once(bench):
    bench.run([turn("a"), turn("b", "")])
    bench.run()
    assert bench.values("select purpose, turn_id from body_access order by all") == [
        ("extraction", "a"),
        ("extraction", "b"),
        ("finding causes", "b"),
        ("finding signals", "a"),
        ("finding signals", "b"),
        ("grouping", "a"),
        ("grouping", "b"),
        ("judging", "a"),
    ]
