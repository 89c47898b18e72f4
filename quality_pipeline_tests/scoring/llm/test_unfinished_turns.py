"""What the judge is sent, and what is counted, when a log holds less than a finished answer."""

import time

from quality_pipeline_tests.extract.records import SEARCH, stream
from quality_pipeline_tests.formats.traces import spans
from quality_pipeline_tests.formats.traces.spans import chat, otlp, retrieval, said, span
from quality_pipeline_tests.scoring.llm.common import tally
from quality_pipeline_tests.workbench import GROUNDED, chat_event, turn

ASKED, ANSWERED = said("user", spans.QUESTION), said("assistant", spans.ANSWER)
CALLING = {"role": "assistant", "content": None, "tool_calls": [SEARCH]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": spans.ANSWER}
REASONS = "select split_part(reason, ':', 1) from judged_scores order by turn_id"


def test_only_the_text_after_a_tool_call_is_judged_and_a_last_tool_call_still_counts(bench, server):
    bench.configure(server.settings("[rules.tool_error_rate]\nmin_count = 2"))
    calling, answering = chat([ASKED], CALLING), chat([ASKED, CALLING, RESULT], ANSWERED)
    tool = {"gen_ai.tool.name": "search", "gen_ai.tool.call.id": "c1"}
    cut = [span(1, 0, {}), span(2, 1, calling), span(3, 1, tool, status={"code": 2})]
    whole = [span(1, 0, {}), span(2, 1, calling), span(3, 1, answering)]
    bench.run([otlp(*whole), otlp(*(part | {"traceId": "f" * 32} for part in cut))])
    assert [seen.data["answer"] for seen in server.seen] == [spans.ANSWER]
    assert bench.values(REASONS) == [(None,), ("no_final_answer",)]
    assert bench.values("select distinct rule, value from warnings") == [("tool_error_rate", 0.5)]


def test_a_slow_trace_costs_one_call_which_sees_all_of_it(bench, server):
    now = time.time_ns()
    bench.run([otlp(span(2, 1, retrieval(spans.ANSWER), now))])
    assert server.seen == []
    bench.run([otlp(span(3, 1, chat([ASKED], ANSWERED), now), span(1, 0, {}, now))])
    bench.run()
    (seen,) = server.seen
    assert seen.data["answer"] == seen.data["contexts"]["d1"]["text"] == spans.ANSWER


def test_stream_frames_never_reach_the_judge(bench, server):
    frames = stream({"content": GROUNDED[:3]}, {"content": GROUNDED[3:]})
    bench.run([turn("a", frames), turn("b", 'data: {"token": "Hel"}\n\n')])
    assert [seen.data["answer"] for seen in server.seen] == [GROUNDED]
    assert bench.values(REASONS) == [(None,), ("parse_failed",)]


def test_failed_generations_are_counted_apart_from_quality(bench, server):
    cut = chat_event("b", f"<context>{GROUNDED}</context>", "When?", "")
    cut["response"] = stream({"content": "The shop opens at"}, done=False)
    bench.run([turn("a", "Rate limit reached.", status="error"), cut, turn("c")])
    assert bench.values(REASONS) == [("provider_error",), ("incomplete_answer",), (None,)]
    assert (tally(bench), len(server.seen)) == ((1, 2, 0, 0), 1)
    assert bench.value("select min(faithfulness_mean) from daily_aggregates") == 1
