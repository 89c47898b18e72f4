"""The LLM as an audit's reviewer."""

import pytest

from quality_pipeline.insights.audits import latest_audit
from quality_pipeline_tests.insights.audits.shop import draw, label, result
from quality_pipeline_tests.judge_server import completion
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn, turns

pytestmark = pytest.mark.slow

PRICES = "input_usd_per_million = 100\noutput_usd_per_million = 100\nmax_output_tokens = 100\n"


def beside_the_builtin_judge(bench, server, extra=""):
    bench.configure(server.settings(extra).replace('"openai"', '"builtin"'))


def ask(bench):
    return bench.quality("audit", "label", "--llm")


def test_its_result_is_a_flag_rate_and_is_never_mixed_with_peoples(shop, server):
    beside_the_builtin_judge(shop, server)
    drawn = draw(shop, 40)

    printed = ask(shop)

    assert "The LLM's flag rate is 25%" in printed.out
    assert "had an unsupported claim" not in printed.out
    row, latest = result(shop), latest_audit(shop.project)
    assert (row["estimate"], row["labels"], row["llm_flag_rate"]) == (None, 0, 0.25)
    assert (latest["name"], latest["estimate"]) == ("The LLM's flag rate", 0.25)
    paid = len(server.seen)
    assert (ask(shop).status, len(server.seen)) == (0, paid)

    label(shop, drawn, wrong=["good0", "good1"])
    row = result(shop)
    assert (row["estimate"], row["llm_flag_rate"], row["agreement"]) == (0.3, 0.25, [])
    assert latest_audit(shop.project)["estimate"] == 0.3


def test_a_failure_is_no_label_and_is_asked_again(shop, server):
    beside_the_builtin_judge(shop, server, "max_retries = 0")
    draw(shop, 40, "--seed", 1)
    server.script = lambda seen: completion("No verdict.") if "box 3" in seen.text else None
    assert "no label to 1 answer" in ask(shop).err
    row = result(shop)
    assert (row["llm_labels"], "pass over 1 drawn" in row["llm_caveat"]) == (39, True)
    server.script = lambda seen: None
    ask(shop)
    assert result(shop)["llm_labels"] == 40


def test_it_stops_at_the_budget_and_goes_on_from_there(shop, server):
    beside_the_builtin_judge(shop, server, f"{PRICES}daily_budget_usd = 0.6")
    draw(shop, 40)
    printed = ask(shop)
    assert (printed.status, "budget" in printed.err) == (3, True)
    assert 1 < result(shop)["llm_labels"] < 40
    assert shop.value("select cost_usd from judge_spend") <= 0.6
    beside_the_builtin_judge(shop, server, f"{PRICES}daily_budget_usd = 60")
    assert (ask(shop).status, result(shop)["llm_labels"]) == (0, 40)
    assert max(seen.attempt for seen in server.seen) == 1


def test_it_is_sent_only_what_a_judge_may_see(bench, server):
    beside_the_builtin_judge(bench, server)
    private = turn("private", question="Is kim.lee@example.com known?")
    secret = turn("secret", question="Top secret?", tags=["secret"])
    bench.run([private, secret, turn("bare", INVENTED, contexts=None)])
    draw(bench, 3)
    beside_the_builtin_judge(bench, server, 'redact = true\n[select.exclude]\ntag = ["secret"]')

    assert "no label to 1 answer: the log holds no contexts" in ask(bench).err

    (sent,) = [seen.text for seen in server.seen]
    assert (GROUNDED in sent, "kim.lee" in sent) == (True, False)
    assert bench.values("select turn_id from audit_labels") == [("private",)]


def test_it_needs_a_model(shop):
    draw(shop, 1)
    assert (ask(shop).status, "`model` under [judge]" in ask(shop).err) == (2, True)


def test_answers_of_two_judges_and_of_none_are_all_drawn(bench, server):
    beside_the_builtin_judge(bench, server)
    bench.run(turns("good", 2))
    bench.configure(server.settings("max_retries = 0"))
    server.script = lambda seen: completion("No verdict.") if "fail" in seen.text else None
    bench.run([turn("bad", INVENTED, "2026-03-03"), turn("x", day="2026-03-03", question="fail?")])
    label(bench, draw(bench, 10))
    row = result(bench)
    assert [row[name] for name in ("answers", "unscored", "judges", "estimate")] == [4, 1, 2, 0.25]
    assert row["judge_flag_rate"] is None


def test_what_the_llm_judge_has_read_is_not_paid_for_again(bench, server):
    bench.run([turn("good", session_id="s"), turn("bad", INVENTED, session_id="s")])
    paid = len(server.seen)
    draw(bench, 2)
    ask(bench)
    assert (result(bench)["llm_flag_rate"], len(server.seen)) == (0.5, paid)
