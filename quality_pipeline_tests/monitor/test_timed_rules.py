"""The rules that the timer runs, and the judge's health. Their details are read in Indonesian."""

import json
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline.monitor.rules import TIMED_RULES
from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.state_tables import RATINGS
from quality_pipeline_tests.evals.suites import case, write_bot, write_file, write_suite
from quality_pipeline_tests.judge_server import completion, failure
from quality_pipeline_tests.workbench import GROUNDED, turn, turns

INDONESIAN = '[rules]\nlanguage = "id"\n'

pytestmark = pytest.mark.slow


def open_after_tick(bench, rule, now=None):
    watch(bench.project, progress := Progress(), now)
    assert progress.notes == []
    query = f"select subject, detail from incidents where rule = '{rule}' and status = 'open'"
    return dict(bench.values(query))


def switch_off(bench, rule, settings=""):
    bench.configure(f"{settings}\n[rules.{rule}]\nenabled = false")
    bench.run()
    return open_after_tick(bench, rule)


def run_schedule(bench, name):
    definitions = build_definitions(bench.directory)
    schedule = definitions.resolve_schedule_def(name)
    assert schedule.default_status is dg.DefaultScheduleStatus.RUNNING
    with open_instance(bench.project) as instance:
        (request,) = schedule.evaluate_tick(dg.build_schedule_context(instance)).run_requests
        job = definitions.resolve_job_def(schedule.job_name)
        assert job.execute_in_process(request.run_config, instance, tags=request.tags).success


def distinct_turns(prefix, count, **fields):
    """Equal turns would share one call to the judge."""
    return [turn(f"{prefix}{n}", question=f"{prefix} {n}?", **fields) for n in range(count)]


def test_a_feed_is_silent_once_twenty_usual_turns_are_missed_outside_its_quiet_hours(bench):
    def office(app, per_hour):
        times = [f"2026-03-0{day}T{hour}:30:00Z" for day in (2, 3, 4, 5) for hour in (10, 11)]
        return [t for time in times for t in turns(time, per_hour, app=app, time=time)]

    def silent_at(hour):
        return open_after_tick(bench, "feed_silent", datetime(2026, 3, 6, hour, tzinfo=UTC))

    settings = f"[judge]\nenabled = false\n{INDONESIAN}[rules.feed_silent]\n"
    bench.configure(settings + 'ignore = ["retired"]')
    new = turns("n", 50, app="new", time="2026-03-05T10:30:00Z")
    bench.run(office("busy", 20) + office("calm", 19) + office("retired", 20) + new)
    assert silent_at(11) == {}  # the night, and the hour that logs may take
    (found,) = silent_at(12).items()
    assert found[0] == "busy"
    assert "selama 24,5 jam, sejak 2026-03-05 11:30 UTC. Biasanya ada sekitar 20" in found[1]
    bench.run([turn("back", app="busy", time="2026-03-06T12:30:00Z")])
    assert silent_at(13).keys() == {"calm"}
    bench.configure(settings + "enabled = false")
    bench.run()
    assert silent_at(13) == {}


def test_the_timer_job_finds_a_failed_nightly_gate_with_no_data(bench):
    bench.configure(INDONESIAN)
    target = write_bot(bench, "return 'At nine.' if prompt_version == 'v1' else 'At ten.'")
    variants = [{"prompt_version": "v1"}, {"prompt_version": "v2"}]
    write_suite(bench, [case("a", response_contains=["nine"])], target=target, variants=variants)
    assert bench.quality("eval", "run").status == 1
    assert open_after_tick(bench, "eval_regression") == {}  # a run at a desk pages no one
    run_schedule(bench, "nightly_exams")
    run_schedule(bench, "rule_timer")
    (warning,) = bench.rows("from warnings")
    assert (warning["subject"], warning["severity"]) == ("shop prompt_version=v2", "critical")
    assert "dari 1 kasus, 1 gagal" in warning["detail"]
    assert bench.values("select rule, status from incidents") == [("eval_regression", "open")]
    assert switch_off(bench, "eval_regression") == {}


def test_mrr_that_falls_by_more_than_the_tolerance(bench):
    def rank(hits, *options):
        write_file(bench, "hits.json", json.dumps(hits))
        bench.quality("eval", "run", *options)

    def tolerate(fall):
        bench.configure(f"{INDONESIAN}[rules.eval_regression]\nmrr_tolerance = {fall}")
        return open_after_tick(bench, "eval_regression")

    read = "json.loads(pathlib.Path(__file__).with_name('hits.json').read_text())"
    write_file(bench, "search.py", f"import json, pathlib\ndef search(query): return {read}")
    suite = {"name": "search", "queries": [{"query": "q", "expected": ["a"]}]}
    target = {"type": "python", "function": "search.py:search"}
    write_file(bench, "search.yaml", json.dumps(suite | {"target": target}))
    rank(["a", "b"], "--update-baseline")
    rank(["b", "a"])
    assert tolerate(0.5) == {}
    assert "MRR search adalah 0,500" in tolerate(0.49)["search"]
    rank(["a", "b"])
    assert tolerate(0) == {}


