import json
from datetime import UTC, datetime, timedelta

import pytest

from quality_pipeline.errors import QualityError
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.ingest import stage as ingest_stage
from quality_pipeline.ingest.posted import keep_lines
from quality_pipeline.monitor.watch import watch
from quality_pipeline.pipeline import days_behind
from quality_pipeline.privacy.erasure import erase, search, state_rows, steps
from quality_pipeline.privacy.erasure.search import ErasureScope
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.stage import SCORING
from quality_pipeline.warehouse import catalogue, tombstones
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.files import Files
from quality_pipeline.warehouse.shard_results import SHARD_FOLDER, Shard
from quality_pipeline.warehouse.state_tables import METADATA
from quality_pipeline_tests.formats.traces.spans import TRACE, span
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.triage import shop
from quality_pipeline_tests.workbench import INVENTED, turn, turns

MARKER, USER = "Zanzibarquartz", "ann@example.com"
SECRET = f"{MARKER} delivers every parcel by submarine."
TRACES = MARKER, USER, "ann-turn", "ann-chat", TRACE

pytestmark = pytest.mark.slow


def hers(number, **fields):
    own = {"user_id": USER, "session_id": "ann-chat", "question": f"Is {MARKER} open?"}
    return turn(f"ann-turn{number}", SECRET, **own | fields)


