"""A figure past its threshold is a warning, but an incident only if noise cannot explain it."""

import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from quality_pipeline.monitor.incidents import list_incidents
from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline_tests.monitor.test_day_rules import scored_turns, tool_turns
from quality_pipeline_tests.support import REPOSITORY, shared
from quality_pipeline_tests.workbench import INVENTED, turns

LOW, SPIKE = "rag_low_faithfulness", "rag_ungrounded_spike"
START = datetime(2026, 3, 2, 10, tzinfo=UTC)
NO_BASELINE = "[rules.quality_drop]\nenabled = false\n"

pytestmark = pytest.mark.slow


def answers(good, bad, hours=0, **fields):
    fields["time"] = (START + timedelta(hours=hours)).isoformat()
    return turns(f"g{hours}-", good, **fields) + turns(f"b{hours}-", bad, INVENTED, **fields)


def open_after(bench, records):
    bench.run(records)
    watch(bench.project, Progress(), START + timedelta(30))
    return {(row["app"], row["rule"]) for row in list_incidents(bench.project)}


def test_every_rule_on_a_sample_keeps_its_warning_but_opens_only_on_a_clear_one(bench):
    opened = open_after(
        bench,
        [
            *answers(15, 5, app="unlucky"),
            *answers(10, 10, app="fallen"),
            *answers(600, 200, app="slightly-but-surely"),
            *tool_turns("two-failures", 18, 2),
            *tool_turns("tool-down", 12, 8),
            *scored_turns("few-alike", 15, 5),
            *scored_turns("reranker-down", 8, 12),
        ],
    )
    assert opened == {
        *((app, rule) for app in ("fallen", "slightly-but-surely") for rule in (LOW, SPIKE)),
        ("tool-down", "tool_error_rate"),
        ("reranker-down", "reranker_uniform"),
    }
    rows = bench.rows("from warnings")
    noise = [row for row in rows if (row["app"], row["rule"]) not in opened]
    assert [row for row in rows if "within noise" in row["detail"]] == noise
    assert sorted(row["app"] for row in noise) == ["few-alike", "two-failures", *["unlucky"] * 2]
    assert not any("bot" in row["next_step"] for row in noise)
    assert re.search(r"NOISE +unlucky: rag_low", bench.quality("report").out)


def test_with_a_significance_of_one_every_firing_opens_an_incident(bench):
    bench.configure("[rules]\nsignificance = 1")
    assert open_after(bench, answers(15, 5)) == {("shop", LOW), ("shop", SPIKE)}


def test_a_fall_stays_open_while_the_mean_is_below_its_threshold(bench):
    bench.configure(f"{NO_BASELINE}[rules.{SPIKE}]\nenabled = false")
    assert open_after(bench, answers(10, 10)) == {("shop", LOW)}
    assert open_after(bench, answers(20, 0, hours=5)) == {("shop", LOW)}  # 0.75, within noise
    assert open_after(bench, answers(15, 5, hours=30)) == {("shop", LOW)}
    assert open_after(bench, answers(20, 0, hours=33)) == set()
    assert bench.value("select count(*) from incidents") == 1


def test_a_burst_of_tool_failures_outlasts_its_tail_and_stray_ones_do_not_prolong_it(bench):
    def later(seconds, records):
        return [r | {"id": f"{seconds}{r['id']}", "time": r["time"] + seconds} for r in records]

    burst = tool_turns("shop", 0, 20) + later(600, tool_turns("shop", 18, 2))
    assert open_after(bench, burst) == {("shop", "tool_error_rate")}
    assert "20 of 20" in bench.value("select detail from incidents")
    assert open_after(bench, later(9_000, tool_turns("shop", 18, 2))) == set()


def test_a_busy_app_s_many_windows_share_the_day_s_chance(bench):
    calm = turns("c", 30, app="busy", time="2026-03-02T03:00:00Z", tool_calls=[{"name": "a"}] * 20)
    records = calm + tool_turns("busy", 15, 5) + tool_turns("quiet", 15, 5)
    assert open_after(bench, records) == {("quiet", "tool_error_rate")}


def test_steady_chat_opens_under_one_incident_in_a_hundred_days_and_a_clear_fall_opens_one():
    shared("data/chat")
    command = [
        sys.executable,
        "benchmarks/threshold_noise.py",
        "--days",
        "500",
        "chat",
        "weakest_app",
    ]
    said = subprocess.run(
        command, cwd=REPOSITORY, capture_output=True, text=True, check=True
    ).stdout
    rates = re.findall(r"([\d.]+) false incidents and ([\d.]+) days", said)
    assert [float(false) < 1 < float(warned) for false, warned in rates] == [True, True], said
    (found,) = re.findall(r"70% ungrounded .* on 20 turns: (\d+)%", said)
    assert int(found) >= 95


@pytest.mark.parametrize(("gap_days", "began_hours"), [(1, 1), (3, 73)])
def test_an_incident_says_when_its_run_of_firings_began(bench, gap_days, began_hours):
    bench.configure(NO_BASELINE)
    hours = [0, 24 * gap_days, 24 * gap_days + 20]
    open_after(bench, [record for hour in hours for record in answers(0, 20, hour)])
    open_after(bench, answers(0, 20, hours[-1] + 20))
    began = {row["began_at"] for row in list_incidents(bench.project)}
    assert began == {START + timedelta(hours=began_hours)}
