"""The warehouse on S3 and the state database on Postgres."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from quality_pipeline.warehouse.query import VIEWS
from quality_pipeline.warehouse.state_tables import METADATA
from quality_pipeline_tests.support import free_port
from quality_pipeline_tests.workbench import INVENTED, turn, turns

_TABLES = (
    "select * from extracted_turns order by turn_id",
    "select * exclude (judged_at) from judged_scores order by turn_id",
    "select * from claim_verdicts order by turn_id",
    "select * from daily_aggregates order by day",
    "select * from warnings order by day, rule",
)


@pytest.mark.slow
def test_a_hosted_project_gives_the_tables_of_a_local_one(bench, hosted):
    bench.drop([*turns("a", 25, INVENTED), *turns("b", 3, day="2026-03-04")])
    bench.drop([turn("a1", "We open at nine on weekdays.")])
    bench.run()
    local = [*map(bench.rows, _TABLES)]
    (bench.directory / ".quality").rename(bench.directory / "local")

    bench.configure(hosted)
    assert all(bench.rows(f"from {view}") == [] for view in VIEWS)
    assert bench.quality("run").status == 0

    assert all(local)
    assert [*map(bench.rows, _TABLES)] == local
    assert bench.quality("report").status == bench.quality("explain", "a2").status == 0
    assert not {"warehouse", "state.db"} & {p.name for p in bench.project.state_directory.glob("*")}


def test_the_migrations_give_postgres_the_declared_tables(bench, hosted):
    bench.configure(hosted)
    with bench.project.state.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_a_rejected_line_with_a_nul_is_kept_in_postgres(bench, hosted):
    bench.configure(hosted)
    with bench.drop([turn("a")]).open("a") as log:
        log.write('{"answer": "cut \0 short\n')
    bench.run()
    assert "short" in bench.value("select text from rejected_records")


@pytest.mark.parametrize(
    ("url", "status", "said"),
    [
        ("", 2, "QUALITY_DATABASE_URL, which is not set"),
        ("mysql://u:hunter2@127.0.0.1/d", 2, "must look like postgresql://"),
        ("postgres://u:hunter2@127.0.0.1:{port}/d", 3, "cannot use the database"),
    ],
)
def test_an_unusable_database_is_named_without_its_password(bench, monkeypatch, url, status, said):
    bench.configure('[storage]\ndatabase_url_env = "QUALITY_DATABASE_URL"')
    monkeypatch.setenv("QUALITY_DATABASE_URL", url.format(port=free_port()))
    printed = bench.quality("status")
    assert (printed.status, said in printed.err, "hunter2" in printed.err) == (status, True, False)


def test_a_wrong_key_is_an_error_and_no_empty_warehouse(bench, hosted, monkeypatch):
    bench.configure(hosted)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    printed = bench.quality("sql", "from raw_events")
    assert (printed.status, "cannot read s3://" in printed.err) == (3, True)
