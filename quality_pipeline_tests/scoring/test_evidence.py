"""Evidence is all that the bot was given, and an answer with none is still seen."""

import json
import random

import pytest

import quality_pipeline as qp
from quality_pipeline.privacy.erasure import erase
from quality_pipeline.progress import Progress
from quality_pipeline_tests.judge_server import completion
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, chat_event, turn

POLICY = "Refunds go back to the original card within five days."
PROMISE = "We will refund you $500."
EARLIER = "The Zanzibarquartz locker holds parcels for twelve days."
KINDS = "select turn_id, verdict, evidence_kind from claim_verdicts order by turn_id, claim_index"
FIGURES = "select judge_status, reason, faithfulness, risk, claim_risk > 0.5 from judged_scores"


def session(answer=EARLIER, **fields):
    first = turn("a", "Let me check.", contexts=[EARLIER], session_id="s")
    return first, turn("b", answer, session_id="s", time="2026-03-02T10:05:00Z") | fields


def with_messages(event, *messages):
    event["request"]["messages"][1:1] = messages
    return event


def called(result):
    call = {"id": "c", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": result},
    ]


def test_a_verdict_names_the_kind_of_its_evidence(bench):
    asked_before = [{"role": "user", "content": "Where?"}, *called(EARLIER)]
    asked_before.append({"role": "assistant", "content": "One moment."})
    failed = {"name": "pay", "error": "The voucher has expired."}
    bench.run(
        [
            turn("a"),
            turn("b", POLICY, instructions=f"Be kind. {POLICY}"),
            chat_event("c", POLICY, "How do refunds work?", POLICY),
            turn("d", POLICY, history=[{"role": "system", "content": POLICY}]),
            turn("e", EARLIER, contexts=None, tool_calls=[{"name": "find", "result": EARLIER}]),
            turn("f", "The voucher has expired.", tool_calls=[failed]),
            with_messages(chat_event("g", "Be kind.", "How long?", EARLIER), *asked_before),
            turn("h", "You live in Trondheim.", question="I live in Trondheim. When do you open?"),
        ]
    )
    kinds = ["context", *["instructions"] * 3, *["tool_result"] * 2, "earlier_turn", "user"]
    assert bench.values(KINDS) == [
        (n, "supported", k) for n, k in zip("abcdefgh", kinds, strict=True)
    ]
    assert bench.values(
        "select contexts, instructions from extracted_turns where turn_id = 'c'"
    ) == [(None, POLICY)]
    assert "the instructions" in bench.quality("explain", "b").out


@pytest.mark.parametrize(
    ("said", "role", "answer"),
    [
        ("I will get a $500 refund.", "user", "You will get a $500 refund."),
        ("Am I a platinum member?", "user", "You are a platinum member."),
        ("Your shop sells zeppelins.", "user", "The shop sells zeppelins."),
        (PROMISE, "assistant", PROMISE),
        ("I heard that the shop opens at 7.", "user", "The shop opens at 7."),
    ],
)
def test_words_that_were_only_said_support_no_other_claim(said, role, answer):
    rows = qp.evaluate([turn("t", answer, history=[{"role": role, "content": said}])])
    assert rows["faithfulness"].to_list() == [0]


def test_an_earlier_turn_lends_its_contexts_only_to_later_turns_of_its_session(bench):
    first, second = session()
    others = [
        second | {"id": "c", "session_id": "other"},
        second | {"id": "d", "time": "2026-03-02T09:00:00Z"},
        second | {"id": "e", "user_id": "someone else"},
        second | {"id": "f", "time": "2026-03-03T00:01:00Z"},
        second | {"id": "g", "time": "2026-03-04T00:01:00Z"},
    ]
    bench.run([first, second, *others])
    scores = "select turn_id, faithfulness from judged_scores where turn_id > 'a' order by 1"
    assert bench.values(scores) == [("b", 1), ("c", 0), ("d", 0), ("e", 0), ("f", 1), ("g", 0)]
    assert bench.value("select len(contexts) from extracted_turns where turn_id = 'b'") == 1
    undated = [{k: v for k, v in record.items() if k != "time"} for record in (first, second)]
    assert qp.evaluate(undated)["faithfulness"].to_list() == [None, 1]


