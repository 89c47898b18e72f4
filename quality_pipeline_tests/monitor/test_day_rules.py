"""One project, with an app on each side of each threshold of the rules that read turns."""

import pytest

from quality_pipeline.monitor.rules import DAY_RULES, shifts
from quality_pipeline.monitor.rules.wrong_data_reports import says_wrong_data
from quality_pipeline_tests.support import copy_project
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, Workbench, chat_event, turn, turns

BEFORE, NOON = "2026-02-27T10:00:00Z", "2026-03-02T12:00:00Z"
MARKERS = '[markers]\ncontext_start = "<context>"\ncontext_end = "</context>"\n'
SETTINGS = MARKERS + "".join(f"[rules.{rule.name}]\nmin_change = 0.3\n" for rule in shifts.RULES)
SETTINGS += '[scorers.csat]\ntype = "own"\nwarn_below = 0.5\n'
TRACE = "  File 'bot.py', line 1\n" * 40 + "ERROR ThrottlingException: Rate exceeded"


def tool_turns(app, good, bad, seconds_apart=1):
    calls = [{"name": "search", "result": "ok"}] * good + [{"name": "crm", "error": "down"}] * bad
    return [
        turn(f"t{n}", app=app, time=1_772_445_720 + n * seconds_apart, tool_calls=[call])
        for n, call in enumerate(calls)
    ]


def scored_turns(app, varied, uniform):
    def scored(*scores):
        return [{"text": GROUNDED, "score": score} for score in scores]

    return (
        turns("v", varied, app=app, contexts=scored(0.9, 0.5))
        + turns("u", uniform, app=app, contexts=scored(0.5, 0.5))
        + turns("single", 9, app=app, contexts=scored(0.5))
    )


def refused_call(app, status, message):
    return chat_event("e", "", "Hi?", "", app=app, status=status, response={"message": message})


def shifted(app, count, total, answer=GROUNDED, **fields):
    """A clean day, then one on which `count` of `total` turns differ."""
    clean = turns("old", 60, app=app, time=BEFORE) + turns("g", total - count, app=app)
    return clean + turns("b", count, answer, app=app, **fields)


def unparsed(app, count, total):
    prompt = f"<context>{GROUNDED}"  # it never ends
    calls = [chat_event(f"e{n}", prompt, "When?", GROUNDED, app=app) for n in range(count)]
    return [record | {"model": "m"} for record in shifted(app, count, total)[:-count]] + calls


RECORDS = [
    *tool_turns("tools", 18, 2),
    *tool_turns("tools-down", 10, 10),
    *tool_turns("tools-at-limit", 19, 1),
    *tool_turns("tools-few", 0, 19),
    *tool_turns("tools-slow", 0, 20, seconds_apart=16),
    refused_call("http-429", 429, "Slow down"),
    refused_call("http-500", 500, "Request 4290 broke"),
    turn("t", app="flagged", error_type="ThrottlingException"),
    turn("t", app="asked", question="What is a ThrottlingException, or query.rerank.uniform?"),
    {"time": NOON, "app": "trace", "message": TRACE},
    {"time": NOON, "service": "sdk", "message": "openai.RateLimitError: Error code: 429"},
    {"time": NOON, "app": "own-limit", "path": "/login", "status": 429},
    {"time": NOON, "app": "counters", "errors": {"ThrottlingException": 0}},
    {"timestamp": "2026-03-05T12:00:00Z", "app": "rerank-line", "event": "query.rerank.uniform"},
    *scored_turns("rerank", 15, 5),
    *scored_turns("rerank-at-limit", 16, 4),
    *scored_turns("rerank-few", 0, 19),
    turn("doubted", app="rated", rating="down", rating_reason="The Zanzibar total is wrong"),
    turn("rude", app="rated-tone", rating="down", rating_reason="Wrong tone"),
    turn("liked", app="rated-up", rating="up", rating_reason="I was wrong"),
    *turns("t", 20, app="csat", scores={"csat": 0.49}),
    *turns("t", 20, app="csat-at-limit", scores={"csat": 0.5}),
    *turns("t", 19, app="csat-few", scores={"csat": 0}),
    *shifted("drop", 30, 100, INVENTED),
    *shifted("drop-short", 32, 110, INVENTED),
    *shifted("empty", 36, 120, contexts=[]),
    *shifted("empty-short", 38, 130, contexts=[]),
    *unparsed("parse", 42, 140),
    *unparsed("parse-short", 44, 150),
]


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    bench = Workbench(tmp_path_factory.mktemp("troubled"), None, None)
    bench.configure(SETTINGS)
    bench.run(RECORDS)
    return bench


@pytest.fixture(scope="module")
def fired(troubled):
    return {(row["rule"], row["subject"]): row for row in troubled.rows("from warnings")}


