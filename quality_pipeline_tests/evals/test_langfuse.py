import pytest
from msgspec.structs import replace

from quality_pipeline.errors import QualityError, TargetError, UsageError
from quality_pipeline.evals.cases import Case, Expect, Passage, Said
from quality_pipeline.evals.langfuse import (
    LangfuseSettings,
    read_cases,
    set_archived,
    upsert_item,
    write_run,
)
from quality_pipeline.evals.results import CaseResult, Run, target_error
from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import CheckResult
from quality_pipeline_tests.evals.suites import case, write_bot, write_suite
from quality_pipeline_tests.langfuse_server import LangfuseServer, refusal
from quality_pipeline_tests.workbench import turn

NAME = "billing/Q3 & more"
SETTINGS = LangfuseSettings(NAME)
CASES = [Case("a", "Revenue?", "42"), Case("b", "Costs?")]
CHECKS = [
    CheckResult("response_contains", "failed", reason="no $"),
    CheckResult("faithfulness", "scored", 0.5),
    CheckResult("rubric", "error", reason="no judge"),
]
RUN = Run(
    [CaseResult("a", CHECKS, turn=Turn(answer="42")), target_error("b", TargetError("HTTP 503"))],
    prompt_version="v2",
)


@pytest.fixture
def langfuse(monkeypatch):
    monkeypatch.setattr("quality_pipeline.evals.langfuse.client.FIRST_PAUSE_SECONDS", 0.001)
    with LangfuseServer() as server:
        server.set_environment(monkeypatch)
        yield server


def test_every_page_is_read_in_order_without_archived_items(langfuse):
    langfuse.lists_archived = True
    for number in range(120):
        langfuse.add_item(NAME, f"i{number}", input=f"Question {number}?")
    langfuse.add_item(NAME, "old", input="Old?", status="ARCHIVED")
    langfuse.add_item("other", "other", input="Other?")
    assert read_cases(SETTINGS) == [Case(f"i{n}", f"Question {n}?") for n in range(120)]


