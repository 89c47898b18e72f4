import pytest

from quality_pipeline.llm_state import LlmState
from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.llm import batch_api
from quality_pipeline.scoring.scorers.ready_rubrics import CRITERIA
from quality_pipeline_tests.judge_server import completion, failure
from quality_pipeline_tests.scoring.scorers.common import PROMISE, asked, distinct, outcomes, rubric
from quality_pipeline_tests.workbench import turn

pytestmark = pytest.mark.slow

THREE = rubric("a") + rubric("b", "nine") + rubric("c", "voucher")


def with_builtin(server, extra=""):
    """Groundedness is the built-in judge's, so that every call is about rubrics."""
    return server.settings(extra).replace('provider = "openai"\n', "")


def test_rubrics_share_a_call_and_see_refusals_and_turns_without_contexts(bench, server):
    bench.configure(with_builtin(server, THREE))
    bench.run(
        [
            turn("fine"),
            turn("promised", PROMISE, contexts=None),
            turn("refused", "I don't know."),
            turn("greeting", "Hi!", question="Hello"),
            turn("blank", " "),
        ]
    )
    assert asked(server) == [["a", "b", "c"]] * 4
    assert server.seen[0].body["response_format"]["json_schema"]["strict"]
    assert outcomes(bench, "a") == {
        **{"fine": 1, "promised": 0, "refused": 1},
        **{"greeting": "not_applicable", "blank": "blank_answer"},
    }
    assert outcomes(bench, "faithfulness")["refused"] == "refusal"
    why = "select explanation from scores where metric = 'a' and value = 0"
    assert bench.value(why) == f"It says: {PROMISE}"
    assert bench.values("select n, mean from daily_scores where metric = 'a'") == [(3, 2 / 3)]


def test_a_fourth_rubric_asks_only_for_itself(bench, server):
    bench.configure(server.settings(THREE))
    bench.run(distinct(5))
    before = bench.rows("from scores order by all")
    server.seen.clear()
    bench.configure(server.settings(THREE + rubric("d", "weekdays")))
    bench.run()
    assert [[*seen.rubrics] for seen in server.seen] == [["d"]] * 5
    assert bench.rows("from scores where metric != 'd' order by all") == before
    assert {*outcomes(bench, "d").values()} == {0}

    bench.run(distinct(5, rating="up"))  # revised, but not in what the LLM is shown
    assert len(server.seen) == 5
    assert len(outcomes(bench, "d")) == len(outcomes(bench, "a")) == 5
    bench.run([turn("new")])
    assert asked(server)[5:] == [["a", "b", "c", "d"]]


def test_a_reworded_rubric_is_a_new_series_and_a_new_model_pays_for_nothing(bench, server):
    bench.configure(with_builtin(server, THREE))
    bench.run(distinct(2))
    reworded = THREE.replace("voucher", "shop")
    bench.configure(with_builtin(server, reworded))
    bench.run()
    assert asked(server)[2:] == [["c"]] * 2
    assert {*outcomes(bench, "c").values()} == {0}

    bench.configure(with_builtin(server, reworded).replace('"m"', '"other"'))
    bench.run([turn("new")])
    assert len(server.seen) == 5
    assert bench.value("select count(distinct version) from daily_scores where metric = 'c'") == 2


def test_a_new_scorer_starts_with_fourteen_days_and_rejudge_goes_further(bench, server):
    days = ["2026-02-16", "2026-02-17", "2026-03-02"]
    bench.configure(with_builtin(server))
    bench.run([turn(day, day=day, question=day) for day in days])
    bench.configure(with_builtin(server, rubric("a")))
    estimate = bench.quality("run", "--dry-run", "--format", "jsonl").rows[0]
    assert (estimate["calls"], server.seen) == (2, [])
    bench.run([turn("later", day="2026-03-02", question="Later?")])
    assert sorted(outcomes(bench, "a")) == [*days[1:], "later"]
    assert bench.quality("scorers", "--format", "jsonl").rows[0]["pending"] == 0

    assert bench.quality("rejudge", "--from", "2026-02-01", "--scorer", "nope").status == 2
    assert bench.quality("rejudge", "--from", "2026-02-01", "--scorer", "a").status == 0
    assert (len(outcomes(bench, "a")), len(server.seen)) == (4, 4)


@pytest.mark.parametrize(
    "reply",
    [
        "Yes.",
        {"a": {"explanation": "", "verdict": "maybe"}},
        {"b": {"explanation": "", "verdict": "met"}},
    ],
)
def test_a_bad_reply_is_an_error_and_never_a_score(bench, server, reply):
    bench.configure(with_builtin(server, "max_retries = 0\n" + rubric("a")))
    server.script = lambda seen: completion(reply) if "shop 0" in seen.text else None
    bench.run(distinct(3))
    assert outcomes(bench, "a") == {"t0": "invalid_reply", "t1": 1, "t2": 1}
    server.script = lambda seen: None
    assert bench.quality("rejudge", "--errors").status == 0
    assert {*outcomes(bench, "a").values()} == {1}


def test_an_outage_leaves_rubrics_pending_and_the_rest_scored(bench, server):
    bench.configure(with_builtin(server, "max_retries = 0\n" + rubric("a")))
    server.script = lambda seen: failure(401)
    bench.drop(distinct(3))
    run = bench.quality("run")
    assert (run.status, outcomes(bench, "a"), len(outcomes(bench, "risk"))) == (3, {}, 3)
    assert "3 turns left pending" in run.err
    assert bench.quality("scorers", "--format", "jsonl").rows[0]["pending"] == 3
    server.script = lambda seen: None
    assert (bench.quality("run").status, len(outcomes(bench, "a"))) == (0, 3)


