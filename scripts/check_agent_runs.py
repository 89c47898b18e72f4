"""The gate checks on tau-bench's agent runs, beside that benchmark's own `reward`.

Usage: python scripts/check_agent_runs.py [--flagged] [RUNS]
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from quality_pipeline.config import Checks
from quality_pipeline.records import Json, Message, ToolCall, Turn
from quality_pipeline.scoring.checks import run_checks
from quality_pipeline.scoring.checks.outcome import CheckResult

RUNS = Path(__file__).resolve().parents[2] / "shared/data/agents/tau_airline_gpt4o.jsonl.zst"


def replies(run: Json) -> Iterator[Turn]:
    """Each thing that the agent said, with all that it had been given by then."""
    history: list[Message] = []
    calls: list[ToolCall] = []
    for message in run["messages"]:
        if message["role"] == "tool":
            calls.append(ToolCall(message["name"], result=message["content"]))
        elif message["content"]:
            if message["role"] == "assistant":
                yield Turn(answer=message["content"], history=[*history], tool_calls=[*calls])
            history.append(Message(message["role"], message["content"]))


def result_of(checks: Checks, turn: Turn) -> CheckResult:
    (result,) = run_checks(checks, turn, Path())
    if result.status == "error":
        raise SystemExit(f"{result.check_name}: {result.reason}")
    return result


def calls_expected_tools(run: Json) -> bool:
    expected = tuple(dict.fromkeys(action["name"] for action in run["expected_actions"]))
    made = [call["function"] for said in run["messages"] for call in said.get("tool_calls") or ()]
    turn = Turn(tool_calls=[ToolCall(call["name"], call["arguments"]) for call in made])
    return result_of(Checks(must_call_tools=expected), turn).status == "passed"


def show_agreement(name: str, verdicts: list[tuple[bool, bool]]) -> None:
    count = Counter(verdicts)
    print(f"{name} agrees with reward on {count[True, True] + count[False, False]}", end=" ")
    print(f"of {len(verdicts)} runs")
    for passed, word in ((True, "passed"), (False, "failed")):
        print(f"  {word}: {count[passed, True]} rewarded, {count[passed, False]} not")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=Path, default=RUNS)
    parser.add_argument("--flagged", action="store_true", help="print each flagged reply")
    options = parser.parse_args()
    if not options.runs.is_file():
        parser.error(f"there is no file {options.runs}")
    with xopen(options.runs, encoding="utf-8") as lines:
        runs = [json.loads(line) for line in lines]

    # A gate refuses an empty list of tools, so runs that expect no action have no verdict.
    acting = [run for run in runs if run["expected_actions"]]
    print(f"{len(runs)} runs, of which {len(runs) - len(acting)} expect no action")
    show_agreement("must_call_tools", [(calls_expected_tools(r), r["reward"] == 1) for r in acting])

    verdicts, statuses = [], Counter[str]()
    for run in runs:
        results = [(turn, result_of(Checks(no_fabrication=True), turn)) for turn in replies(run)]
        statuses.update(result.status for _, result in results)
        flagged = [(turn, result) for turn, result in results if result.status == "failed"]
        verdicts.append((not flagged, run["reward"] == 1))
        for turn, result in flagged if options.flagged else ():
            print(f"\n--- {run['id']}: {result.reason}\n{turn.answer}")
    show_agreement("no_fabrication", verdicts)
    print(f"  it flags {statuses['failed']} of {statuses.total()} replies")


if __name__ == "__main__":
    main()
