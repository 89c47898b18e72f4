"""What a user's SQL may do, and which versions of the tables a query sees."""

import socket

import pytest

from quality_pipeline.ingest.stage import ingest
from quality_pipeline.progress import Progress
from quality_pipeline.reports.table_checks import audit
from quality_pipeline.warehouse import catalogue
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline_tests.workbench import INVENTED, turn

PIVOT = "pivot (select app, faithfulness from judged_scores) on app using avg(faithfulness)"


def contents(folder):
    """The state database is left out, since opening it changes its side files."""
    files = (path for path in folder.rglob("*") if path.is_file() and "state.db" not in path.name)
    return {path: path.read_bytes() for path in files}


def test_sql_writes_nothing_and_reads_no_other_file(bench):
    bench.run([turn("a")])
    (bench.directory / "notes.csv").write_text("word\nZanzibar\n")
    (stored,) = bench.project.open(catalogue.RAW_EVENTS).files()
    before = contents(bench.directory)
    for query in (
        "with c as (copy (select 1) to 'notes.csv') select 1",
        f"with c as (copy (from raw_events) to '{stored}' (use_tmp_file false)) select 1",
        "explain analyze copy (select 1) to 'new.csv'",
        f"copy ({PIVOT}) to 'new.csv'",
        f"create table kept as {PIVOT}",
        "with gone as (delete from stored.ingests returning *) from gone, ingests",
        "attach 'new.db'",
        "select 1; copy (select 1) to 'new.csv'",
        "set enable_external_access = true",
        "from read_text('notes.csv')",
        "from 'notes.csv'",
        "from glob('*')",
        "from read_blob('.quality/state.db')",
    ):
        printed = bench.quality("sql", query)
        assert (printed.status, printed.out, "read-only" in printed.err) == (2, "", True), query
    assert bench.quality("sql", "from enable_profiling(save_location = 'new.json')").status == 2
    assert contents(bench.directory) == before


def test_sql_reaches_no_address(bench):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        for query in (f"from '{url}/a.csv'", f"install spatial from '{url}'"):
            printed = bench.quality("sql", query)
            assert (printed.status, "read-only" in printed.err) == (2, True), printed.err
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("is_hosted", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_pivot_and_explain_work(bench, request, is_hosted):
    bench.configure(request.getfixturevalue("hosted") if is_hosted else "")
    bench.run([turn("a"), turn("b", INVENTED, app="bank")])
    assert bench.quality("sql", PIVOT, "--format", "jsonl").rows == [{"bank": 0, "shop": 1}]
    assert bench.value(f"select shop from ({PIVOT})") == 1
    for explain in ("explain", "explain analyze"):
        plan = bench.quality("sql", f"{explain} select app, count(*) from raw_events group by app")
        assert (plan.status, "Group By" in plan.out, "explain_key" in plan.out) == (0, True, False)
    assert "read-only" in bench.quality("sql", "from raw_events, read_text('quality.toml')").err


def test_a_query_opens_only_its_tables(bench, monkeypatch):
    opened, open_table = [], Project.open
    monkeypatch.setattr(Project, "open", lambda p, t: opened.append(t.name) or open_table(p, t))
    with Queries(bench.project) as queries:
        queries.rows("views/claim_verdicts")
        queries.rows("views/judged_scores")
    assert opened == ["judged_scores", "extracted_turns"]


@pytest.mark.parametrize("earlier", [[], [turn("a")]])
def test_a_table_that_is_opened_later_is_not_ahead_of_its_input(bench, earlier):
    bench.run(earlier)
    with Queries(bench.project) as queries:
        assert len(queries.rows("views/extracted_turns")) == len(earlier)
        bench.run([turn("b")])
        (day,) = queries.rows("views/daily_aggregates")
        assert len(queries.rows("views/extracted_turns")) == day["turns"] == len(earlier) + 1


def test_records_that_come_during_a_check_are_not_taken_for_lost(bench, monkeypatch):
    bench.run([turn("a")])
    days, rows = [*bench.project.open(catalogue.RAW_EVENTS).marks], Queries.rows

    def after_an_ingest(queries, name, **parameters):
        bench.drop([turn(name)])
        ingest(bench.project, [], Progress())
        return rows(queries, name, **parameters)

    monkeypatch.setattr(Queries, "rows", after_an_ingest)
    assert not any(audit(bench.project, catalogue.EXTRACTED_TURNS, days).violations.values())
