"""`quality eval run` against a chat service that streams on loopback."""

import re
from importlib.resources import files

from quality_pipeline.records import OWN_CALL_TAG
from quality_pipeline_tests.chat_server import agent_stream, json_reply
from quality_pipeline_tests.evals.suites import write_file
from quality_pipeline_tests.support import write_jsonl
from quality_pipeline_tests.workbench import turn

GATE = """
target:
  type: http
  url: URL/chat
  body: {message: "{{question}}", stream: true, top_k: 5, since: 2026-01-31}
expect:
  must_call_tools: ["run_*"]
  sql_must_reference: [sales]
  no_fabrication: true
cases:
  - {id: good, question: 'What was "Q3" revenue, as {json} or {{model}}?', tags: [sound]}
  - {id: guess, question: Guess.}
  - {id: down, question: Down.}
  - {id: cut, question: Cut.}
  - {id: slow, question: Slow., tags: [slow]}
"""
ANSWER = "Revenue was about $2.4 million."
QUERY = ("run_sql", {"sql": "select sum(amount) from public.sales"}, {"sum": 2_412_000})
REPLIES = {
    "Guess.": agent_stream(ANSWER),
    "Down.": json_reply({"detail": "overloaded"}, 503),
    "Cut.": agent_stream(ANSWER, QUERY, hangs_up=True),
}


def write_gate(bench, chat):
    good = agent_stream(ANSWER, QUERY, pause_seconds=0.001)
    chat.script = lambda request: REPLIES.get(request.body["message"], good)
    write_file(bench, "chat.yaml", GATE.replace("URL", chat.url))


def test_a_gate_reads_tool_calls_from_the_stream_and_keeps_errors_apart(bench, chat):
    write_gate(bench, chat)
    assert bench.quality("eval", "run", "--tag", "sound").status == 0
    question = 'What was "Q3" revenue, as {json} or {{model}}?'
    sent = {"message": question, "stream": True, "top_k": 5, "since": "2026-01-31"}
    assert [request.body for request in chat.seen] == [sent]

    printed = bench.quality("eval", "run")
    assert printed.status == 1
    assert all(part in printed.out for part in ("HTTP 503", "cut off"))
    assert bench.values("select passed, failed, errors from eval_runs order by errors") == [
        (1, 0, 0),
        (2, 1, 2),
    ]
    assert bench.values(
        "select case_id, check_name, passed from eval_results "
        "where passed is not true and check_name != 'no_fabrication' order by all"
    ) == [
        ("cut", "target", None),
        ("down", "target", None),
        ("guess", "must_call_tools", False),
        ("guess", "sql_must_reference", False),
    ]


def test_a_stream_that_drags_on_is_an_error(bench, chat):
    write_gate(bench, chat)
    chat.script = lambda request: agent_stream("word " * 5000, pause_seconds=0.02)
    printed = bench.quality("eval", "run", "--tag", "slow", "--timeout", "0.2")
    assert (printed.status, "timed out" in printed.out) == (1, True)
    assert bench.values("select passed, failed, errors from eval_runs") == [(0, 0, 1)]


def test_the_services_log_of_an_exam_is_not_judged(bench, chat, tmp_path):
    write_gate(bench, chat)
    bench.quality("eval", "run", "--tag", "sound")
    [request] = chat.seen
    assert request.headers["User-Agent"] == OWN_CALL_TAG
    logged = [turn("exam", tags=[request.headers["X-Exam-Tag"]]), turn("live")]
    write_jsonl(tmp_path / "log.jsonl", logged)
    rows = bench.quality("score", str(tmp_path / "log.jsonl"), "--format", "jsonl").rows
    statuses = {row["turn_id"]: row["judge_status"] for row in rows}
    assert statuses == {"exam": "skipped", "live": "ok"}


def test_the_starters_commented_targets_work(bench, chat):
    starter = files("quality_pipeline.templates") / "starter/evals/example-gate.yaml"
    targets = re.findall(r"^# +(target: .*)", starter.read_text(), re.MULTILINE)
    write_file(bench, "bot.py", "def answer(question):\n    return 'Hello.'\n")
    cases = "cases: [{id: a, question: Hi, expect: {response_contains: [hello]}}]"
    for number, target in enumerate(targets):
        target = re.sub(r"http://[^/]+", chat.url, target)
        write_file(bench, f"suite{number}.yaml", f"{target}\n{cases}\n")
    assert bench.quality("eval", "run").status == 0
    assert bench.values("select passed from eval_runs") == [(1,), (1,)]
    assert [request.body for request in chat.seen] == [{"message": "Hi"}]
