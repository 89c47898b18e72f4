"""Suites that the LLM writes about documents."""

import pytest

from quality_pipeline.evals.loading import read_suite
from quality_pipeline_tests.judge_server import completion, failure

pytestmark = pytest.mark.slow

FACTS = {
    "returns": "You can return unused items within 30 days of delivery.",
    "shipping": "Standard shipping takes 4 business days in the country.",
    "parking": "Parking behind the building costs $3 for the whole day.",
    "repairs": "Repairs of broken zips take 2 weeks in our own workshop.",
}
BOT = f"""
def answer(question):
    for name, fact in {FACTS}.items():
        if name in question and "kayaks" not in question:
            return {{"answer": fact, "contexts": [{{"source": f"kb/{{name}}.pdf", "text": fact}}]}}
    return "Sorry, I don't have that information."
"""
PRICES = "input_usd_per_million = 1000\noutput_usd_per_million = 0\nconcurrency = 1\n"


def author(seen):
    """It asks one question of a passage, and finds an answer only where a passage has kayaks."""
    if "passages" in seen.data:
        is_answered = any("kayaks" in passage["text"] for passage in seen.data["passages"])
        return completion({"explanation": "Why.", "is_answered": is_answered})
    if not (passage := seen.data.get("passage")):
        return None
    if '"reference"' not in seen.body["messages"][0]["content"]:
        return completion({"question": f"Are kayaks part of {passage['title']}?"})
    question = f"What is the rule on {passage['title']}?"
    return completion({"question": question, "reference": passage["text"]})


def about(name, reply, *, judging=False):
    """The author, but for one document."""

    def script(seen):
        is_it = FACTS[name] in seen.text and ("claims" in seen.data) == judging
        return reply if is_it and "passages" not in seen.data else author(seen)

    return script


@pytest.fixture
def generate(bench, server):
    (bench.directory / "docs").mkdir()
    for name, fact in FACTS.items():
        (bench.directory / "docs" / f"{name}.md").write_text(fact)
    (bench.directory / "bot.py").write_text(BOT)
    server.script = author

    def command(*options):
        usual = "docs", "--size", 5, "--target", "bot.py:answer", "--format", "jsonl"
        return bench.quality("eval", "generate", *usual, *options)

    return command


def written(bench):
    return read_suite(bench.directory / "evals" / "documents.yaml").cases


def dropped(printed):
    return {row["reason"]: row["cases"] for row in printed.rows if row["section"] == "dropped"}


def test_the_suite_spans_the_documents_runs_as_it_is_and_says_who_wrote_it(bench, server, generate):
    (bench.directory / "docs" / "terms.pdf").write_text("%PDF")

    printed = generate("--format", "table")

    *answerable, other = written(bench)
    assert {case.expect.expected_sources[0]: case.reference for case in answerable} == FACTS
    assert (other.expect.decision, other.tags) == ("abstain", ("model-written", "unanswerable"))
    assert all(case.id.startswith("model-written-") for case in answerable)
    assert "Left out terms.pdf: it is a PDF" in printed.err
    assert "Made 10 calls" in printed.out
    assert "4 about 4 documents, and 1 unanswerable" in printed.out
    run = bench.quality("eval", "run", "--tag", "model-written")
    assert run.status == 0, run
    assert "A model wrote 5 of the cases" in run.out


def test_a_rerun_pays_nothing_and_writes_the_same(bench, server, generate):
    generate()
    first, calls = written(bench), len(server.seen)

    assert generate().status == 2
    assert generate("--force").status == 0
    assert (written(bench), len(server.seen)) == (first, calls)


def says(question, reference=FACTS["parking"]):
    return completion({"question": question, "reference": reference})


@pytest.mark.parametrize(
    ("reply", "judging", "reason"),
    [
        (
            says("What does parking cost?", "It costs $9."),
            False,
            "not find its reference supported",
        ),
        (says("What does the passage say of parking?"), False, "does not stand alone"),
        (says("", ""), False, "nothing to ask"),
        (says("Who parks?", "I don't have that information."), False, "gives no answer"),
        (completion("Here is a question!"), False, "the LLM failed"),
        (completion({"question": 7}), False, "the LLM failed"),
        (completion('{"question": "Wh', "length"), False, "the LLM failed (truncated)"),
        (completion({"claims": "all fine"}), True, "the judge failed"),
    ],
)
def test_a_case_that_is_not_shown_to_be_sound_is_dropped(
    bench, server, generate, reply, judging, reason
):
    bench.configure(server.settings("max_retries = 0"))
    server.script = about("parking", reply, judging=judging)

    printed = generate("--unanswerable", 0, "--size", 4)

    assert {case.reference for case in written(bench)} == {*FACTS.values()} - {FACTS["parking"]}
    assert any(reason in why for why in dropped(printed)), dropped(printed)


def test_a_question_that_another_document_answers_is_not_called_unanswerable(bench, generate):
    (bench.directory / "docs" / "boats.txt").write_text("We lend kayaks to everybody who asks us.")

    printed = generate("--unanswerable", 1, "--size", 2)

    assert printed.status == 3
    assert dropped(printed) == {"it was to be unanswerable, but a document answers it": 4}
    assert not (bench.directory / "evals").exists()


@pytest.mark.parametrize("trouble", ["budget", "outage"])
def test_what_was_paid_for_before_a_stop_is_not_asked_again(bench, server, generate, trouble):
    if trouble == "budget":
        bench.configure(server.settings(f"{PRICES}daily_budget_usd = 1.75"))
    else:
        bench.configure(server.settings("max_retries = 0"))
        server.script = lambda seen: author(seen) or failure(503)

    stopped = generate()

    assert stopped.status == 3
    assert ("budget" if trouble == "budget" else "503") in stopped.err
    assert "replies so far are saved" in stopped.err
    assert not (bench.directory / "evals").exists()
    assert any("passage" in seen.data for seen in server.seen)
    bench.configure(server.settings())
    server.script = author
    assert generate().status == 0
    assert len(written(bench)) == 5
    assert all(seen.attempt == 1 for seen in server.seen if "passage" in seen.data)


def test_with_redaction_no_value_is_sent_and_no_case_needs_one(bench, server, generate):
    bench.configure(server.settings("redact = true"))
    (bench.directory / "docs" / "help.md").write_text(
        "Write to jane.doe@mail.example for a refund."
    )

    printed = generate("--size", 6)

    assert not any("jane" in seen.text for seen in server.seen)
    assert dropped(printed)["it needs a value that redaction hid"] == 1
    assert {case.reference for case in written(bench)} == {*FACTS.values(), None}


def test_the_built_in_judge_can_rule_on_the_references(bench, server, generate):
    bench.configure(server.settings().replace('"openai"', '"builtin"'))
    server.script = about("parking", says("What does parking cost?", "Parking costs $19 an hour."))

    generate("--unanswerable", 0, "--target", "{type: openai, model: m}")

    assert {case.contexts[0].source for case in written(bench)} == {
        *("returns.md", "shipping.md", "repairs.md")
    }
    assert not any("claims" in seen.data for seen in server.seen)


def test_mistakes_are_told_before_any_call(bench, server, generate):
    assert "for traffic only" in generate("--uncovered").err
    assert ".yaml" in generate("--output", "docs").err
    assert "does not exist" in bench.quality("eval", "generate", "nowhere").err
    bench.configure("")
    assert "needs `model`" in generate().err
    assert not server.seen