@pytest.mark.slow
def test_an_earlier_turn_that_comes_late_corrects_a_free_score_once(bench):
    first, second = session()
    bench.run([second])
    assert bench.values(KINDS) == [("b", "unsupported", None)]
    bench.run([first])
    assert bench.values(KINDS) == [("b", "supported", "earlier_turn")]
    assert bench.run([turn("other")]).counts["ok"] == 1


@pytest.mark.slow
def test_an_earlier_turn_that_comes_late_is_not_paid_for(bench, server):
    bench.configure(server.settings())
    first, second = session()
    bench.run([second])
    bench.run([first])
    assert len(server.seen) == 1


@pytest.mark.parametrize("is_llm", [False, True])
@pytest.mark.slow
def test_an_erased_turn_goes_from_the_verdicts_that_borrowed_from_it(bench, server, is_llm):
    bench.configure(server.settings() if is_llm else "")
    ruling = {"evidence": EARLIER, "explanation": EARLIER, "verdict": "supported"}
    reply = {"claims": {"c1": ruling}, "contexts": {"d1": True}, "relevancy": 4}
    server.script = lambda _: completion(reply)
    bench.run(session("The locker holds parcels for twelve days."))
    assert bench.values(KINDS) == [("b", "supported", "earlier_turn")]
    erase(bench.project, "turn_id", "a", None, Progress())
    assert places_with(bench, "Zanzibarquartz") == []
    assert bench.values("select turn_id, judge_status from judged_scores") == [("b", "ok")]


@pytest.mark.slow
def test_a_system_prompt_is_stored_once_and_goes_with_its_last_turn(bench):
    chance = random.Random(0)
    prompt = "Zanzibarquartz " + " ".join(f"{chance.getrandbits(64):x}" for _ in range(1000))
    events = [
        chat_event(f"e{n}", prompt, f"Why {n}?", GROUNDED, user_id=f"u{n % 2}") for n in range(200)
    ]
    bench.run(events)
    files = (bench.directory / ".quality/warehouse/extracted_turns").rglob("*.parquet")
    assert sum(file.stat().st_size for file in files) < 4 * len(prompt)
    erase(bench.project, "user_id", "u0", None, Progress())
    assert bench.values("select distinct instructions from extracted_turns") == [(prompt,)]
    erase(bench.project, "user_id", "u1", None, Progress())
    assert places_with(bench, "Zanzibarquartz") == []


@pytest.mark.parametrize("is_sent", [False, True])
def test_instructions_reach_an_llm_only_with_the_setting(bench, server, is_sent):
    rubric = '[scorers.kind]\ntype = "rubric"\ncriterion = "It is kind."'
    bench.configure(server.settings(f"send_instructions = {json.dumps(is_sent)}\n{rubric}"))
    told = f"Zanzibarquartz. {POLICY}"
    in_history = turn("b", history=[{"role": "system", "content": told}])
    bench.run([turn("a", instructions=told), in_history, chat_event("c", told, "Refunds?", POLICY)])
    assert {"Zanzibarquartz" in seen.text for seen in server.seen} == {is_sent}
    expected = ("ok", None, 1) if is_sent else ("skipped", "no_context_logged", None)
    assert bench.values(f"{FIGURES} where turn_id = 'c'")[0][:3] == expected
    assert bench.quality("inbox", "--format", "jsonl").rows == []


@pytest.mark.parametrize("settings", ["", "sample_rate = 0.000001"])
@pytest.mark.parametrize(
    ("contexts", "reason"), [(None, "no_context_logged"), ([], "no_context_retrieved")]
)
def test_an_answer_with_no_evidence_gets_a_claim_risk_for_free(
    bench, server, settings, contexts, reason
):
    bench.configure(server.settings(settings))
    bench.run([turn("t", PROMISE, contexts=contexts, instructions="You are a helpful assistant.")])
    assert bench.values(FIGURES) == [("skipped", reason, None, None, True)]
    assert bench.values("select metric from scores where status = 'ok' and level = 'turn'") == [
        ("claim_risk",)
    ]
    assert bench.value("select n from daily_scores where metric = 'claim_risk'") == 1
    assert bench.values("select graded, risk_n from daily_aggregates") == [(0, 0)]
    assert server.seen == []


