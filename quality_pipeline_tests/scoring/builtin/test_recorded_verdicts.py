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
        "chat/mtrag_un": "48ad5c35e5733803d358ca92fde42253",
        "labelled/begin_wow": "05d37ffb66386cb21ffa14e2ca0cc3dc",
        "labelled/ragtruth_data2text": "efece85d136700e1f9df8bd4c2fd2f55",
        "labelled/ragtruth_qa": "0591434419f824900ed17415c2542541",
        "labelled/ragtruth_summary": "aa5da3a031c865b72af87f72a024ded0",
        "labelled/summedits": "9740d27dae742c6f80f972bff0c7927b",
        "labelled/wice": "7df88553421752b77dd38b57f0b85a88",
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
