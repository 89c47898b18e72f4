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
        "chat/mtrag_un": "72494ac93c3625414bcd75bb7321ba09",
        "labelled/begin_wow": "eb1cf8994942389c629d78f1bcfeed7c",
        "labelled/ragtruth_data2text": "aa9aa57f6fb4e41ad5d694374826c710",
        "labelled/ragtruth_qa": "9e368efcc5e7d460931a74508d5e5a90",
        "labelled/ragtruth_summary": "2be2221d1d4e2067ef4620a49ab85232",
        "labelled/summedits": "3655b3f4e9c18fc3c192e49359ad3ab3",
        "labelled/wice": "cd18aa30e28bb1d0246e48193ce4f1ec",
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
