"""Warnings say which cause grew, through the real stages."""

import json
import random

import pytest
from xopen import xopen

from quality_pipeline.monitor.evaluation import LOOKBACK_DAYS
from quality_pipeline.monitor.incidents import list_incidents
from quality_pipeline.monitor.warnings import stored_firings
from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import WARNINGS
from quality_pipeline_tests.monitor.test_shifts import REFUSAL, START, dated
from quality_pipeline_tests.support import shared
from quality_pipeline_tests.workbench import INVENTED, Workbench, turn

pytestmark = pytest.mark.slow

FAILED_CALL = {"name": "opening_hours", "arguments": {}, "error": "Timed out."}
FLAWS = {
    "retrieval": {"contexts": ["Granite forms when magma cools slowly, deep underground."]},
    "generation": {"answer": INVENTED},
    "tool": REFUSAL | {"contexts": None, "tool_calls": [FAILED_CALL]},
    "provider": {"answer": None, "error": "The server is overloaded."},
}
CASES = {cause: [cause] * 20 for cause in FLAWS} | {"unclear": ["retrieval", "generation"] * 10}
APART = LOOKBACK_DAYS + 3


def two_days(flaws):
    for day, causes in enumerate([["generation"] * 2, flaws]):
        for number in range(50):
            cause = causes[number] if number < len(causes) else "good"
            yield day, turn(f"{cause}-{number}") | FLAWS.get(cause, {})


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    bench = Workbench(tmp_path_factory.mktemp("causes"), None, None)
    bench.run(
        [r for n, case in enumerate(CASES.values()) for r in dated(two_days(case), n * APART)]
    )
    firings = stored_firings(bench.project.open(WARNINGS))
    return {
        name: {f.rule: f for f in firings if (f.day - START).days == number * APART + 1}
        for number, name in enumerate(CASES)
    }


@pytest.mark.parametrize(
    ("cause", "said", "advice"),
    [
        ("retrieval", "retrieval: 20 of 50 turns (40.0%), against 0 of 50", "Fix the search"),
        ("generation", "generation: 20 of 50 turns (40.0%), against 2 of 50", "Fix the prompt"),
        ("tool", "a tool: 20 of 50 turns", "Fix the tool"),
        ("provider", "the model's provider: 20 of 50", "Turn to the model's provider"),
    ],
)
def test_a_fall_gives_its_cause_with_counts_examples_and_a_step(found, cause, said, advice):
    firing = found[cause]["quality_drop"]
    words = firing.words("en")
    assert f"The cause that grew is {said}" in words["detail"]
    assert words["next_step"].startswith(advice)
    assert [name.split("-")[0] for name in firing.turn_ids] == [cause] * 3


@pytest.mark.parametrize("rule", ["rag_low_faithfulness", "rag_ungrounded_spike"])
def test_a_fixed_limit_gives_the_cause_of_most_ungrounded_turns(found, rule):
    for cause in ("retrieval", "generation"):
        assert f"is {cause} in 20 of the 20" in found[cause][rule].words("en")["detail"]


def test_two_causes_at_once_are_counted_and_neither_is_named(found):
    assert len(found["unclear"]) == 3
    for firing in found["unclear"].values():
        assert firing.cause == "unclear"
        assert "by cause: retrieval (10), generation (10)." in firing.words("en")["detail"]


def test_swapped_contexts_and_swapped_answers_of_real_chat_read_differently(bench):
    with xopen(shared("data/chat/mtrag_un.jsonl.zst"), threads=0) as lines:
        chat = [record for record in map(json.loads, lines) if record["app"] == "govt"]
    draw = random.Random(0)

    def traffic(day, swapped=None):
        for record in chat:
            talk = record["id"].split(":")[0]
            if swapped and draw.random() < 0.5:
                others = [r for r in chat if not r["id"].startswith(talk) and r.get(swapped)]
                yield day, record | {swapped: draw.choice(others)[swapped]}
            else:
                yield day, record

    def incidents_after(records):
        bench.run([*dated(records)])
        watch(bench.project, Progress())
        return [row for row in list_incidents(bench.project) if row["rule"] != "feed_silent"]

    first = incidents_after([*traffic(0), *traffic(2, "contexts")])
    second = incidents_after([*traffic(4), *traffic(6, "answer")])
    for incidents, cause, advice in (
        (first, "retrieval", "Fix the search"),
        (second, "generation", "Fix the prompt"),
    ):
        assert {row["cause"] for row in incidents} - {"unclear"} == {cause}
        (fall,) = (row for row in incidents if row["rule"] == "quality_drop")
        assert f"The cause that grew is {cause}" in fall["detail"]
        assert fall["next_step"].startswith(advice)
