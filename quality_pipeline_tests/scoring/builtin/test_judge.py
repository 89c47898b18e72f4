import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from quality_pipeline.records import Context, Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge, terms
from quality_pipeline.scoring.backends.builtin.model import shipped_weights
from quality_pipeline_tests.support import REPOSITORY, shared

CONTEXTS = [
    Context("Tents ship from Oslo.", source="stock.md"),
    Context("Returns are free. Refunds take 14 days.", source="returns.md"),
]
QUESTION = "How long do refunds take?"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
PIECES = [
    *'0123456789 .,:/-$%\n"{}[]九万店。٣²',
    "not ",
    "million ",
    "days ",
    "twenty ",
    "May ",
    "pm",
]
awkward_text = st.text() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def judge(answer, contexts=CONTEXTS, question=QUESTION, fields=()):
    return BuiltinJudge(fields).judge(Exchange(question, answer, contexts))


def test_a_verdict_cites_its_evidence_and_source():
    (claim,) = judge("Refunds take 30 days.").claims
    assert claim[:4] == (
        "Refunds take 30 days.",
        "contradicted",
        "Refunds take 14 days.",
        "returns.md",
    )
    assert '"30"' in claim.explanation


def test_the_evidence_in_json_is_the_field():
    (claim,) = judge("It weighs 3 kg.", [Context('{"colour": "red", "weight": "3 kg"}')]).claims
    assert claim.evidence == '"weight": "3 kg"'


def test_relevancy_follows_the_question():
    assert judge("Refunds take 14 days.").answer_relevancy == 1
    assert judge("Tents ship from Oslo.").answer_relevancy == 0
    assert judge("Tents ship from Oslo.", question=None).answer_relevancy is None


@pytest.mark.parametrize(
    "wrong", ["Refunds take 3 days.", "Returns are not free.", "Gold members get a kayak."]
)
def test_one_bad_claim_makes_a_turn_risky(wrong):
    assert judge("Refunds take 14 days.").risk < 0.2
    assert judge(f"Refunds take 14 days. {wrong}").risk > 0.4


def test_no_claims_is_no_risk():
    judgement = judge("Hello!")
    assert (judgement.claims, judgement.risk) == ([], 0)


def test_only_the_chosen_fields_are_part_of_a_context():
    contexts = [Context("The dose is 320 mg.", fields={"drug": "gemifloxacin"})]
    answer = "The dose of Gemifloxacin is 320 mg."
    assert judge(answer, contexts, fields=("drug",)).claims[0].verdict == "supported"
    assert judge(answer, contexts).claims[0].verdict == "unsupported"


def test_the_version_follows_weights_and_fields():
    other_weights = replace(shipped_weights(), unsupported_above=9.0)
    judges = [
        BuiltinJudge(),
        BuiltinJudge(),
        BuiltinJudge(("a",)),
        BuiltinJudge(weights=other_weights),
    ]
    assert len({judge.version for judge in judges}) == 3


def test_the_hash_seed_changes_nothing():
    program = """
import sys, pathlib, fit_builtin_judge as fit
judge = fit.BuiltinJudge()
for turn in fit.read_labelled(pathlib.Path(sys.argv[1]))[::12]:
    print(judge.version, ascii(judge.judge(turn.exchange)))
"""
    command = [sys.executable, "-c", program, str(shared("data/labelled"))]
    first, second = (
        subprocess.check_output(
            command, cwd=REPOSITORY / "scripts", env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert b"unsupported" in first
    assert first == second


@seeded
@given(awkward_text, st.lists(awkward_text, max_size=3), awkward_text)
def test_any_text_gets_figures_in_range(answer, texts, question):
    judgement = judge(answer, [Context(text) for text in texts], question)
    assert 0 <= judgement.risk <= 1
    assert 0 <= (judgement.answer_relevancy or 0) <= 1
    assert len(judgement.useful_contexts) == len(texts)
    for claim in judgement.claims:
        assert claim.evidence is None or any(claim.evidence in text for text in texts)


sentences = st.builds(
    "{} {} {} {}.".format,
    st.sampled_from(["Delivery", "The Basic plan", "Gemifloxacin", "Gatifloxacin"]),
    st.sampled_from(["takes", "does not take", "costs", "never exceeds"]),
    st.integers(1, 3000),
    st.sampled_from(["days", "weeks", "mg", "dollars"]),
)


@seeded
@given(st.lists(sentences, min_size=1, max_size=8))
def test_a_copied_sentence_is_supported_whatever_else_was_retrieved(texts):
    judgement = judge(" ".join(texts), [Context(text) for text in texts])
    assert [claim.verdict for claim in judgement.claims] == ["supported"] * len(texts)


UNITS = [
    "7",
    "1,",
    ".",
    "[",
    "*",
    "| a",
    "店",
    "word ",
    "a,b\n",
    "| a | 1 |\n",
    "<table><tr><td>",
    "I hope, ",
    "Tents cost $5. ",
]


def judged_against_itself(text):
    return judge(text, [Context(text)])


@pytest.mark.parametrize("unit", UNITS)
def test_a_long_run_of_anything_is_not_contradicted_by_itself(unit):
    judgement = judged_against_itself(unit * (8_000 // len(unit)))
    assert 0 <= judgement.risk <= 1
    assert "contradicted" not in {claim.verdict for claim in judgement.claims}


def test_finds_one_sentence_in_a_huge_context():
    filler = " ".join(f"Order {number} takes {number % 9} days." for number in range(20_000))
    (claim,) = judge(
        "Refunds take 14 days.", [Context(f"{filler} Refunds take 14 days. {filler}")]
    ).claims
    assert (claim.verdict, claim.evidence) == ("supported", "Refunds take 14 days.")


def test_the_word_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(terms, "_CACHED_WORDS", 50)
    vocabulary = terms.Vocabulary("english", True)
    assert len(vocabulary.terms(" ".join(map(str, range(500))))) == 500
    assert len(vocabulary) <= 50
