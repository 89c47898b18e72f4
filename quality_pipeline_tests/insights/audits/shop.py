"""Forty answers, of which the ten named `bad` are invented, and the commands that audit them."""

from quality_pipeline_tests.support import write_jsonl
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

RECORDS = [
    *(turn(f"good{n}", GROUNDED, question=f"Is shop {n} open?", model="a") for n in range(29)),
    *(turn(f"bad{n}", INVENTED, "2026-03-03", question=f"Who has box {n}?") for n in range(10)),
    turn("refused", "I don't know."),
    turn("blank", ""),
]


def draw(bench, size, *options):
    printed = bench.quality("audit", "draw", "--size", size, "--format", "jsonl", *options)
    assert printed.status == 0, printed.err
    return [row["turn_id"] for row in printed.rows]


def label(bench, turn_ids, *options, wrong=()):
    """With the truth, but for the ids in `wrong`."""
    rows = [{"turn_id": n, "hallucinated": n.startswith("bad") != (n in wrong)} for n in turn_ids]
    path = write_jsonl(bench.directory / "labels.jsonl", rows)
    return bench.quality("audit", "label", path, *options)


def result(bench, *options):
    (row,) = bench.quality("audit", "--format", "jsonl", *options).rows
    return row