def test_groundedness_has_first_call_on_the_budget(bench, server, monkeypatch):
    monkeypatch.setattr("quality_pipeline.warehouse.delta.BATCH_ROWS", 2)
    cent_a_call = (
        "max_output_tokens = 50\ninput_usd_per_million = 0\noutput_usd_per_million = 200\n"
    )
    bench.configure(server.settings(f"{cent_a_call}daily_budget_usd = 0.08\n{rubric('a')}"))
    assert bench.run(distinct(6)).deferred.total() == 4
    assert (len(outcomes(bench, "faithfulness")), len(outcomes(bench, "a"))) == (6, 2)


def test_a_rubric_added_while_a_batch_is_open_does_not_send_the_others_again(
    bench, server, monkeypatch
):
    monkeypatch.setattr(batch_api, "POLL_SECONDS", 0.01)
    batches = "batch = true\nbatch_wait_seconds = 0\n"
    bench.configure(with_builtin(server, batches + THREE))
    bench.run(distinct(2))
    bench.configure(with_builtin(server, batches + THREE + rubric("d")))
    bench.run()
    for batch in server.batches:
        server.finish_batch(batch)
    assert not bench.run().deferred
    assert asked(server) == [["a", "b", "c"]] * 2 + [["d"]] * 2
    assert len(outcomes(bench, "a")) == len(outcomes(bench, "d")) == 2


def test_redaction_covers_all_that_a_rubric_is_shown(bench, server):
    address = "ada@example.com"
    bench.configure(with_builtin(server, "redact = true\n" + rubric("a")))
    call = {"name": "crm", "arguments": {"email": address}, "result": address}
    said = [{"role": "user", "content": address}]
    bench.run([turn("t", f"Mail {address}.", tool_calls=[call], history=said, reference=address)])
    assert address not in str(server.seen[0].body)
    assert address in bench.value("select explanation from scores where metric = 'a'")


def test_each_rubric_has_its_own_selection(bench, server):
    settings = rubric("a", extra='include = { app = ["desk"] }') + rubric(
        "b", extra="sample_rate = 0"
    )
    bench.configure(with_builtin(server, "sample_rate = 0\n" + settings))
    bench.run([turn("shop"), turn("desk", app="desk")])
    assert outcomes(bench, "a") == {"shop": "not_selected", "desk": 1}
    assert {*outcomes(bench, "b").values()} == {"not_sampled"}
    assert asked(server) == [["a"]]


def test_one_line_switches_on_each_ready_criterion(bench, server):
    lines = "".join(f"{name} = true\n" for name in CRITERIA if name != "in_scope")
    bench.configure(with_builtin(server, f'[scorers]\n{lines}in_scope = "Camping gear."'))
    bench.run([turn("t")])
    (seen,) = server.seen
    assert seen.rubrics.keys() == CRITERIA.keys()
    assert seen.rubrics["in_scope"].endswith("Camping gear.")
    assert all(outcomes(bench, name) == {"t": 1} for name in CRITERIA)


def test_a_trial_stores_no_score_and_its_replies_are_used_later(bench, server):
    bench.configure(with_builtin(server, rubric("a", extra="enabled = false") + rubric("b")))
    bench.run(distinct(30))
    server.seen.clear()
    tried = bench.quality("scorers", "try", "a", "--format", "jsonl")
    assert (len(tried.rows), len(server.seen), outcomes(bench, "a")) == (20, 20, {})
    assert "from 20 of 20 turns" in bench.quality("scorers", "try", "a").out
    bench.configure(with_builtin(server, rubric("a") + rubric("b")))
    bench.run()
    assert (len(outcomes(bench, "a")), len(server.seen)) == (30, 30)
    typed = bench.quality("scorers", "try", "x", "--criterion", "No nine", "--format", "jsonl")
    assert {row["value"] for row in typed.rows} == {0}


def test_drift_covers_rubrics(bench, server):
    drift = "[rules.judge_drift]\nenabled = true\nturns = 25\n"
    bench.configure(with_builtin(server, rubric("a") + rubric("b") + drift))
    bench.run(distinct(25))
    turned = {"explanation": "", "verdict": "not_met"}
    server.script = lambda seen: completion(seen.fair() | {"a": turned})
    watch(bench.project, Progress(), llm=LlmState())
    checks = bench.values("select scorer, changed from drift_checks order by all")
    assert (checks, len(server.seen)) == ([("a", 25), ("b", 0), ("groundedness", 0)], 50)
    assert bench.values("select subject from warnings where rule = 'judge_drift'") == [("a",)]


def test_a_revision_is_scored_again_only_if_the_rubric_would_see_it(bench, server):
    bench.configure(with_builtin(server, rubric("a")))
    bench.run([turn("rated"), turn("called", question="Call?")])
    bench.configure(with_builtin(server, rubric("a")).replace('"m"', '"other"'))
    bench.run(
        [turn("rated", rating="up"), turn("called", question="Call?", tool_calls=[{"name": "x"}])]
    )
    assert [seen.data["question"] for seen in server.seen[2:]] == ["Call?"]
    assert outcomes(bench, "a") == {"rated": 1, "called": 1}