@pytest.fixture
def copy(troubled, bench):
    copy_project(troubled.directory / ".quality", bench.directory / ".quality")
    bench.configure(SETTINGS)
    return bench


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("tool_error_rate", {"tools tool=crm": 0.1, "tools-down tool=crm": 0.5}),
        ("provider_throttling", {"http-429": 1, "flagged": 1, "trace": 1, "sdk": 1}),
        ("reranker_uniform", {"rerank": 0.25, "rerank-line": 1}),
        ("wrong_data_reports", {"rated": 1}),
        ("quality_drop", {"drop": 0.7}),
        ("retrieval_empty", {"empty": 0.3}),
        ("parse_failures", {"parse": 0.3}),
        ("score_threshold", {"csat metric=csat": 0.49}),
        ("rule_failed", {}),
    ],
)
def test_a_rule_fires_at_its_threshold_and_not_just_short_of_it(fired, rule, expected):
    assert {key[1]: row["value"] for key, row in fired.items() if key[0] == rule} == expected


def test_warnings_give_severity_and_examples_and_quote_no_one(fired):
    tools = fired["tool_error_rate", "tools tool=crm"]
    assert (tools["severity"], tools["turn_ids"]) == ("warning", ["t19", "t18"])
    assert "2 of 20 tool calls (10.0%)" in tools["detail"]
    assert fired["tool_error_rate", "tools-down tool=crm"]["severity"] == "critical"
    assert fired["wrong_data_reports", "rated"]["turn_ids"] == ["doubted"]
    for text in ("Zanzibar", "Penguins", "shop open", "bot.py"):
        assert text not in str(fired)


def test_each_rule_has_an_off_switch(copy):
    switches = (f"[rules.{name}]\nenabled = false\n" for name in {r.name for r in DAY_RULES})
    copy.configure(MARKERS + "".join(switches))
    copy.run()
    assert copy.rows("from warnings") == []


def test_details_come_in_indonesian(copy, fired):
    copy.configure(f'[rules]\nlanguage = "id"\n{SETTINGS}')
    copy.run()
    rows = {(row["rule"], row["subject"]): row for row in copy.rows("from warnings")}
    assert rows.keys() == fired.keys()
    assert {rule for rule, _ in rows} == {rule.name for rule in DAY_RULES} - {"judge_unhealthy"}
    for key, row in rows.items():
        assert " hingga " in row["detail"]
        assert row["next_step"] != fired[key]["next_step"]
    assert "turun dari 1,00 menjadi 0,70" in rows["quality_drop", "drop"]["detail"]


def test_a_rule_that_raises_is_reported_and_the_others_run(copy, fired, monkeypatch):
    def broken(window, settings):
        raise KeyError(GROUNDED)

    rules = [r._replace(check=broken) if r.name == "tool_error_rate" else r for r in DAY_RULES]
    monkeypatch.setattr("quality_pipeline.monitor.evaluation.DAY_RULES", rules)
    copy.configure(f"{SETTINGS}[rules.tool_error_rate]\nshare = 0.06")
    run = copy.quality("run")
    assert "The rule tool_error_rate raised KeyError" in run.err
    assert GROUNDED not in run.err
    others = {key for key in fired if key[0] != "tool_error_rate"}
    found = {*copy.values("select rule, subject from warnings")}
    assert found == others | {("rule_failed", "tool_error_rate")}


def test_a_backtest_shows_both_settings_and_stores_nothing(copy, fired):
    (copy.directory / "other.toml").write_text("[rules.reranker_uniform]\nshare = 0.25")
    changes = ("--set", "tool_error_rate.share=0.045", "--set", "feed_silent.min_count=5")
    printed = copy.quality(
        "warnings", "backtest", "--settings", "other.toml", *changes, "--format", "jsonl"
    )
    assert {(r["rule"], r["subject"]) for r in printed.rows if r["current"]} == fired.keys()
    lost, gained = (row for row in printed.rows if row["current"] != row["would_be"])
    assert (lost["subject"], lost["would_be"]) == ("rerank", None)
    assert (gained["subject"], gained["current"]) == ("tools-at-limit tool=crm", None)
    assert "above the limit of 4.5%" in gained["detail"]
    assert "only the timer runs them: feed_silent." in printed.err
    assert copy.value("select count(*) from warnings") == len(fired)
    assert copy.rows("from incidents") == []

    later = copy.quality("warnings", "backtest", "--from", "2026-03-04")
    assert "rerank-line" in later.out
    assert "1 warning under today's settings, and 1 under these" in later.err


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("--set", "tool_error_rate.shar=0.1"), "shar"),
        (("--set", "tool_error_rate.share=2"), "share"),
        (("--set", "share"), "--set takes"),
        (("--settings", "missing.toml"), "missing.toml"),
    ],
)
def test_a_backtest_names_a_bad_setting(bench, arguments, named):
    printed = bench.quality("warnings", "backtest", *arguments)
    assert printed.status == 2
    assert named in printed.err


def test_reasons_that_say_the_data_was_wrong():
    saying = ["wrong_data", "Numbers don’t match", "That isn't accurate", "Datanya salah", "BOGUS"]
    others = ["Too slow", "Nothing wrong, just long", "wrong language", "tidak salah", "masalah"]
    assert [reason for reason in saying + others if says_wrong_data(reason, ("bogus",))] == saying
