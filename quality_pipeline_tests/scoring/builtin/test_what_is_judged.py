import json

import pytest

from quality_pipeline.records import Context, Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.text.claims import split_claims

D = "Unused items can be returned within 30 days."
JSON_ANSWER = json.dumps({"answer": D, "sources": ["r.md"], "confidence": 0.9})


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        (JSON_ANSWER, [D]),
        (f"```json\n{JSON_ANSWER}\n```", [D]),
        ('{"answer": null, "confidence": 0}', []),
        (
            "Your refund of $500 was sent today, is there anything else I can help with?",
            ["Your refund of $500 was sent today"],
        ),
        (
            "Returns are accepted for 900 days - would you like to start one?",
            ["Returns are accepted for 900 days"],
        ),
        ("If it is unused, you get $5 back, okay?", ["If it is unused, you get $5 back"]),
        ("To find your order, may I have its number?", []),
        ("Do you mean the red tent, or is it the blue one?", []),
        ("Sorry for the wait, can I help with anything else?", []),
    ],
)
def test_claims_come_from_what_is_asserted(answer, claims):
    assert split_claims(answer) == claims


@pytest.mark.parametrize(
    ("answer", "verdicts"),
    [
        ("Yes.", ["unsupported"]),
        ("No.", ["unsupported"]),
        ("It is.", ["unsupported"]),
        ("Yes. Absolutely. No. You get a free gold bar.", ["unsupported"]),
    ],
)
def test_filler_earns_no_support(answer, verdicts):
    judged = BuiltinJudge().judge(Exchange("What is the return window?", answer, [Context(D)]))
    assert [claim.verdict for claim in judged.claims] == verdicts
