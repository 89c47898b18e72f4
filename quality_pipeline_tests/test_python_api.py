import asyncio
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient

import quality_pipeline as qp
from quality_pipeline_tests.scoring.scorers.common import DISCREET, PROMISE, rubric
from quality_pipeline_tests.support import REPOSITORY, write_jsonl
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

RECORDS = [turn("z"), turn("a", INVENTED), turn("m", "I don't know.")]


@pytest.fixture(autouse=True)
def _in_the_project(bench, monkeypatch):
    monkeypatch.chdir(bench.directory)


def with_arrays(records):
    frame = pd.DataFrame(records).assign(time=pd.NaT, cost_usd=np.nan, user_id=pd.NA)
    return frame.assign(contexts=frame["contexts"].map(np.array))


@pytest.mark.parametrize("shape", [list, iter, pl.DataFrame, pl.LazyFrame, with_arrays, "path"])
def test_evaluate_gives_a_row_for_each_turn_in_order_and_stores_nothing(bench, tmp_path, shape):
    given = write_jsonl(tmp_path / "log.jsonl", RECORDS) if shape == "path" else shape(RECORDS)
    rows = qp.evaluate(given)
    assert rows.select("turn_id", "judge_status", "reason", "faithfulness").rows() == [
        *(("z", "ok", None, 1), ("a", "ok", None, 0)),
        ("m", "skipped", "refusal", None),
    ]
    assert rows.columns[3:] == [
        *("faithfulness", "context_precision", "answer_relevancy"),
        *("risk", "claim_risk"),
    ]
    assert [*bench.directory.iterdir()] == []


def test_twins_and_unusable_records_keep_their_places():
    dated = turn("t", INVENTED, time=datetime(1999, 1, 1, tzinfo=UTC))
    rows = qp.evaluate([turn("t"), {"nothing": 1}, turn("t"), dated, "text"])
    assert rows["faithfulness"].to_list() == [1, None, 1, 0, None]
    assert rows["judge_status"].to_list() == ["ok", "error", "ok", "ok", "error"]
    assert rows["reason"][1].startswith("unusable_record: unknown format")
    assert qp.evaluate([]).schema == rows.schema


def test_scorers_can_be_tables_functions_or_names():
    def brief(answer):
        return 1 / 0 if answer == INVENTED else len(answer) < 20

    discreet = {"type": "checks", "expect": {"must_not_say": ["nine"]}}
    rows = qp.evaluate(RECORDS, scorers={"discreet": discreet, "brief": brief})
    assert rows.select("faithfulness", "discreet", "brief", "brief_status").rows() == [
        *((1, 0, 0, "ok"), (0, 1, None, "error")),
        (None, 1, 1, "ok"),
    ]
    assert "ZeroDivisionError" in rows["brief_reason"][1]
    assert "risk" not in qp.evaluate(RECORDS, scorers=["no_repetition", brief]).columns
    assert qp.evaluate(RECORDS, scorers=brief)["brief"][2] == 1
    for wrong in (
        ["typo"],
        [lambda answer: 1],
        [],
        {"tone": True},
        {"risk": brief},
        {"judge": brief},
    ):
        with pytest.raises(qp.UsageError):
            qp.evaluate(RECORDS, scorers=wrong)


def test_a_project_gives_the_judge_also_inside_an_event_loop(bench, server):
    async def in_a_notebook():
        return qp.evaluate([turn("t", PROMISE)], project=bench.directory)

    bench.configure(server.settings("batch = true\n" + rubric("a")))
    for _ in range(2):
        assert asyncio.run(in_a_notebook()).select("faithfulness", "a").rows() == [(0, 0)]
    assert len(server.seen) == 2
    assert qp.sql("from scores").is_empty()


def test_a_judge_that_is_down_gives_no_score(bench, server):
    bench.configure(server.settings("max_retries = 0").replace(str(server.server_port), "1"))
    (row,) = qp.evaluate(turn("t"), project=".").to_dicts()
    assert (row["judge_status"], row["faithfulness"]) == ("pending", None)
    assert "gave no reply" in row["reason"]


def test_sql_gives_a_frame_and_only_reads(bench):
    bench.run(RECORDS)
    rows = qp.sql("select day, n, mean from daily_scores where metric = 'faithfulness'")
    assert (rows.schema["day"], rows.row(0)[1:]) == (pl.Date, (2, 0.5))
    assert qp.sql("from extracted_turns", project=bench.directory).height == 3
    assert qp.sql("select interval 36 hours").item() == timedelta(hours=36)
    with pytest.raises(qp.UsageError, match="read-only"):
        qp.sql("copy scores to 'out.csv'")


def test_expect_raises_with_every_reason(bench):
    bench.configure(DISCREET)
    qp.expect(turn("t"), no_fabrication=True, response_contains=["nine"], faithfulness=0.9)
    bad = {"answer": f"{PROMISE} It is $450, key hunter2.", "contexts": [GROUNDED]}
    with pytest.raises(AssertionError) as failed:
        qp.expect(
            bad,
            project=".",
            no_fabrication=True,
            must_not_leak=["hunter2"],
            max_latency_ms=5,
            faithfulness=0.9,
            scorers={"discreet": True},
        )
    names = [line.partition(":")[0] for line in str(failed.value).splitlines()]
    assert names == [
        *("no_fabrication failed", "must_not_leak failed", "max_latency_ms error"),
        *("faithfulness failed", "discreet failed"),
    ]
    assert ("450" in str(failed.value), "hunter2" in str(failed.value)) == (True, False)


@pytest.mark.parametrize(
    "checks", [{}, {"no_fabricaton": True}, {"no_fabrication": False}, {"faithfulness": True}]
)
def test_expect_refuses_checks_that_could_not_fail(checks):
    with pytest.raises(qp.UsageError):
        qp.expect(turn("t"), **checks)


def test_importing_the_package_imports_nothing_else():
    code = (
        "import importlib, sys; before = {*sys.modules}; import quality_pipeline as qp\n"
        "assert {*sys.modules} - before == {'quality_pipeline'}\n"
        "qp.evaluate, qp.sql, qp.expect; assert 'dagster' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_the_example_notebook_runs(bench):
    notebook = nbformat.read(REPOSITORY / "examples/notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": bench.directory}}).execute()
    shown = str([cell.get("outputs") for cell in notebook.cells])
    assert "no_fabrication failed" in shown
    assert "thumbs_down" in shown
