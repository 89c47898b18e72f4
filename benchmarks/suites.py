"""`quality eval run` on 1,000 and on 10,000 recorded cases, through the contract's six checks.

Usage: python benchmarks/suites.py
"""

import tempfile
from pathlib import Path

import yaml
from common import Cost, cost_of_quality, distinct_turns, write_lines

EXPECT = {
    "must_call_tools": ["run_*"],
    "must_not_say": ["not accessible"],
    "response_contains": ["$"],
    "sql_must_reference": ["sales"],
    "no_fabrication": True,
    "citations_resolve": True,
}


def measure(count: int) -> Cost:
    answers, cases = [], []
    for number, turn in enumerate(distinct_turns(count)):
        query = f"select sum(amount) from finance.sales where account = {number}"
        call = {"name": "run_sql", "arguments": {"query": query}, "result": {"sum": number * 7}}
        answers.append(turn | {"answer": f"It was ${number * 7:,} [1].", "tool_calls": [call]})
        cases.append({"id": turn["id"], "question": turn["question"], "expect": EXPECT})
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder) / "suite.yaml"
        write_lines(suite.with_name("answers.jsonl"), answers)
        target = {"type": "recorded", "path": "answers.jsonl"}
        suite.write_text(yaml.safe_dump({"target": target, "cases": cases}), encoding="utf-8")
        return cost_of_quality("eval", "run", suite, "--project", folder)


if __name__ == "__main__":
    small, large = measure(1_000), measure(10_000)
    print(f"1,000 cases: {small.wall_seconds:.1f} s; 10,000: {large.wall_seconds:.1f} s")
    print(f"{large.wall_seconds / small.wall_seconds:.1f} times as long (target 12)")
    print(f"peak memory {large.peak_megabytes:.0f} MB (target 500)")
