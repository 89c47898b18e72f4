"""The version names the judge's behaviour, so a change to any verdict must start a new one."""

import json

import pytest
from xopen import xopen

from quality_pipeline.digests import digest
from quality_pipeline.records import Context, Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.builtin.version import BEHAVIOUR
from quality_pipeline_tests.support import shared

# The hash of each set's judgements. New hashes need a new name for the behaviour.
RECORDED = {
    "all evidence, tables and sums": {
        "chat/mtrag_un": "4cfdc545530c4c2580d57cef39785e89",
        "labelled/begin_wow": "16289c0f3f39b32a1112a8ce0503d93e",
        "labelled/ragtruth_data2text": "d3c58f80557668105a64cbd27ad500a7",
        "labelled/ragtruth_qa": "91d31fe0119caa7df91fb8943556bfb3",
        "labelled/ragtruth_summary": "a37c280f89f729eba15d1e5e81fb072b",
        "labelled/summedits": "994e38624322ac9e130e5b9182ae8616",
        "labelled/wice": "b29f3c923a89cce12cff3e36b3d75498",
    },
}


def judgements(name):
    judge = BuiltinJudge()
    with xopen(shared(f"data/{name}.jsonl.zst"), encoding="utf-8", threads=0) as lines:
        for record in map(json.loads, lines):
            texts = (c if isinstance(c, str) else c["text"] for c in record["contexts"] or ())
            exchange = Exchange(record.get("question"), record["answer"], [*map(Context, texts)])
            found = judge.judge(exchange)
            yield found._replace(risk=round(found.risk, 3), claim_risk=round(found.claim_risk, 3))


@pytest.mark.parametrize(("name", "recorded"), RECORDED[BEHAVIOUR].items())
def test_the_verdicts_are_those_of_this_version(name, recorded):
    assert digest([*judgements(name)]) == recorded, "verdicts changed: give BEHAVIOUR a new value"
