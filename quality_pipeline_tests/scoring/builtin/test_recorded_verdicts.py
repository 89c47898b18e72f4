"""The version names the judge's behaviour, so a change to any verdict must start a new one."""

import json

import pytest
from xopen import xopen

from quality_pipeline.digests import digest
from quality_pipeline.records import Context, Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.builtin.version import BEHAVIOUR
from quality_pipeline_tests.support import shared

# For each behaviour, the hash of its judgements of each set. Add to these; never edit one.
RECORDED = {
    "3106fcb3e10ac86fd6c8ffcdb2c26a9dde527aaeedd83f5b74e45cc550e1a85a": {
        "chat/mtrag_un": "1f3e983552ecbbb80fd2281a433d937d",
        "labelled/begin_wow": "2634120958d1442d22816364d1b04cf0",
        "labelled/ragtruth_data2text": "4070655b2fa5de4c7a87f1ac3868d981",
        "labelled/ragtruth_qa": "61caa0b1c1e21b96a58cb242e33f6493",
        "labelled/ragtruth_summary": "2cf96128682bf3e747e929c12f537d18",
        "labelled/summedits": "488be6e99a87c2a4d840d13f0175aa3e",
        "labelled/wice": "904f791d58ba7a793381102767347cd8",
    },
}


def judgements(name):
    judge = BuiltinJudge()
    with xopen(shared(f"data/{name}.jsonl.zst"), encoding="utf-8", threads=0) as lines:
        for record in map(json.loads, lines):
            texts = (c if isinstance(c, str) else c["text"] for c in record["contexts"] or ())
            exchange = Exchange(record.get("question"), record["answer"], [*map(Context, texts)])
            found = judge.judge(exchange)
            yield found._replace(risk=round(found.risk, 3))


@pytest.mark.parametrize(("name", "recorded"), RECORDED[BEHAVIOUR].items())
def test_the_verdicts_are_those_of_this_version(name, recorded):
    assert digest([*judgements(name)]) == recorded, "verdicts changed: give BEHAVIOUR a new value"
