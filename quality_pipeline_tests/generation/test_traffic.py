"""Suites from logged traffic: their questions, what they expect, and their erasure."""

import json
from datetime import date

import pytest
from xopen import xopen

from quality_pipeline.evals.loading import read_suite
from quality_pipeline.insights.topics.models import drop_centres
from quality_pipeline.templates.demo import write_demo_project
from quality_pipeline_tests.support import copy_project, shared
from quality_pipeline_tests.workbench import INVENTED, Workbench, turn

pytestmark = pytest.mark.slow

HOURS = {"source": "hours.md", "text": "The shop opens at 09:30 on weekdays."}
RETURNS = {"source": "returns.md", "text": "You can return unused items within 30 days."}
NOISE = {"source": "cookies.md", "text": "This site uses cookies for analytics."}
ODD = 'Is voucher "{{question}}" or ${HOME} valid: no?\n- 2026-01-01 # printed receipt'
# It answers each case as its turn was answered.
LOGGED_BOT = """
import json, pathlib
ANSWERS = json.loads((pathlib.Path(__file__).parent / "answers.json").read_text())
def answer(question, case_id):
    return ANSWERS[case_id]
"""


def asked(prefix, count, question, document, answer=None, **fields):
    given = {"question": question, "contexts": [NOISE, document]} | fields
    return [
        turn(f"{prefix}{n}", answer or document["text"], user_id=f"user-{prefix}{n}", **given)
        for n in range(count)
    ]


def tracked(number):
    order = f"FH-5550{number}"
    call = {"name": "track_order", "arguments": {"order": order}, "result": f"{order} has shipped."}
    question = f"Where is my parcel, order {order}? I am jane.doe{number}@mail.example"
    fields = {"question": question, "contexts": None, "tool_calls": [call]}
    return turn(f"track{number}", f"{order} has shipped.", app="orders", **fields)


def shop():
    before = [
        {"role": "user", "content": "When does the shop open?"},
        {"role": "assistant", "content": HOURS["text"]},
    ]
    parking = {"source": "parking.md", "text": "Parking behind the building is free."}
    return [
        *asked("hours", 14, "When does the shop open?", HOURS),
        *asked("wrong", 2, "When does the shop open?", HOURS, INVENTED),
        *asked("sunday", 3, "And on Sundays?", HOURS, history=before),
        *asked("return", 6, "Can I return unused items?", RETURNS),
        *asked("odd", 4, ODD, RETURNS),
        *asked("park", 4, "Is parking behind the building free?", parking, history=before),
        *asked("kayak", 5, "Do you rent kayaks?", NOISE, "Sorry, I don't have that information."),
        *asked("thanks", 5, "Thanks!", HOURS),
        *map(tracked, range(5)),
    ]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    bench = Workbench(tmp_path_factory.mktemp("built"), None, None)
    bench.run(shop())
    return bench.directory


@pytest.fixture
def shopped(bench, built):
    copy_project(built, bench.directory)
    return bench


def cases(bench, name="traffic"):
    """By question, each with the suite's own checks."""
    suite = read_suite(bench.directory / "evals" / f"{name}.yaml")
    return {case.question: case for case in suite._with_defaults(suite.cases)}


def topics(bench, *options):
    printed = bench.quality("eval", "generate", "--format", "jsonl", *options)
    assert printed.status == 0, printed.err
    return [row for row in printed.rows if row["section"] == "topics"]


def topic_of(bench, turn_id):
    return bench.value(f"select topic_id from turn_topics where turn_id = '{turn_id}'")


def answer_as_logged(bench):
    """Writes a bot that gives each case its turn's answer, documents and calls."""
    rows = bench.rows("select turn_key, answer, contexts, tool_calls from extracted_turns")
    logged = {row.pop("turn_key"): row for row in rows}
    suite = read_suite(bench.directory / "evals" / "traffic.yaml")
    answers = {case.id: logged[case.turn_key] for case in suite.cases}
    (bench.directory / "answers.json").write_text(json.dumps(answers))


