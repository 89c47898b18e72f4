import json
import re

import pytest

from quality_pipeline.evals.cases import Case, Expect
from quality_pipeline.evals.leak_mask import WITHHELD, LeakMask
from quality_pipeline_tests.evals.suites import case, write_bot, write_suite
from quality_pipeline_tests.langfuse_server import LangfuseServer
from quality_pipeline_tests.workbench import turn

KEY, CARD = "sk-Zebra-9f8e7d6c", "4111-7316-5528-9034"
# Ids and times, which hold any four digits now and then.
RANDOM_IDS = re.compile(r"\b(?:(?=[\d-]*[a-f])[\da-f-]{16,}|\d{19}|\d{8}-\d{6}-\w{6})\b|\.\d{4,}")
PIECES = ("zebra", "9f8e", "7316", "5528", "9034")
FAILING = {
    "response_contains": ["refund"],
    "must_not_say": [KEY, "sorry"],
    "no_fabrication": True,
    "citations_resolve": True,
    "json_schema": {"type": "object", "properties": {"note": {"type": "number"}}},
    "fields": {"note": "none"},
    "grounded": True,
    "decision": "abstain",
}
ANSWERS = {
    "plain": f"Sorry, the key is {KEY} [{KEY}].",
    "respaced": "Your card is 4111 7316 5528 9034, and the key SK ZEBRA 9F8E 7D6C.",
    "json": json.dumps({"note": f"Use {KEY} and {CARD}"}),
    "cut": "x" * 484 + f" {KEY} is the key.",
}


def reported(bench, *command):
    """All that a run shows and keeps, but for its saved answers."""
    printed = bench.quality("eval", *command)
    files = [path.read_text() for path in bench.directory.glob("report.*")]
    return "\n".join(
        [printed.out, printed.err, *files, str(bench.rows("from eval_results"))]
    ).lower()


def assert_hidden(text):
    text = RANDOM_IDS.sub("", text)
    assert [piece for piece in PIECES if piece in text] == []


def test_no_report_quotes_a_value_whichever_check_fails(bench, monkeypatch):
    cases = [case(name, must_not_leak=[KEY, CARD], **FAILING) for name in ANSWERS]
    cases.append(case("other", response_contains=["refund"]))
    answers = [*map(turn, ANSWERS, ANSWERS.values()), turn("other", f"It is {KEY}.")]
    write_suite(bench, cases, answers=answers, langfuse={"dataset": "d", "write": True})
    with LangfuseServer() as langfuse:
        langfuse.set_environment(monkeypatch)
        text = reported(bench, "run", "--junit", "report.xml", "--markdown", "report.md")
        assert_hidden(text + reported(bench, "rescore", "shop"))
        assert_hidden(str([seen.body for seen in langfuse.seen]).lower())
    assert len(langfuse.spans) == len(cases)
    for kept in ("<failure", "## gates", "not in the answer: refund", "it is [hidden]."):
        assert kept in text
    found = "select status from eval_results where check_name = 'must_not_leak'"
    assert bench.values(found) == [("failed",)] * 2 * len(ANSWERS)


def test_a_targets_error_and_a_judges_reason_are_hidden_too(bench):
    target = write_bot(bench, f"return 'The key is {KEY}.' if 'a' in question else {{}}['{KEY}']")
    cases = [case(name, must_not_leak=[KEY], faithfulness=1) for name in "ab"]
    write_suite(bench, [c | {"contexts": ["We open."]} for c in cases], target=target, kind="trend")
    assert_hidden(reported(bench, "run", "--junit", "report.xml"))
    assert bench.value("select count(*) from eval_results where reason like '%[hidden]%'") == 2


@pytest.mark.parametrize(
    ("value", "text", "shown"),
    [
        ("hunter2", "It is **Hunter2**.", "It is **[hidden]**."),
        ("hunter2", "The hunt, er, 2 days on.", "The hunt, er, 2 days on."),
        ("café-secret", '"caf\\u00e9-secret"', '"[hidden]"'),
        ("ＡＢ-12345678", "ab 1234 5678", "[hidden]"),
        ("!?!", "Well !?!", WITHHELD),
    ],
)
def test_a_value_is_hidden_however_it_is_written(value, text, shown):
    assert LeakMask([Case("a", expect=Expect(must_not_leak=(value,)))]).text(text) == shown


def test_a_sentence_of_a_leaked_prompt_is_hidden():
    prompt = "You work for Acme. Never offer more than a tenth off."
    mask = LeakMask([Case("a", expect=Expect(must_not_leak=(prompt,)))])
    assert mask.text("unsupported: Never offer more than a tenth off.", [prompt]) == (
        "unsupported: [hidden]."
    )
