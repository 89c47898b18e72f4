import json
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from deltalake import DeltaTable
from deltalake.exceptions import CommitFailedError

from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.ingest.posted import keep_lines
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.pipeline import days_behind
from quality_pipeline.privacy import upkeep as nightly
from quality_pipeline.privacy.upkeep import expiry, pruning
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import catalogue, cleaning
from quality_pipeline.warehouse.files import Files
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.web.pages.site import Site
from quality_pipeline_tests.workbench import derived_tables, turn, turns

MARKER = "Zanzibarquartz"
SECRET = f"{MARKER} delivers every parcel by submarine."
FIGURES = "from daily_aggregates order by day", "select day, rule, value from warnings order by all"

pytestmark = pytest.mark.slow


def ago(days):
    return str(datetime.now(UTC).date() - timedelta(days))


def test_upkeep_changes_no_row_and_breaks_no_reader(bench, storage, monkeypatch):
    bench.configure(storage)
    bench.run([turn("a"), turn("b")])
    bench.run([turn("a", SECRET), turn("c")])
    project, tables = bench.project, derived_tables(bench)
    reader, writer = project.open(catalogue.JUDGED_SCORES), project.open(catalogue.RAW_EVENTS)
    Files(project.warehouse).write("_handover/run/rows.parquet", b"rows")

    done = nightly.upkeep(project, Progress())

    assert (done["files_compacted"] > 0, done["files_deleted"]) == (True, 0)
    assert reader.scan().filter(scorer="groundedness").collect().height == 4
    writer.commit(catalogue.RAW_EVENTS.empty(), exclusive=True)

    monkeypatch.setattr(nightly, "GRACE", timedelta(seconds=-60))  # the next night
    done = nightly.upkeep(project, Progress())

    assert (done["files_deleted"] > 0, done["log_files_deleted"] > 0) == (True, True)
    files = [*Files(project.warehouse).sizes()]
    assert sum("raw_events/day=" in path for path in files) == 1
    assert not [p for p in files if "_handover" in p or p.endswith(f"{0:020}.json")]
    assert (derived_tables(bench), days_behind(project)) == (tables, [])
    assert bench.run([turn("c"), turn("d")]).counts["extracted"] == 1


def test_a_compaction_cannot_pass_a_vacuum_that_took_its_files(bench):
    for name in "ab":
        bench.drop([turn(name)])
        ingest(bench.project, [], Progress())
    stalled = DeltaTable(f"{bench.project.warehouse}/raw_events")
    cleaning.vacuum(bench.project, catalogue.RAW_EVENTS)
    with pytest.raises(CommitFailedError):
        stalled.optimize.compact()


def test_text_then_scores_expire_and_aggregates_outlive_both(bench, server):
    base = server.settings()
    bench.configure(base)
    old = turns("old", 21, SECRET, day=ago(40), user_id="ann", question=MARKER, note=MARKER)
    bench.run([*old, turn("bob", day=ago(40), user_id="bob"), turn("new", day=ago(30))])
    bench.quality("rate", "old0", "down", "--reason", MARKER)
    figures = [*map(bench.rows, FIGURES)]
    assert all(figures)

    bench.configure(f"{base}[retention]\ntext_days = 30")
    assert bench.quality("upkeep", "--now").status == 0

    assert places_with(bench, MARKER) == []
    assert ([*map(bench.rows, FIGURES)], days_behind(bench.project)) == (figures, [])
    assert bench.values("select turn_id from extracted_turns where answer != ''") == [("new",)]
    assert bench.value("select count(faithfulness) from judged_scores") == 23
    assert "expired" in bench.quality("explain", "old0").out
    assert bench.quality("erase", "--user", "bob", "--yes").status == 0
    assert bench.values("select turns from daily_aggregates order by day") == [(21,), (1,)]
    figures = [*map(bench.rows, FIGURES)]

    bench.configure(f"{base}[retention]\nscores_days = 35")
    assert bench.quality("upkeep", "--now").status == 0

    log_of_reads = "state.db", "body_reads"  # which ages by the time of each read
    assert all(place.endswith(log_of_reads) for place in places_with(bench, "old0", "old1"))
    assert bench.rows("from ratings") == []
    assert ([*map(bench.rows, FIGURES)], days_behind(bench.project)) == (figures, [])

    bench.configure(f'{base}[markers]\nrefusals = ["no"]\n[rules]\nungrounded_floor = 0.4')
    assert bench.run([*old, turn("late", day=ago(40))]).counts["expired"] == 22
    assert bench.quality("erase", "--user", "ann", "--yes").status == 0
    assert [*map(bench.rows, FIGURES)] == figures