@pytest.mark.parametrize(
    "given",
    [
        {"query": "Revenue?", "plan": "pro"},
        {"topic": "Revenue?"},
        [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Revenue?"}],
        {"messages": [{"role": "user", "content": [{"type": "text", "text": "Revenue?"}]}]},
    ],
)
def test_the_usual_shapes_of_an_item(langfuse, given):
    langfuse.add_item(NAME, "i", input=given, expectedOutput=42, metadata="a note")
    assert [(case.question, case.reference) for case in read_cases(SETTINGS)] == [
        ("Revenue?", "42")
    ]


def test_an_upserted_case_comes_back_once(langfuse):
    given = {"history": (Said("user", "Hi"),), "contexts": (Passage("42", "q3.pdf"),)}
    case = replace(CASES[0], vars={"n": 1}, tags=("t",), expect=Expect(correctness=0.5), **given)
    assert upsert_item(SETTINGS, CASES[0]) == upsert_item(SETTINGS, case, "trace")
    assert upsert_item(LangfuseSettings("other"), case) != upsert_item(SETTINGS, case)
    assert read_cases(SETTINGS) == [case]


def test_upserting_brings_an_archived_item_back(langfuse):
    langfuse.items[upsert_item(SETTINGS, CASES[0])]["status"] = "ARCHIVED"
    upsert_item(SETTINGS, CASES[0])
    assert read_cases(SETTINGS) == CASES[:1]


def test_a_suite_runs_its_dataset_and_a_removed_case_stays_removed(langfuse, bench):
    langfuse.add_item(NAME, "kept", input="When?")
    keys = {
        "target": write_bot(bench, "return 'At nine.'"),
        "expect": {"response_contains": ["nine"]},
        "langfuse": {"dataset": NAME, "write": True},
    }
    for cases in ([{"id": "own", "question": "And when?"}], []):
        write_suite(bench, cases, **keys)
        assert bench.quality("eval", "run").status == 0
    assert [span["name"] for span in langfuse.spans.values()] == ["own", "kept", "kept"]
    assert [score["value"] for score in langfuse.scores.values()] == [1] * 6
    assert [case.id for case in read_cases(SETTINGS)] == ["kept", "own"]


@pytest.mark.parametrize("version", [3, 4])
def test_a_run_is_linked_to_its_items_and_errors_are_no_scores(langfuse, version):
    langfuse.version = version
    langfuse.add_item(NAME, "a", input="Revenue?")
    write_run(SETTINGS, "r1", "billing", CASES, RUN)
    first, second = langfuse.spans.values()
    assert langfuse.items["a"]["input"] == "Revenue?"
    assert [span["langfuse.experiment.item.id"] for span in (first, second)] == [*langfuse.items]
    assert first["langfuse.experiment.item.root_observation_id"] == first["spanId"]
    assert first["langfuse.experiment.metadata.prompt_version"] == "v2"
    assert second["langfuse.observation.status_message"] == "HTTP 503"
    linked = [item["traceId"] for item in langfuse.run_items]
    assert linked == ([*langfuse.spans] if version == 3 else [])
    scores = {score["name"]: score["value"] for score in langfuse.scores.values()}
    assert scores == {"response_contains": 0, "faithfulness": 0.5, "passed": 0}
    assert {score["traceId"] for score in langfuse.scores.values()} == {first["traceId"]}


@pytest.mark.parametrize(("version", "lists_archived"), [(3, True), (3, False), (4, False)])
@pytest.mark.parametrize(("archived", "active"), ["ab", "ba"])
def test_an_archived_item_is_left_out_with_a_note(
    langfuse, bench, version, lists_archived, archived, active
):
    langfuse.version, langfuse.lists_archived = version, lists_archived
    cases = [case(name, response_contains=["nine"]) for name in "ab"]
    keys = {"langfuse": {"dataset": NAME, "write": True}}
    write_suite(bench, cases, answers=[turn("a"), turn("b")], **keys)
    bench.quality("eval", "run")
    items = {item["metadata"]["case_id"]: item["id"] for item in langfuse.items.values()}
    set_archived(SETTINGS, items[archived], True)
    langfuse.spans.clear()
    langfuse.run_items.clear()
    printed = bench.quality("eval", "run")
    assert printed.status == 0
    assert f"link to the experiment: {archived}" in " ".join((printed.out + printed.err).split())
    sent = {
        span["name"]: span.get("langfuse.experiment.item.id") for span in langfuse.spans.values()
    }
    assert sent == {archived: None, active: items[active]}
    assert [link["datasetItemId"] for link in langfuse.run_items] == [items[active]] * (
        version == 3
    )
    assert langfuse.items[items[archived]]["status"] == "ARCHIVED"


def test_an_item_that_is_archived_during_the_write_costs_only_its_link(langfuse, monkeypatch):
    langfuse.version, run = 3, Run(RUN.cases)
    write_run(SETTINGS, "r1", "billing", CASES, run)
    page = langfuse._page({"datasetName": NAME})
    monkeypatch.setattr(langfuse, "_page", lambda _: page)
    next(iter(langfuse.items.values()))["status"] = "ARCHIVED"
    write_run(SETTINGS, "r2", "billing", CASES, run)
    assert [link["runName"] for link in langfuse.run_items].count("billing r2") == 1
    assert run.notes[0].endswith(": a")


def test_writing_again_sends_only_changed_items(langfuse):
    write_run(SETTINGS, "r1", "billing", CASES, RUN)
    langfuse.seen.clear()
    write_run(SETTINGS, "r1", "billing", [CASES[0], Case("b", "Costs now?")], RUN)
    written = [seen.body["input"] for seen in langfuse.seen if seen.path.endswith("/dataset-items")]
    assert written == [{"question": "Costs now?"}]
    assert (len(langfuse.items), len(langfuse.spans), len(langfuse.scores)) == (2, 2, 3)


def test_a_large_run_is_split_to_fit(langfuse):
    checks = [CheckResult(f"check {n}", "failed", reason="é" * 900) for n in range(200)]
    results = [CaseResult("a", checks, n, Turn(answer="é" * 200_000)) for n in range(20)]
    write_run(SETTINGS, "r1", "billing", CASES, Run(results))
    assert (len(langfuse.spans), len(langfuse.scores)) == (20, 20 * 201)


def test_partial_errors_are_retried_or_reported(langfuse):
    statuses = {"faithfulness": [500, 201], "passed": [400], "response_contains": [201]}
    langfuse.score_status = lambda score: statuses[score["name"]].pop(0)
    with pytest.raises(QualityError, match="refused 1 of the scores: 400"):
        write_run(SETTINGS, "r1", "billing", CASES, RUN)
    assert len(langfuse.scores) == 2


def test_retry_after_is_honoured_within_a_limit(langfuse, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    langfuse.add_item(NAME, "i", input="Revenue?")
    langfuse.interruptions = [refusal(429, "slow", **{"Retry-After": 7}), refusal(502, "down")]
    assert (len(read_cases(SETTINGS)), pauses[0]) == (1, 7)
    langfuse.interruptions = [refusal(429, "slow", **{"Retry-After": 86_400})]
    with pytest.raises(QualityError, match="asks to wait 86400 s"):
        read_cases(SETTINGS)
    langfuse.interruptions = [refusal(500, "down")] * 6
    with pytest.raises(QualityError, match="failed 6 times"):
        read_cases(SETTINGS)


def test_mistakes_are_named(langfuse, monkeypatch):
    with pytest.raises(UsageError, match="has no dataset"):
        read_cases(SETTINGS)
    assert read_cases(LangfuseSettings(NAME, write=True)) == []
    for expect, message in [({"rubrik": "x"}, "rubric"), ({"python": "a.py:f"}, "runs code")]:
        langfuse.add_item(NAME, "i", input="Revenue?", metadata={"expect": expect})
        with pytest.raises(UsageError, match=f"item 'i'.*{message}"):
            read_cases(SETTINGS)
    for secret, message in [("wrong", "refuses LANGFUSE_PUBLIC_KEY"), ("", "in the environment")]:
        monkeypatch.setenv("LANGFUSE_SECRET_KEY", secret)
        with pytest.raises(UsageError, match=message):
            read_cases(SETTINGS)
