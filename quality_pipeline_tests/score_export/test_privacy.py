"""Explanations, erasure and retention."""

from datetime import UTC, datetime, timedelta

import pytest

from quality_pipeline.privacy import erasure
from quality_pipeline.privacy.upkeep import upkeep
from quality_pipeline.progress import Progress
from quality_pipeline.score_export import passes
from quality_pipeline.warehouse.state_tables import EXPORTED_DAYS, EXPORTED_SUBJECTS
from quality_pipeline_tests.langfuse_server import refusal
from quality_pipeline_tests.score_export.sending import (
    ONE_METRIC,
    both,
    export,
    send,
    status,
    trace_id,
    traced,
)
from quality_pipeline_tests.workbench import INVENTED

pytestmark = pytest.mark.slow

EXPLAINED = "explanations = true"
READS = "select turn_id from body_access where purpose = 'sending explanations'"


def test_explanations_go_only_when_asked_for_and_then_redacted(bench, langfuse, collector):
    answer = "Penguins send Zorblat's parcel to zq@example.com under cust-4471 by submarine."
    record = traced(1, answer, question="My name is Zorblat. Where is it?", user_id="cust-4471")
    bench.configure(both(ONE_METRIC))
    send(bench, [record, traced(2)])
    assert "Penguins" not in str([langfuse.received, collector.events])
    assert bench.values(READS) == []

    bench.configure(both(ONE_METRIC, EXPLAINED))
    assert "Scores to otlp: 1 sent." in send(bench)
    comment = langfuse.received[-1]["comment"]
    assert comment == collector.events[-1]["gen_ai.evaluation.explanation"]
    assert "Penguins send PERSON_1's parcel to EMAIL_1 under ID_1 by submarine" in comment
    assert bench.values(READS) == [("t1",), ("t1",)]

    bench.configure(both(ONE_METRIC))
    send(bench)
    assert "Penguins" not in str(langfuse.stored_scores())


def test_erasure_names_the_copies_and_sends_nothing_more_about_the_turn(bench, langfuse, collector):
    bench.configure(both())
    send(bench, [traced(1, user_id="ann", session_id="a"), traced(2, user_id="bo", session_id="b")])
    langfuse.interruptions, collector.interruptions = [refusal(401, "")], [refusal(401, "")]
    send(bench, [traced(3, user_id="cy")])
    assert "scores sent to" not in bench.quality("erase", "--user", "cy", "--yes").err

    bench.configure("")
    for flags in ((), ("--yes",)):
        said = bench.quality("erase", "--user", "ann", *flags).err
        assert "scores sent to Langfuse (export 'langfuse'), on 2 of these turns and conv" in said
        assert "scores sent to an OTLP endpoint (export 'otlp'), on 2 of these" in said
    assert len(bench.project.state.read(EXPORTED_SUBJECTS.select())) == 4

    bench.configure(both())
    requests = len(langfuse.seen), len(collector.seen)
    assert send(bench, []) == ""
    assert (len(langfuse.seen), len(collector.seen)) == requests
    assert [row["days_waiting"] for row in status(bench)] == [0, 0]


def test_an_erasure_stops_a_pass_that_has_read_the_turn(bench, langfuse, monkeypatch):
    monkeypatch.setattr(passes, "BATCH_SCORES", 1)
    bench.configure(export("langfuse", ONE_METRIC, "timeout_seconds = 60"))
    bench.run([traced(1), traced(2), traced(3)])
    route, erased = langfuse.script, []

    def erase_another(request):
        if not erased:
            sent = request.body["batch"][0]["body"]["traceId"]
            erased.append(2 if sent == trace_id(1) else 1)
            erasure.erase(bench.project, "turn_id", f"t{erased[0]}", None, Progress())
        return route(request)

    langfuse.script = erase_another
    assert send(bench) == send(bench, []) == "Scores to langfuse: 1 sent."
    left = {trace_id(number) for number in (1, 2, 3) if number not in erased}
    assert {score["traceId"] for score in langfuse.received} == left


def test_retention_forgets_what_was_sent_and_takes_nothing_back(bench, langfuse):
    day = (datetime.now(UTC) - timedelta(10)).date()
    settings = export("langfuse", EXPLAINED)
    bench.configure(settings)
    send(bench, [traced(1, INVENTED, day=day)])
    requests = len(langfuse.seen)
    for age in ("text_days = 5", "scores_days = 5"):
        bench.configure(f"{settings}[retention]\n{age}\n")
        upkeep(bench.project, Progress())
        assert (send(bench, []), len(langfuse.seen)) == ("", requests)
    for table in (EXPORTED_SUBJECTS, EXPORTED_DAYS):
        assert bench.project.state.read(table.select()) == []
    assert status(bench)[0]["days_waiting"] == 0
    said = bench.quality("erase", "--turn", "t1", "--yes").err
    assert f"any scores sent to Langfuse (export 'langfuse') of days up to {day}" in said