def test_a_rating_that_comes_after_its_turn_fires_without_a_run(bench):
    bench.run([turn("t")])
    rating = {"turn_id": "t", "rating": "down", "reason": "wrong_data", "source": "api"}
    with bench.project.state.transaction() as connection:
        connection.execute(RATINGS.insert(), rating | {"time": datetime.now(UTC)})
    assert "Examples: t." in open_after_tick(bench, "wrong_data_reports")["shop"]
    later = datetime.now(UTC) + timedelta(hours=25)
    assert open_after_tick(bench, "wrong_data_reports", later) == {}


def test_a_judge_that_fails_or_is_disputed_too_often(bench, server):
    def script(seen):
        if "broken" in seen.text:
            return completion("no JSON")
        return completion(contrary(seen)) if "contrary" in seen.text else None

    def app(name, kind, count):
        return distinct_turns("fine", 20 - count, app=name) + distinct_turns(kind, count, app=name)

    server.script = script
    bench.configure(server.settings(INDONESIAN))
    errors = app("errors", "broken", 5) + app("errors-at-limit", "broken", 1)
    disputes = app("disputes", "contrary", 10) + app("disputes-at-limit", "contrary", 4)
    bench.run(errors + disputes + app("errs", "broken", 2) + app("doubts", "contrary", 5))
    fired = bench.values("select subject from warnings where rule = 'judge_unhealthy'")
    assert sorted(fired) == [("disputes",), ("doubts",), ("errors",), ("errs",)]
    found = open_after_tick(bench, "judge_unhealthy")
    assert found.keys() == {"errors", "disputes"}
    assert "Penilai gagal pada 5 dari 20" in found["errors"]
    assert "10 dari 20 giliran yang dinilai (50,0%)" in found["disputes"]
    assert switch_off(bench, "judge_unhealthy", server.settings()) == {}


def contrary(seen):
    ruling = {"evidence": "", "explanation": "Why.", "verdict": "unsupported"}
    return seen.fair() | {"claims": dict.fromkeys(seen.data["claims"], ruling)}


def test_a_backlog_of_twenty_turns(bench, server):
    server.script = lambda seen: failure(503)
    bench.configure(server.settings(f"max_retries = 0\n{INDONESIAN}"))
    bench.run(distinct_turns("a", 19))
    assert open_after_tick(bench, "judge_unhealthy") == {}
    bench.run(distinct_turns("b", 1))
    assert "20 giliran menunggu" in open_after_tick(bench, "judge_unhealthy")["judge"]
    server.script = lambda seen: None
    bench.run()
    assert open_after_tick(bench, "judge_unhealthy") == {}


def test_a_spent_budget(bench, server):
    prices = "input_usd_per_million = 1000\noutput_usd_per_million = 1000"
    bench.configure(server.settings(f"daily_budget_usd = 0.01\n{prices}\n{INDONESIAN}"))
    bench.drop([turn("t")])
    assert bench.quality("run").status == 3
    assert "penilai sebesar $0,01" in open_after_tick(bench, "judge_unhealthy")["judge"]


def test_drift_is_opt_in_and_is_checked_once_a_day(bench, server):
    def check(hours, changed):
        questions = [f"q {n}?" for n in range(changed)]
        server.script = lambda seen: (
            seen.data["question"] in questions and completion(contrary(seen))
        )
        return open_after_tick(bench, "judge_drift", datetime.now(UTC) + timedelta(hours=hours))

    bench.run(distinct_turns("q", 20))
    assert (check(0, 20), len(server.seen)) == ({}, 20)
    bench.configure(server.settings(f"{INDONESIAN}[rules.judge_drift]\nenabled = true"))
    bench.run()
    assert (check(0, 2), len(server.seen)) == ({}, 40)
    assert (check(23, 3), len(server.seen)) == ({}, 40)
    assert check(24, 3) == {}  # past the limit, but within noise
    assert "pada 3 dari 20" in bench.value("select detail from warnings where rule = 'judge_drift'")
    (detail,) = check(48, 7).values()
    assert "pada 7 dari 20 putusan" in detail
    assert bench.value("select min(faithfulness) from judged_scores") == 1
    assert check(72, 0) == {}


def test_a_timed_rule_that_raises_keeps_its_incident_open(bench, monkeypatch):
    def broken(project, now):
        raise KeyError(GROUNDED)

    now = datetime.now(UTC).isoformat()
    bench.run([turn("t", time=now, rating="down", rating_reason="Incorrect")])
    watch(bench.project, Progress())
    rules = [TIMED_RULES[0]._replace(read=broken), *TIMED_RULES[1:]]
    monkeypatch.setattr("quality_pipeline.monitor.evaluation.TIMED_RULES", rules)
    watch(bench.project, progress := Progress())
    assert "The rule wrong_data_reports raised KeyError" in progress.notes[0]
    assert bench.values("select rule, status from incidents order by id") == [
        ("wrong_data_reports", "open"),
        ("rule_failed", "open"),
    ]