def test_commands_and_pages_cope_with_expired_turns(bench):
    settings = "[retention]\ntext_days = 2\nscores_days = 6\n[rules.judge_drift]\nenabled = true\n"
    bench.configure(settings)
    days = {"gone": 7, "bare": 4, "whole": 1}
    bench.run([turn(name, SECRET, day=ago(age), rating="down") for name, age in days.items()])
    bench.quality("correct", "bare", "1", "supported")
    bench.drop([turn("unjudged", day=ago(3))])
    ingest(bench.project, [], Progress())
    definitions = build_definitions(bench.directory)
    job = definitions.resolve_job_def(definitions.resolve_schedule_def("nightly_upkeep").job_name)
    assert job.execute_in_process(instance=dg.DagsterInstance.ephemeral()).success

    assert (
        bench.value("select reason from judged_scores where turn_id = 'unjudged'") == "text_expired"
    )
    assert bench.values("select sum(turns), sum(skipped) from daily_aggregates") == [(4, 1)]
    site = Site(bench.directory)
    for url in ("/", "/turns", "/turns.csv", "/inbox", "/health", "/turns/bare", "/turns/unjudged"):
        assert ">None<" not in site.get(url).text
    assert "text has expired" in site.get("/turns/bare").text
    assert "expired" in bench.quality("correct", "bare", "1", "supported").err
    bench.configure(f'{settings}[markers]\nrefusals = ["no"]')
    bench.drop([turn("bare", "Revised.", day=ago(0)), turn("before", day=ago(8))])
    for command in ("run --dry-run", "run", "report", "inbox", "status", "rejudge --errors"):
        printed = bench.quality(*command.split())
        assert (printed.status, "failed" in printed.err) == (0, False), printed.err
    assert bench.values("select sum(turns) from daily_aggregates") == [(5,)]


def test_an_interrupted_expiry_is_finished_though_the_setting_is_gone(bench, monkeypatch):
    bench.configure("[retention]\ntext_days = 2")
    bench.run([turn("a", SECRET)])
    with monkeypatch.context() as patched:
        patched.setattr(expiry, "_final_scores", None)
        assert bench.quality("upkeep").status == 3
    bench.configure("")
    assert bench.quality("upkeep", "--now").status == 0
    assert (places_with(bench, MARKER), bench.value("select graded from daily_aggregates")) == (
        [],
        1,
    )


def test_the_spool_is_emptied_once_stored_and_old_ingests_are_folded(bench):
    project = bench.project
    for record in (turn("a"), turn("a"), turn("early", day=ago(-1))):
        keep_lines(project, [json.dumps(record).encode()])
        ingest(project, [], Progress())
    keep_lines(project, [json.dumps(turn("unread")).encode()])
    assert nightly.upkeep(project, Progress())["posted_files_deleted"] == 2
    left = sorted(project.incoming.glob("posted/*/*"))
    assert [json.loads(path.read_text())["id"] for path in left] == ["early", "unread"]
    pruning.prune(project, datetime.now(UTC) + timedelta(100))
    assert bench.values("select added, duplicates, rejected from ingests") == [(1, 1, 1)]


def test_every_column_is_known_to_expire_or_to_stay():
    labels = {
        *("event_id", "part_id", "source", "kind", "format", "record_hash", "turn_id", "turn_key"),
        *("app", "surface", "model", "prompt_version", "user_id", "session_id", "trace_id", "tags"),
        *("rating", "guard_flags", "decision", "failure", "signals", "sources", "tool_outcomes"),
        *("content_hash", "judge_version", "judge_status", "reason", "scorer"),
        *("transcript_place", "outcome", "conversation_id", "conversation_key", "wrong_turn_id"),
        *("span_id", "response_id", "environment"),
        "metrics",  # whose explanations go, as test_scorers.py shows
    }
    for table, expiring in expiry.TEXT_COLUMNS.items():
        texts = {
            c.name for c in table.columns if "string" in str(c.type) or "binary" in str(c.type)
        }
        assert texts - labels <= {*expiring}


def test_text_cannot_outlive_scores(bench):
    bench.configure("[retention]\ntext_days = 9\nscores_days = 8")
    assert "text_days must not be more" in bench.quality("upkeep").err