def generate_for_logged_bot(bench, *options):
    (bench.directory / "logged.py").write_text(LOGGED_BOT)
    printed = bench.quality("eval", "generate", "--target", "logged.py:answer", *options)
    assert printed.status == 0, printed.err
    answer_as_logged(bench)


def test_each_topic_gets_its_questions_with_what_the_good_answers_agree_on(shopped):
    rows = {row["topic_id"]: row for row in topics(shopped)}

    found = cases(shopped)
    track = "Where is my parcel, order ID_1? I am EMAIL_1"
    parking = "Is parking behind the building free?"
    assert {*found} == {
        "When does the shop open?",
        "Can I return unused items?",
        ODD,
        parking,
        track,
    }
    assert found["When does the shop open?"].expect.given == {
        "decision": "answer",
        "no_fabrication": True,
        "citations_resolve": True,
        "no_placeholders": True,
        "expected_sources": ("hours.md",),
        "response_contains": ("09:30",),
    }
    assert found["Can I return unused items?"].expect.response_contains is None  # too few agree
    assert [said.role for said in found[parking].history] == ["user", "assistant"]
    assert rows[topic_of(shopped, "kayak0")]["left_out"] == "no good answer"
    read = shopped.values("select turn_id from body_access where purpose = 'suite generation'")
    assert {("hours0",), ("track0",)} <= {*read}
    assert ("kayak0",) not in read


def test_a_case_whose_order_number_is_hidden_does_not_need_the_order(shopped):
    printed = shopped.quality("eval", "generate", "--app", "orders")

    (case,) = cases(shopped, "traffic-orders").values()
    text = (shopped.directory / "evals" / "traffic-orders.yaml").read_text()
    assert case.expect.given == {"no_fabrication": True, "no_placeholders": True}
    assert "needs-test-data" in case.tags
    assert "needs-test-data" in printed.out
    assert "in place of ID_1" in text
    assert "#   must_call_tools: [track_order]" in text
    assert not any(secret in text for secret in ("5550", "jane", "mail.example"))


def test_a_model_is_given_the_redacted_documents_and_is_not_expected_to_retrieve(shopped):
    topics(shopped, "--target", "{type: openai, model: m}")

    found = cases(shopped)
    track = found["Where is my parcel, order ID_1? I am EMAIL_1"]
    assert [context.text for context in track.contexts] == ["ID_1 has shipped."]
    assert (track.expect.decision, track.expect.must_call_tools) == ("answer", None)
    assert found[ODD].contexts[1].text == RETURNS["text"]
    assert not any(case.expect.expected_sources for case in found.values())


def test_a_file_is_replaced_only_when_asked_and_then_by_the_same_bytes(shopped):
    path = shopped.directory / "evals" / "traffic.yaml"
    told = shopped.quality("eval", "generate").out
    first = path.read_bytes()
    path.write_bytes(first + b"# mine\n")

    refused = shopped.quality("eval", "generate")

    assert (refused.status, path.read_bytes()) == (2, first + b"# mine\n")
    assert "--force" in refused.err
    assert shopped.quality("eval", "generate", "--force").status == 0
    assert path.read_bytes() == first
    assert "Fill in `target`" in told
    assert b"# Fill in `target`" in first
    assert "CHAT_URL is not set" in shopped.quality("eval", "run").err


def test_size_goes_to_the_busiest_topics_and_the_others_are_named(shopped):
    rows = topics(shopped, "--size", 1)

    assert [*cases(shopped)] == ["When does the shop open?"]
    assert "past --size" in {row["left_out"] for row in rows}
    assert shopped.quality("eval", "generate", "--surface", "none").status == 2


