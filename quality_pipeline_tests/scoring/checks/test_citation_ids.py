import json
from pathlib import Path

import pytest

from quality_pipeline.config import Checks
from quality_pipeline.scoring.checks import run_checks
from quality_pipeline_tests.extract.records import completion, event, extract, system, user
from quality_pipeline_tests.support import shared

STYLES = [
    '<source id="{n}" name="{name}">{text}</source>',
    '<document index="{n}"><source>{name}</source><content>{text}</content></document>',
    "<doc id={n}>{text}</doc>",
    '<doc id="doc_{n}">{text}</doc>',
    '<passage n="{n}" url="{name}">{text}</passage>',
    "[{n}] {text}",
    "Document {n}: {text}",
    "[Source {n}] {text}",
    "【{n}】{text}",
    "[[citation:{n}]] {text}",
    "ID: {n}\n{text}",
    "{n}. {text}",
    '<snippet from="{name}" id="{n}">{text}</snippet>',
    "<doc_{n}>{text}</doc_{n}>",
    "Source ID: {n}\nArticle Snippet: {text}",
    "- **[{n}]** {text}",
    "[S{n}] {text}",
    "[webpage {n} begin]{text}[webpage {n} end]",
    "--- Document {n} ---\n{text}",
    "Document {n} ({name}):\n{text}",
    "Result {n}: {text}",
    '{{"id": {n}, "text": "{text}"}}',
]
MARKS = ["[{}]", "[^{}]", "【{}】", "(Source {})", "[Document {}]", "[[citation:{}]]", "[ID:{}]"]


def prompted(style, ids, **markers):
    passages = (style.format(n=n, name=f"page-{n}.md", text="We open at nine.") for n in ids)
    return prompted_with("\n".join(passages), **markers)


def prompted_with(block, **markers):
    messages = system(f"<context>\n{block}\n</context>"), user("When?")
    return extract(event(*messages, response=completion()), **markers)


def resolves(turn, mark):
    turn.answer = f"At nine {mark}."
    (found,) = run_checks(Checks(citations_resolve=True), turn, Path())
    return found.status == "passed"


def cited(turn, mark="[{}]"):
    return [number for number in range(10) if resolves(turn, mark.format(number))]


@pytest.mark.parametrize("style", STYLES)
def test_the_prompts_ids_win_over_positions(style):
    for ids in ([1, 1, 2], [4, 7, 9], [0, 1]):
        turn = prompted(style, ids)
        assert {mark: cited(turn, mark) for mark in MARKS} == dict.fromkeys(MARKS, sorted({*ids}))


@pytest.mark.parametrize("ids", [[4, 7], [1, 2]])
def test_ids_in_json_and_in_marked_headers(ids):
    documents = [{"id": n, "source": "a.md", "text": "Nine.", "index": 3} for n in ids]
    assert cited(prompted_with(json.dumps(documents))) == ids
    assert cited(prompted("[{n}] {name}\n{text}", ids, chunk=r"^\[\d+\] (?P<source>.+)")) == ids
    assert cited(prompted("[{n}]\n{text}", ids, chunk=r"^\[(?P<source>\d+)\]")) == ids


def test_a_range_needs_each_of_its_ids():
    turn = prompted(STYLES[0], [4, 5, 7])
    assert [resolves(turn, mark) for mark in ("[4-5]", "[4, 7]", "[4-7]")] == [True, True, False]


def test_an_id_that_is_no_number_is_cited_by_name():
    turn = prompted(STYLES[0], ["kbx", "kby"])
    assert (cited(turn), resolves(turn, "[kby]"), resolves(turn, "[page-kbx.md]")) == (
        [],
        True,
        True,
    )


def test_positions_count_where_the_prompt_gave_no_ids():
    assert cited(prompted('<doc source="{name}">{text}</doc>', [4, 7])) == [1, 2]


def test_a_numbered_list_inside_one_passage_gives_no_ids():
    block = "<doc>1. Open the box.\n2. Charge it.</doc><doc>Nine.</doc><doc>Ten.</doc>"
    assert cited(prompted_with(block)) == [1, 2, 3]


@pytest.mark.parametrize(("ids", "known"), [([170, 420], [1, 2]), ([1, 1, 2], [1, 2])])
def test_logged_ids_win_only_if_they_number_the_contexts(ids, known):
    assert (
        cited(extract({"answer": "", "contexts": [{"id": n, "text": "a"} for n in ids]})) == known
    )


def test_a_gate_fails_on_an_id_that_was_never_given(bench):
    assert bench.quality("eval", "run", shared("cases/citation-ids.yaml")).status == 1
    found = bench.values("select case_id, status, expected from eval_results order by 1")
    expected = "[1], [2], or a source's name"
    assert found == [("cites-2", "passed", expected), ("cites-missing-3", "failed", expected)]
