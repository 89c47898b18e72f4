"""What is sent again, what is not, and what is taken back."""

import random
from datetime import UTC, datetime

import pytest

from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.pipeline import days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.score_export import differences, passes
from quality_pipeline_tests.langfuse_server import refusal
from quality_pipeline_tests.score_export.otlp_server import VALUE
from quality_pipeline_tests.score_export.sending import (
    ID,
    ONE_METRIC,
    both,
    export,
    send,
    status,
    trace_id,
    traced,
    values,
)
from quality_pipeline_tests.workbench import GROUNDED, INVENTED

pytestmark = pytest.mark.slow

SHORT = '[scorers.short]\ntype = "python"\nfunction = "scorers.py:short"\n'
SCORER = """
def short(answer):
    if "Penguins" in answer:
        raise ValueError("no penguins")
    return len(answer) < 100
"""


def test_a_changed_score_replaces_the_old_one_and_an_unchanged_one_is_not_sent(
    bench, langfuse, collector, monkeypatch
):
    bench.configure(both(ONE_METRIC))
    late = traced(1, time="2026-03-02T23:59:59.9999Z")
    assert "Scores to langfuse: 2 sent." in send(bench, [late, traced(2)])
    send(bench, [late | {"answer": INVENTED}, traced(2, latency_ms=5)])
    assert values(langfuse) == [(trace_id(1), "faithfulness", 0), (trace_id(2), "faithfulness", 1)]
    assert len(langfuse.received) == 3
    own = [(e[ID], e[VALUE]) for e in collector.events if e["trace"] == trace_id(1)]
    assert own == [(langfuse.received[2]["id"], 1), (langfuse.received[2]["id"], 0)]
    assert len(collector.events) == 3

    monkeypatch.setattr(passes, "Queries", None)  # with nothing new, no table's rows are read
    assert send(bench) == ""
    assert [(row["sent"], row["days_waiting"]) for row in status(bench)] == [(2, 0), (2, 0)]


def test_another_version_of_a_scorer_keeps_the_ids(bench, langfuse):
    checks = '[scorers.clean]\ntype = "checks"\nexpect = {{ must_not_say = ["{}"] }}\n'
    settings = export("langfuse", 'metrics = ["clean"]')
    bench.configure(settings + checks.format("Penguins"))
    send(bench, [traced(1), traced(2, INVENTED)])
    bench.configure(settings + checks.format("Walruses"))
    send(bench, [])
    assert values(langfuse) == [(trace_id(1), "clean", 1), (trace_id(2), "clean", 1)]
    assert len(langfuse.received) == 3


def test_a_score_that_becomes_an_error_or_a_skip_is_taken_back(bench, langfuse, collector):
    (bench.directory / "scorers.py").write_text(SCORER)
    bench.configure(both('metrics = ["short", "faithfulness"]') + SHORT)
    send(bench, [traced(1), traced(2), traced(3, INVENTED, contexts=None)])
    assert len(langfuse.received) == len(collector.events) == 4
    notes = send(bench, [traced(1, INVENTED), traced(2, contexts=None)])
    assert "Scores to langfuse: 1 sent, 2 taken back." in notes
    assert values(langfuse) == [(trace_id(1), "faithfulness", 0), (trace_id(2), "short", 1)]
    failed = [event for event in collector.events if VALUE not in event]
    expected = {trace_id(1): "scorer_error", trace_id(2): "score_skipped"}
    assert {event["trace"]: event["error.type"] for event in failed} == expected
    assert {event[ID] for event in failed} == {*langfuse.deleted}
    send(bench, [traced(2, latency_ms=1)])
    assert (trace_id(2), "faithfulness", 1) in values(langfuse)


def test_nothing_is_taken_back_between_two_stages_of_a_run(bench, langfuse):
    bench.configure(export("langfuse", ONE_METRIC))
    send(bench, [traced(1)])
    bench.drop([traced(1, INVENTED)])
    ingest(project := bench.project, [], Progress())
    EXTRACTION.advance(project, days_behind(project), Progress())
    assert bench.value("select count(*) from scores where metric = 'faithfulness'") == 0
    send(bench)
    send(bench, [])
    assert (values(langfuse), langfuse.deleted) == ([(trace_id(1), "faithfulness", 0)], [])


def test_a_conversation_keeps_its_score_when_it_moves_to_another_day(bench, langfuse):
    bench.configure(export("langfuse", 'metrics = ["pushback"]'))
    complaint = traced(2, session_id="s", question="No, that's wrong.", time="2026-03-02T00:01:00Z")
    send(bench, [complaint])
    send(bench, [traced(1, session_id="s", time="2026-03-01T23:59:00Z")])
    assert bench.values("select day::text from conversations") == [("2026-03-01",)]
    assert [(s["sessionId"], s["value"]) for s in langfuse.stored_scores()] == [("s", 1)]
    assert (langfuse.deleted, status(bench)[0]["sent"]) == ([], 1)


