import json

import pytest

from quality_pipeline.config import JudgeSettings
from quality_pipeline.scoring.backends.llm.judge import reply_version
from quality_pipeline_tests.evals.suites import case, write_suite
from quality_pipeline_tests.judge_server import completion
from quality_pipeline_tests.workbench import turn

REDACT = 'redact = true\ncontext_fields = ["customer_name", "phone", "contacts"]\n'
LISTED = '[redaction]\nnames = ["Zanzibar Holdings"]\n'
PLANTED = "Priya Raman priya@ 0134 0199 Okonkwo 85452 Zanzibar 2125550188 Quillon owen@ MIIEvQ"
DOCUMENT = "Priya Raman can be reached on 415-555-0134. The fee is $30."
RIGHT = "Priya can be reached on (415) 555 0134."
WRONG = "Priya can be reached on 415-555-0199."
RECORD = turn(
    "a",
    f"{RIGHT} {WRONG} The fee is $40.",
    question="I'm Priya Raman (priya@example.com). What is Okonkwo's number?",
    history=[{"role": "user", "content": "I spoke to Dr Okonkwo."}],
    contexts=[
        {
            "source": "orders/FH-85452.md",
            "title": "Zanzibar Holdings",
            "text": DOCUMENT,
            "customer_name": "Quillon",
            "phone": 2125550188,
            "contacts": {"owen@example.com": ["Quillon"]},
        }
    ],
)
VERDICTS = "select claim, verdict, evidence, source, disputed from claim_verdicts"
EXPECTED = [
    (RIGHT, "supported", DOCUMENT.partition(" The")[0], "orders/FH-85452.md", False),
    (WRONG, "unsupported", None, None, False),
    ("The fee is $40.", "unsupported", None, None, False),
]


def leaks(server):
    assert server.seen
    sent = json.dumps([seen.body for seen in server.seen])
    return [detail for detail in PLANTED.split() if detail in sent]


def test_without_the_setting_every_detail_is_sent(bench, server):
    bench.configure(server.settings(REDACT.replace("true", "false")) + LISTED)
    bench.run([RECORD])
    assert leaks(server) == PLANTED.split()[:-1]


@pytest.mark.parametrize("batch", ["", "batch = true"])
def test_the_judge_reads_code_names_and_the_logged_words_are_stored(bench, server, batch):
    bench.configure(server.settings(REDACT + batch) + LISTED)
    server.on_batch = server.finish_batch
    server.script = lambda seen: completion(
        json.dumps(seen.fair()).replace("Why.", "About PERSON_1.")
    )
    bench.run([RECORD])
    assert (leaks(server), len(server.batches)) == ([], bool(batch))
    assert bench.values(f"{VERDICTS} order by claim_index") == EXPECTED
    assert bench.value("select distinct explanation from claim_verdicts") == "About Priya Raman."
    assert "Priya" not in bench.value("select reply from judge_replies")


def test_invented_evidence_is_disputed_and_asked_again_in_the_same_code_names(bench, server):
    def script(seen):
        reply = seen.fair()
        if len(server.seen) == 1:
            reply["claims"]["c2"] |= {"verdict": "supported", "evidence": seen.data["claims"]["c2"]}
        return completion(reply)

    server.script = script
    bench.configure(server.settings(f"{REDACT}reask_disputed = true") + LISTED)
    bench.run([RECORD])
    first, second = server.seen
    assert second.data["claims"] == {"c2": first.data["claims"]["c2"]}
    assert leaks(server) == []
    assert bench.values(f"{VERDICTS} order by claim_index") == EXPECTED


def test_a_value_that_is_cut_into_claims_is_hidden_in_each(bench, server):
    key = "-----BEGIN PRIVATE KEY-----\n\nMIIEvQ is here.\n\nMIIEvQ too.\n-----END PRIVATE KEY-----"
    bench.configure(server.settings(REDACT))
    bench.run([turn("a", f"The shop has a key.\n\n{key}")])
    assert leaks(server) == []
    assert bench.value("select count(*) from claim_verdicts where claim like '%MIIEvQ%'")


def test_a_code_name_in_the_log_is_not_given_to_another_value(bench, server):
    bench.configure(server.settings(REDACT))
    bench.run([turn("a", "The desk is on 415-555-0199.", contexts=["The desk is on PHONE_1."])])
    assert bench.value("select faithfulness from judged_scores") == 0


def test_replays_rubrics_and_comparisons_are_redacted(bench, server):
    def script(seen):
        asked = seen.body["response_format"]["json_schema"]["schema"]["properties"]
        choices = {"verdict": "pass", "better": "tie"}
        chosen = {key: value for key, value in choices.items() if key in asked}
        return chosen and completion({"explanation": "It names PERSON_1."} | chosen)

    server.script = script
    (bench.directory / "bot.py").write_text(f"def answer(question):\n    return {WRONG!r}\n")
    replay = '[replay]\ntarget = { type = "python", function = "bot.py:answer" }\n'
    bench.configure(server.settings(REDACT) + LISTED + replay)
    bench.run([RECORD])
    assert bench.quality("replay", "a").status == 0
    assert len(server.seen) == 2

    called = {"tool_calls": [{"name": "find", "arguments": {"email": "owen@example.com"}}]}
    marked = case("a", rubric="Tells Priya to ring 415-555-0134.", correctness=True)
    for answer in (RIGHT, WRONG):
        answers = [RECORD | called | {"answer": answer}]
        write_suite(bench, [marked | {"reference": DOCUMENT}], kind="trend", answers=answers)
        assert bench.quality("eval", "run").status == 0
    runs = [run_id for (run_id,) in bench.values("select run_id from eval_runs")]
    assert bench.quality("eval", "compare", *runs, "--pairwise").status == 0
    assert leaks(server) == []
    assert sum("first" in seen.data for seen in server.seen) == 2
    rubric = next(s for s in server.seen if "rubric" in s.body["messages"][0]["content"])
    assert "Tells PERSON_2 to ring PHONE_1." in rubric.body["messages"][0]["content"]
    assert rubric.data["answer"] == "PERSON_2 can be reached on PHONE_1."
    reasons = "select distinct reason from eval_results where check_name = 'rubric'"
    assert bench.value(reasons) == "It names Okonkwo."


def test_redaction_is_in_the_version_only_when_it_is_on():
    plain, redacting = (
        reply_version(JudgeSettings(provider="openai", model="m", redact=on))
        for on in (False, True)
    )
    assert (plain, redacting != plain) == ("m-94fa1b34", True)
