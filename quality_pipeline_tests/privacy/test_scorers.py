"""Explanations are text of their turn, so erasure and retention take them."""

from datetime import UTC, datetime, timedelta

import pytest

import quality_pipeline as qp
from quality_pipeline.errors import QualityError
from quality_pipeline.privacy import upkeep as nightly
from quality_pipeline.triage.posted_scores import post_score
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.scoring.scorers.common import outcomes, rubric
from quality_pipeline_tests.workbench import turn

MARKER = "Zanzibarquartz"
DAY = str(datetime.now(UTC).date() - timedelta(40))
VALUES = "select subject_id, metric, status, value from scores order by all"


@pytest.fixture
def scored(bench, server):
    bench.configure(server.settings(rubric("a")))
    logged = [{"name": "logged", "value": 1, "comment": MARKER}]
    hers = turn("hers", f"{MARKER} delivers.", DAY, user_id="ann", scores=logged)
    greeting = turn("hello", MARKER, DAY, user_id="ann", question="Hello")
    post_score(bench.project, "hers", "posted", 0.5, explanation=MARKER)
    bench.run([hers, greeting, turn("his", day=DAY)])
    assert bench.value(f"select count(*) from scores where explanation = '{MARKER}'") == 2
    return bench


def test_an_erasure_takes_every_scorers_rows_and_pays_for_nothing(scored, server):
    calls = len(server.seen)
    assert scored.quality("erase", "--user", "ann", "--yes").status == 0
    assert (places_with(scored, MARKER), len(server.seen)) == ([], calls)
    assert outcomes(scored, "a") == {"his": 1}
    assert scored.values(
        "select metric, n from daily_scores where scorer not in ('groundedness', 'signals')"
    ) == [("a", 1)]
    with pytest.raises(QualityError, match="erased"):
        post_score(scored.project, "hers", "posted", 1)


@pytest.mark.slow
def test_a_later_turn_that_repeats_an_erased_one_keeps_its_score_without_the_explanation(
    bench, server
):
    bench.configure(server.settings(rubric("a")))
    asked = f"Is the parcel for {MARKER} on its way to the shop?"
    history = [{"role": "user", "content": asked}, {"role": "assistant", "content": "It is."}]
    bench.run([turn("first", "It is.", question=asked), turn("next", history=history)])
    server.seen.clear()
    assert bench.quality("erase", "--turn", "first", "--yes").status == 0
    bench.run()
    assert bench.values("select value, explanation from scores where metric = 'a'") == [(1, None)]
    assert (places_with(bench, MARKER), server.seen) == ([], [])


@pytest.mark.slow
def test_values_outlive_their_explanations(scored, server, monkeypatch):
    values, means = scored.values(VALUES), scored.rows("from daily_scores order by all")
    monkeypatch.setattr(nightly, "GRACE", timedelta(seconds=-60))
    scored.configure(server.settings(f"{rubric('a')}[retention]\ntext_days = 30"))
    assert scored.quality("upkeep").status == scored.quality("upkeep").status == 0
    assert (scored.values(VALUES), places_with(scored, MARKER)) == (values, [])

    scored.configure(server.settings(f"{rubric('a')}[retention]\nscores_days = 30"))
    assert scored.quality("upkeep").status == 0
    assert (scored.values(VALUES), scored.rows("from daily_scores order by all")) == ([], means)


@pytest.mark.slow
def test_an_erasure_finds_the_replies_of_the_python_functions(bench, server):
    bench.configure(server.settings(rubric("a", extra="enabled = false")))
    bench.run([record := turn("t", f"{MARKER} delivers.", user_id="ann")])
    qp.expect(record, project=bench.directory, scorers={"a": True})
    qp.evaluate([record, record | {"answer": MARKER}], bench.directory, ["a"])
    assert bench.quality("erase", "--user", "ann", "--yes").status == 0
    assert places_with(bench, MARKER) == []