def her_trace():
    def attributes(values):
        return [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]

    root = {"openinference.span.kind": "CHAIN", "input.value": "Hi", "output.value": SECRET}
    spans = [span(1, 0, {}), span(2, 1, {})]
    spans[0]["attributes"] = attributes(root | {"user.id": USER})
    spans[1]["attributes"] = attributes({"openinference.span.kind": "TOOL", "input.value": MARKER})
    return [{"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]} for one in spans]


def erase_her(bench):
    return erase(bench.project, "user_id", USER, None, Progress())


def ids(bench):
    return {name for (name,) in bench.values("select event_id from raw_events")}


def test_a_marker_is_in_no_stored_byte_and_stays_out(bench, server, storage):
    """FAULTS row 25."""
    bench.configure(server.settings() + storage)
    others = turns("bob", 20, INVENTED, user_id="bob", contexts=["We sell lamps."])
    twin = turn("twin", user_id="bob")
    log = bench.drop(
        [
            *(hers(number, time="2026-03-02T10:00:01Z") for number in range(5)),
            *(twin, twin | {"id": "ann-turn-twin", "user_id": USER}),
            *(hers(6), turn("ann-turn6", "A revision that names nobody.")),
            *(hers(7, user_id=None, contexts=[SECRET]), *her_trace(), *others),
            {
                "message": f"ThrottlingException for {USER}: {MARKER}",
                "time": "2026-03-02T10:00:00Z",
            },
        ]
    )
    with log.open("a") as file:
        file.write(f'{{"user_id": "{USER}", "answer": "{MARKER} cut\n{{"answer": "of bob, cut\n')
    bench.run()
    project = bench.project
    watch(project, Progress(), datetime(2026, 3, 2, 11, tzinfo=UTC))
    assert bench.quality("rate", "ann-turn0", "down", "--reason", MARKER).status == 0
    assert bench.quality("correct", "ann-turn1", "1", "supported").status == 0
    bench.drop([hers(8, day="2026-03-09")])
    ingest_stage.ingest(project, [], Progress())  # and not extracted
    keep_lines(project, [json.dumps(t).encode() for t in (hers(9), turn("posted", contexts=[]))])
    (next(project.incoming.glob("posted/*")) / "101010000000-ab.partial").write_text(MARKER)
    Files(project.warehouse).write("_handover/run/rows.parquet", MARKER.encode())
    Files(project.warehouse).write("raw_events/day=2026-03-02/orphan.parquet", MARKER.encode())
    if not storage:
        (project.state_directory / "warehouse/raw_events/day=2026-03-02/a#1").write_text(MARKER)
    kept = "from judged_scores where turn_id ^@ 'bob' or turn_id = 'twin' order by turn_id"
    scores, calls, before = bench.rows(kept), len(server.seen), places_with(bench, MARKER)
    assert "ann-turn" in str(bench.rows("select turn_ids from warnings"))
    for place in ("raw_events", "extracted_turns", "judged_scores"):
        assert place in str(before)
    assert ("postgres/judge_replies" if storage else "state.db") in str(before)

    printed = bench.quality("erase", "--user", USER, "--yes", "--format", "jsonl")

    assert printed.status == 0, printed.err
    counts = {row["place"]: row["count"] for row in printed.rows}
    assert (counts["raw_events"], counts["extracted_turns"], counts["ratings"]) == (14, 9, 1)
    assert (str(log) in printed.err, "backups" in printed.err) == (True, True)
    assert places_with(bench, *TRACES) == []
    assert bench.rows(kept) == scores
    assert (
        bench.value("select count(*) from judge_replies semi join extracted_turns using (turn_key)")
        == 21
    )
    assert bench.values("select sum(turns), sum(graded) from daily_aggregates") == [(22, 21)]
    assert (
        bench.value("select len(turn_ids) from warnings where rule = 'rag_low_faithfulness'") == 3
    )
    assert bench.value("select count(*) from rejected_records where text like '%of bob%'") == 1

    log.rename(log.with_name("again.jsonl"))
    (log.parent / "again.csv").write_text(
        f"user_id,question,answer,time\n{USER},Hi,{SECRET},2026-03-02T10:00:00Z\n"
        f"{USER},Undated,{SECRET},\n{USER},Hi,{SECRET},no time\n"
    )
    assert bench.run().counts["erased"] == 14
    assert places_with(bench, *TRACES) == []
    assert (len(server.seen), days_behind(project)) == (calls, [])


def test_every_table_is_classified(bench):
    handled = [*state_rows.rules(bench.project, ErasureScope([])), *state_rows.IMPERSONAL]
    handled += state_rows.OF_TOPICS
    assert sorted(table.name for table in handled) == sorted(METADATA.tables)
    keyed = [table for table in catalogue.TABLES if "turn_key" in table.schema.names]
    assert {*keyed} == {
        *steps.TURN_TABLES,
        catalogue.CONVERSATIONS,
        catalogue.TURN_TOPICS,
    }  # which have steps of their own


def test_it_shows_first_and_asks_for_the_app(bench):
    planning = turn("plan", "", trace_id="t", is_synthesis=False)
    bench.run([turn("a", trace_id="t"), turn("a", app="blog"), planning, turn("b", session_id="s")])
    (old_copy := bench.project.state_directory / "moved-20260302T100000").mkdir()
    shown = bench.quality("erase", "--session", "s")
    assert str(old_copy) in shown.err
    assert (shown.status, "raw_events" in shown.out, "--yes" in shown.err) == (2, True, True)
    assert "Name one with --app" in bench.quality("erase", "--turn", "a", "--yes").err
    for wrong in ([], ["--user", " "], ["--user", "a", "--user", "b"]):
        assert bench.quality("erase", *wrong, "--yes").status == 2
    assert "Nothing stored matches" in bench.quality("erase", "--user", "nobody").err
    assert (len(bench.rows("from raw_events")), tombstones.last_erasure(bench.project.state)) == (
        4,
        None,
    )

    assert bench.quality("erase", "--turn", "a", "--app", "shop", "--yes").status == 0

    assert bench.values("select app from extracted_turns where turn_id = 'a'") == [("blog",)]
    assert days_behind(bench.project) == []
    assert "has been erased" in bench.quality("rate", "a", "up", "--app", "shop").err
    assert bench.quality("rate", "a", "up", "--app", "blog").status == 0


def test_later_conversations_are_kept_and_earlier_ones_are_not(bench):
    tomorrow = (datetime.now(UTC) + timedelta(1)).date()
    bench.run([turn("bob"), hers(0, day=str(tomorrow))])
    erase_her(bench)
    first, second = her_trace()
    bench.run([second, hers(1, time=datetime.now(UTC).isoformat()), hers(2)])
    assert ids(bench) == {"bob", "ann-turn1", TRACE}
    bench.drop([first])  # only now is the trace known to be hers
    assert "erasure has been finished" in bench.quality("run").err
    assert ids(bench) == {"bob", "ann-turn1"}
    assert places_with(bench, TRACE, "ann-turn0", "ann-turn2") == []


def test_replays_fixtures_and_their_results_go(bench):
    shop.open_shop(bench)
    for name, shelf in (("bad", "regressions"), ("good", "golden")):
        assert bench.quality("replay", name, "--prompt-version", "v1").status == 0
        assert bench.quality("promote", name, "--to", shelf).status == 0
    (active,) = bench.directory.glob("evals/regressions/*")
    active.write_text(shop.rebuilt(active.read_text()))
    assert bench.quality("activate", "bad").status == 0
    bench.quality("eval", "run")
    assert all(bench.rows(f"from {view}") for view in ("eval_results", "eval_answers"))

    printed = bench.quality("erase", "--user", "u-4471", "--yes")

    assert ([*bench.directory.glob("evals/*/*")], str(active) in printed.err) == ([active], True)
    assert places_with(bench, *shop.PERSONAL) == []
    assert not any(bench.rows(f"from {v}") for v in ("eval_results", "eval_answers", "replays"))


@pytest.mark.parametrize("step", ["recompute", "scrub"])
def test_an_interrupted_erasure_is_finished_by_upkeep(bench, monkeypatch, step):
    bench.run([hers(0), hers(1, user_id=None), turn("bob")])
    with monkeypatch.context() as patched:
        patched.setattr(steps, step, None)
        with pytest.raises(TypeError):
            erase_her(bench)
    assert "Erasure" in bench.quality("status").out
    (old_copy := bench.project.state_directory / "moved-20260302T100000").mkdir()
    printed = bench.quality("upkeep")
    assert (printed.status, str(old_copy) in printed.err) == (0, True)
    assert "Erasure" not in bench.quality("status").out
    assert (places_with(bench, *TRACES), tombstones.unfinished(bench.project.state)) == ([], {})
    assert bench.value("select turns from daily_aggregates") == 1


@pytest.mark.parametrize("table", steps.TURN_TABLES, ids=lambda table: table.name)
def test_a_run_that_is_about_to_commit_brings_nothing_back(bench, monkeypatch, table):
    commit, waiting = StoredTable.commit, [table]

    def overtaken(stored, rows, *rest, **options):
        if stored.table in waiting and rows.height:
            waiting.clear()
            erase_her(bench)
        commit(stored, rows, *rest, **options)

    monkeypatch.setattr(StoredTable, "commit", overtaken)
    bench.run([hers(0), turn("bob")])
    assert (waiting, places_with(bench, *TRACES)) == ([], [])
    assert bench.values("select turns, graded from daily_aggregates") == [(1, 1)]


def test_a_turn_that_is_extracted_during_the_search_is_found(bench, monkeypatch):
    bench.drop([hers(0), turn("bob")])
    ingest_stage.ingest(project := bench.project, [], Progress())
    unextracted = search._unextracted

    def overtaken(*given):
        EXTRACTION.advance(project, days_behind(project), Progress())
        return unextracted(*given)

    monkeypatch.setattr(search, "_unextracted", overtaken)
    erase_her(bench)
    assert (ids(bench), places_with(bench, *TRACES)) == ({"bob"}, [])


@pytest.mark.parametrize("stage", [EXTRACTION, SCORING], ids=lambda stage: stage.output.name)
def test_a_worker_that_was_overtaken_hands_nothing_over(bench, monkeypatch, stage):
    bench.drop([hers(0)])
    ingest_stage.ingest(project := bench.project, [], Progress())
    days, results = days_behind(project), stage.shard_results(project, "run")
    if stage is SCORING:
        EXTRACTION.advance(project, days, Progress())
    offer = results.offer
    monkeypatch.setattr(results, "offer", lambda *given: erase_her(bench) and offer(*given))
    with pytest.raises(QualityError, match="an erasure"):
        stage.sharding.offer(stage.work(project, days, Progress()), Shard(0, 1), results)
    assert Files(project.warehouse).sizes(SHARD_FOLDER) == {}


def test_a_reply_in_flight_is_not_saved(bench, server):
    server.script = lambda seen: erase_her(bench) and None
    bench.run([hers(0)])
    assert (len(server.seen), places_with(bench, *TRACES)) == (1, [])


def test_an_open_batch_saves_no_reply_for_an_erased_turn(bench, server):
    bench.configure(server.settings("batch = true"))
    bench.run([hers(0), turn("bob")])
    erase_her(bench)
    assert bench.values("select turns, pending from daily_aggregates") == [(1, 1)]
    server.finish_batch(*server.batches)
    bench.run()
    assert (places_with(bench, *TRACES), bench.value("select graded from daily_aggregates")) == (
        [],
        1,
    )


@pytest.mark.parametrize("name", [USER, "auth0|17", "Zoë Adams", "a/b:c", "42", "李😀"])
def test_an_id_is_found_in_a_broken_line(name):
    quoted = json.dumps({"user_id": name})
    for line in (quoted[:-1], json.dumps({"request": quoted}), f"a,{name},b", f"x\t{name}\n"):
        assert tombstones.mention(name) in tombstones.mentions_in(line)
    assert tombstones.mention(name) not in tombstones.mentions_in(f'"x{name}0"')