def test_a_conversation_that_reopens_keeps_its_scores_until_it_closes(bench, langfuse, collector):
    settings = both('metrics = ["pushback", "handed_off"]')
    bench.configure(settings)
    send(bench, [traced(1, session_id="s"), traced(2, session_id="other")])
    now = datetime.now(UTC).isoformat()
    complaint = traced(3, session_id="s", question="No, that's wrong.", time=now)
    assert send(bench, [complaint]) == ""
    assert bench.value("select count(*) from scores where subject_id = 's'") == 0
    assert (langfuse.deleted, len(collector.events)) == ([], 4)
    assert "Scores to langfuse: 1 sent." in send(bench, [complaint | {"outcome": "unresolved"}])
    assert [(s["sessionId"], s["name"]) for s in langfuse.stored_scores() if s["value"]] == [
        ("s", "pushback")
    ]


@pytest.mark.parametrize("code", [429, 403])
def test_deletions_that_langfuse_turns_down_hold_up_no_other_score(bench, langfuse, code):
    bench.configure(export("langfuse", ONE_METRIC))
    late = [traced(n, day="2026-03-03") for n in (1, 2)]
    send(bench, late)
    route, turned_down = langfuse.script, refusal(code, "no", **{"Retry-After": 80_000})
    langfuse.script = lambda request: turned_down if request.method == "DELETE" else route(request)
    notes = send(bench, [*(one | {"contexts": None} for one in late), traced(3)])
    assert "1 sent" in notes
    assert f"Not taken back: HTTP {code}" in status(bench)[0]["note"]
    assert sum(request.method == "DELETE" for request in langfuse.seen) == 1
    send(bench, [traced(4)], seconds=60)
    assert len(values(langfuse)) == 4
    langfuse.script = route
    assert send(bench) == "Scores to langfuse: 2 taken back."
    assert [trace for trace, *_ in values(langfuse)] == [trace_id(3), trace_id(4)]
    assert (status(bench)[0]["days_waiting"], status(bench)[0]["note"]) == (0, None)


def test_the_score_of_a_conversation_that_is_no_more_is_taken_back(bench, langfuse, collector):
    bench.configure(both('metrics = ["pushback"]'))
    send(bench, [traced(1, session_id="old")])
    send(bench, [traced(1, session_id="new")])
    assert [score["sessionId"] for score in langfuse.stored_scores()] == ["new"]
    first, _, last = collector.events
    assert (last[ID], last["error.type"]) == (first[ID], "score_withdrawn")


def test_langfuse_ends_up_with_the_stored_scores_whatever_fails(bench, langfuse, monkeypatch):
    monkeypatch.setattr(passes, "BATCH_SCORES", 3)
    monkeypatch.setattr(differences, "TURNS_AT_ONCE", 4)
    bench.configure(export("langfuse", 'metrics = ["faithfulness", "risk"]'))
    chance, route = random.Random(3), langfuse.script

    def unreliable(request):
        fate = chance.random()
        reply = refusal(503, "busy") if fate < 0.15 else route(request)
        return reply._replace(hangs_up=fate > 0.8)

    langfuse.script = unreliable
    for step in range(5):
        changes = [{"answer": GROUNDED}, {"answer": INVENTED}, {"contexts": None}]
        numbers = chance.sample(range(10), 6)
        send(bench, [traced(n, latency_ms=step) | chance.choice(changes) for n in numbers])
        send(bench)
    langfuse.script = route
    send(bench)
    stored = """select trace_id, metric, value from scores join extracted_turns using (turn_key)
        where metric in ('faithfulness', 'risk') and status = 'ok' order by all"""
    assert values(langfuse) == bench.values(stored)
    assert langfuse.deleted
    assert status(bench)[0]["sent"] == len(values(langfuse)) > 0


def test_it_works_on_postgres(bench, langfuse, hosted_state):
    bench.configure(f"[storage]\n{hosted_state}" + export("langfuse", ONE_METRIC))
    langfuse.interruptions = [refusal(401, "no")]
    assert "HTTP 401" in send(bench, [traced(1), traced(2), traced(3)])
    assert "3 sent" in send(bench)
    assert "1 sent, 1 taken back" in send(bench, [traced(1, INVENTED), traced(2, contexts=None)])
    assert "scores sent to Langfuse" in bench.quality("erase", "--turn", "t3", "--yes").err
    assert (send(bench, []), status(bench)[0]["sent"]) == ("", 1)