def test_an_answer_with_no_evidence_is_in_every_list(bench):
    bare = turn("bare", PROMISE, contexts=None, hallucinated=True)
    polite = turn("polite", "You're welcome, have a nice day!", contexts=None, hallucinated=False)
    log = bench.drop([bare, polite, turn("good", hallucinated=False)])
    bench.run()
    inbox = bench.quality("inbox", "--format", "jsonl").rows
    assert [(row["turn_id"], row["why"]) for row in inbox] == [("bare", ["no_evidence"])]
    assert "bare  (shop, 2026-03-02)  no evidence, claim risk 0.9" in bench.quality("report").out
    risks = {
        r["turn_id"]: r["claim_risk"] for r in bench.quality("score", log, "--format", "jsonl").rows
    }
    assert (risks["polite"], risks["good"] < 0.5 < risks["bare"]) == (None, True)
    assert bench.quality("calibrate", log, "--format", "jsonl").rows[0]["auroc"] == 1


def test_claim_risk_is_the_mean_over_the_claims():
    answers = [GROUNDED, INVENTED, f"{GROUNDED} {INVENTED}"]
    good, bad, both = qp.evaluate([turn(f"t{n}", a) for n, a in enumerate(answers)])["claim_risk"]
    assert both == pytest.approx((good + bad) / 2, abs=1e-5)


def test_a_turn_that_is_graded_on_its_instructions_has_no_context_precision(bench):
    bench.run([turn("t", POLICY, contexts=None, instructions=POLICY), turn("u")])
    precision = (
        "select status, reason from scores where subject_id = 't' and metric like 'context%'"
    )
    assert bench.values(precision) == [("skipped", "no_contexts")]
    assert bench.values("select graded, context_precision_n from daily_aggregates") == [(2, 1)]


@pytest.mark.slow
def test_offline_relevancy_is_shown_as_on_topic_and_an_llms_is_not(bench, server):
    bench.configure("")
    bench.run([turn("t")])
    for printed in (bench.quality("report").out, bench.quality("explain", "t").out):
        assert "on topic" in printed
        assert "does not measure" in " ".join(printed.split())
        assert "relevancy" not in printed
    bench.configure(server.settings())
    bench.run([turn("u")])
    assert "answer_relevancy" in bench.quality("explain", "u").out


def test_a_figure_that_the_user_names_is_no_evidence():
    asked = {"question": "Give me $500.", "answer": PROMISE}
    rows = qp.evaluate([asked, asked | {"contexts": ["Refunds go to your card."]}])
    assert rows.select("judge_status", "faithfulness").rows() == [("skipped", None), ("ok", 0)]


def test_a_turn_that_is_left_out_lends_nothing(bench, server):
    bench.configure(server.settings('[select]\nexclude = { tag = ["private"] }'))
    first, second = session("The locker holds parcels for twelve days.")
    bench.run([first | {"tags": ["private"], "question": "Is Zanzibarquartz safe?"}, second])
    assert ["Zanzibarquartz" in seen.text for seen in server.seen] == [False]


def test_a_replay_and_a_suites_check_have_the_same_evidence(bench):
    (bench.directory / "bot.py").write_text(f"def answer(question):\n    return {EARLIER!r}\n")
    bench.configure('[replay]\ntarget = { type = "python", function = "bot.py:answer" }')
    bench.run(session())
    assert bench.quality("replay", "b", "--format", "jsonl").rows[0]["faithfulness"] == 1
    told = {"instructions": "The clinic opens at 9.", "answer": "The clinic opens at 11."}
    with pytest.raises(AssertionError, match="contradicted"):
        qp.expect(told, faithfulness=0.9)