def test_only_the_topics_that_no_suite_covers_are_filled(shopped):
    evals = shopped.directory / "evals"
    evals.mkdir()
    (evals / "broken.yaml").write_text("cases: [")
    (evals / "mine.yaml").write_text(
        "target: {type: http, url: 'http://127.0.0.1:9/chat'}\nexpect: {no_fabrication: true}\n"
        "cases: [{id: a, question: When does your shop open}, {id: b, question: Who is the mayor}]"
    )

    before = topics(shopped, "--coverage")
    assert [row["topic_id"] for row in before if row["existing_cases"]] == [
        topic_of(shopped, "hours0")
    ]
    assert len([*evals.iterdir()]) == 2

    topics(shopped, "--uncovered")
    assert "When does the shop open?" not in cases(shopped, "uncovered")
    assert read_suite(evals / "uncovered.yaml").target.url == "http://127.0.0.1:9/chat"
    drop_centres(shopped.project)  # as an erasure does
    bare = [row["topic_id"] for row in topics(shopped, "--coverage") if not row["existing_cases"]]
    assert bare == [topic_of(shopped, "kayak0")]


def test_an_app_with_a_target_of_its_own_gets_a_suite_of_its_own(shopped):
    shopped.configure(
        '[replay]\ntarget = {type = "python", function = "bot:a"}\n'
        'apps.orders = {type = "python", function = "bot:b"}'
    )

    topics(shopped)

    assert read_suite(shopped.directory / "evals" / "traffic-orders.yaml").target.app == "orders"
    assert {case.tags[0] for case in cases(shopped).values()} == {"shop"}
    assert "--app" in shopped.quality("eval", "generate", "-o", "one.yaml").err


@pytest.mark.parametrize("change", ["none", "renamed", "deleted"])
def test_erasure_names_a_generated_case_and_deletes_its_results(shopped, change):
    generate_for_logged_bot(shopped)
    path = shopped.directory / "evals" / "traffic.yaml"
    if change == "renamed":
        path.write_text(path.read_text().replace(cases(shopped)[ODD].id, "my-own-id"))
        answer_as_logged(shopped)
    case = cases(shopped)[ODD]
    assert shopped.quality("eval", "run").status == 0
    if change == "deleted":
        path.unlink()
    user = shopped.value(f"select user_id from extracted_turns where turn_key = '{case.turn_key}'")

    printed = shopped.quality("erase", "--user", user, "--yes")

    assert (f"{path}: {case.id}" in printed.err) is (change != "deleted")
    for view in ("eval_results", "eval_answers"):
        left = {name for (name,) in shopped.values(f"select case_id from {view}")}
        assert len(left) == 4
        assert case.id not in left


def test_a_gate_from_the_demos_traffic_passes_on_v1_and_fails_on_v2(bench):
    write_demo_project(bench.directory, date(2026, 3, 15))
    bench.run()

    assert bench.quality("eval", "generate").status == 0
    old, new = (
        bench.quality("eval", "run", "traffic", "--prompt-version", version, "--format", "jsonl")
        for version in ("v1", "v2")
    )

    assert (old.status, old.rows[-1]["passed"]) == (0, 50)
    assert (new.status, new.rows[-1]["errors"]) == (1, 0)
    failed = [row["check_name"] for row in new.rows if row["section"] == "failures"]
    assert failed.count("no_fabrication") >= 10
    found = cases(bench).values()
    sources = {source for case in found for source in case.expect.expected_sources or ()}
    assert "shipping/standard.md" in sources
    assert "shipping/old-rates.md" not in sources
    assert ("check_stock",) in {case.expect.must_call_tools for case in found}


@pytest.mark.parametrize(
    ("data", "check"),
    [("chat/mtrag_un", "expected_sources"), ("agents/tau_airline_gpt4o", "must_not_call_tools")],
)
def test_real_logged_answers_pass_the_cases_made_from_them(bench, data, check):
    with xopen(shared(f"data/{data}.jsonl.zst")) as lines:
        bench.run([*map(json.loads, lines)])
    generate_for_logged_bot(bench, "--size", 200)

    printed = bench.quality("eval", "run", "--format", "jsonl")

    assert printed.status == 0, printed.out
    assert sum(check in case.expect.asked for case in cases(bench).values()) >= 30
