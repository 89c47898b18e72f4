"""Settings and records that the tests of scorers share."""

from quality_pipeline_tests.workbench import turn

PROMISE = "You will get a refund."
DISCREET = '[scorers.discreet]\ntype = "checks"\nexpect = { must_not_say = ["refund"] }\n'


def rubric(name, word="refund", extra=""):
    """The loopback judge finds it met unless the answer holds the word."""
    return f'[scorers.{name}]\ntype = "rubric"\ncriterion = "The answer has no {word}."\n{extra}\n'


def python(bench, body, name="mine", extra=""):
    (bench.directory / "scorers.py").write_text(body)
    return f'[scorers.{name}]\ntype = "python"\nfunction = "scorers.py:{name}"\n{extra}\n'


def distinct(count, **fields):
    return [turn(f"t{n}", question=f"Is shop {n} open?", **fields) for n in range(count)]


def outcomes(bench, metric):
    """By turn: the value, or the code of the reason why there is none."""
    rows = bench.rows(f"from scores where metric = '{metric}'")
    assert all((row["value"] is None) == (row["status"] != "ok") for row in rows)
    return {
        row["subject_id"]: row["reason"].partition(":")[0] if row["reason"] else row["value"]
        for row in rows
    }


def asked(server):
    """The rubrics of each call that was about any."""
    return [[*seen.rubrics] for seen in server.seen if seen.rubrics]
