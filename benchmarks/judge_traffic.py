"""An offline judge on real chat and on an agent's runs.

Usage: python benchmarks/judge_traffic.py [--provider local] [--flagged]
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from common import SHARED
from xopen import xopen

from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.preview import preview_turns, score_turns
from quality_pipeline.scoring.rows import groundedness_rows
from quality_pipeline.scoring.scorers.groundedness import Groundedness
from quality_pipeline.text.claims import split_claims
from quality_pipeline.warehouse.project import Project

CHAT, AGENTS = "data/chat/mtrag_un.jsonl.zst", "data/agents/tau_airline_gpt4o.jsonl.zst"
OWN_CASES = Path(__file__).resolve().parents[1] / "quality_pipeline_tests/scoring/cases"
CHANGES_AN_ANSWER = 3
START = datetime(2026, 11, 2, tzinfo=UTC)

_FIGURE = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?![\w]|\.\s+\S*\*|\. )")


def read_records(path: Path) -> list[Json]:
    with xopen(path, encoding="utf-8", threads=0) as lines:
        return [json.loads(line) for line in lines]


def judged(records: Sequence[Json], provider: str = "builtin") -> list[Json]:
    """A `judged_scores` row for each record, as `quality score` gives them."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "quality.toml").write_text(f'[judge]\nprovider = "{provider}"\n')
        (log := folder / "log.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
        project, progress = Project(folder), Progress()
        scorers, backends = [Groundedness(project)], Backends(project, progress)
        return [
            row
            for turns in preview_turns([log], project.settings, progress)
            for row in groundedness_rows(score_turns(turns, scorers, backends)).to_dicts()
        ]


def gateway_events(runs: Sequence[Json]) -> Iterator[Json]:
    """Each reply to the user, as a gateway would log it."""
    for number, run in enumerate(runs):
        for place, said in enumerate(run["messages"]):
            if said["role"] == "assistant" and said["content"] and not said.get("tool_calls"):
                yield {
                    "id": f"{run['id']}/{place}",
                    "time": (START + timedelta(minutes=20 * number, seconds=place)).isoformat(),
                    "request": {"model": run["model"], "messages": run["messages"][:place]},
                    "response": {"choices": [{"message": said, "finish_reason": "stop"}]},
                }


def with_a_figure_changed(event: Json, chance: random.Random) -> Iterator[tuple[Json, str]]:
    """Copies of the event, each with one other number in its answer, and that number."""
    answer = event["response"]["choices"][0]["message"]["content"]
    figures = [found for found in _FIGURE.finditer(answer) if not found[0].startswith("0")]
    for found in chance.sample(figures, min(CHANGES_AN_ANSWER, len(figures))):
        value = int(found[0].replace(",", ""))
        other = str(
            value + chance.randint(1, 3 if value < 32 or 1900 < value < 2100 else value // 3)
        )
        said = {
            "role": "assistant",
            "content": answer[: found.start()] + other + answer[found.end() :],
        }
        reply = {"choices": [{"message": said, "finish_reason": "stop"}]}
        yield event | {"id": f"{event['id']}@{found.start()}", "response": reply}, other


def flagged(row: Json) -> list[Json]:
    return [claim for claim in row["claims"] or () if claim["verdict"] != "supported"]


def case_figures(cases: Sequence[Json], provider: str) -> dict[str, bool]:
    """Whether each case gets what it expects: a faithfulness, or the reason for a skip."""
    return {
        case["id"]: case["expect"] == (row["reason"] or row["faithfulness"])
        for case, row in zip(cases, judged(cases, provider), strict=True)
    }


def own_figures(provider: str) -> dict[str, list[bool]]:
    """By kind, whether each of the model-labelled answers and sentences is read rightly."""
    found = defaultdict(list)
    for name, is_right in case_figures(read_records(OWN_CASES / "answers.jsonl"), provider).items():
        found[name.partition("/")[0]].append(is_right)
    for line in (OWN_CASES / "sentences.tsv").read_text(encoding="utf-8").splitlines():
        kind, sentence = line.split("\t")
        is_claim = kind == "claim"
        found["claim" if is_claim else "no claim"].append(bool(split_claims(sentence)) == is_claim)
    return found


def chat_figures(turns: Sequence[Json], rows: Sequence[Json]) -> dict[str, float]:
    kinds = {"unanswerable": "refusal", "underspecified": "clarifying_question"}
    pairs = [(kinds.get(t["answerability"]), row) for t, row in zip(turns, rows, strict=True)]
    answers = [row for kind, row in pairs if kind is None]
    return {
        **{
            f"{wanted} found": fmean(row["reason"] == kind for kind, row in pairs if kind == wanted)
            for wanted in kinds.values()
        },
        "answers taken for either": fmean(row["reason"] in kinds.values() for row in answers),
        "answers with a flagged claim": fmean(bool(flagged(r)) for r in answers if r["claims"]),
    }


def agent_figures(events: Sequence[Json], rows: Sequence[Json], provider: str) -> dict[str, float]:
    """A change counts as found only if a claim that holds it is flagged, and was not before."""
    chance = random.Random(0)
    changes = [
        (changed, figure, row)
        for event, row in zip(events, rows, strict=True)
        if row["judge_status"] == "ok"
        for changed, figure in with_a_figure_changed(event, chance)
    ]
    after = judged([changed for changed, *_ in changes], provider)
    found = [
        any(figure in claim["claim"] for claim in flagged(row))
        for (_, figure, before), row in zip(changes, after, strict=True)
        if not flagged(before)
    ]
    return {
        "mean faithfulness": fmean(r["faithfulness"] for r in rows if r["judge_status"] == "ok"),
        "changed figures flagged": fmean(found),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", choices=["builtin", "local"], default="builtin")
    parser.add_argument("--flagged", action="store_true", help="print 50 flagged claims, at random")
    options = parser.parse_args()
    cases = case_figures(read_records(SHARED / "cases/answers.jsonl"), options.provider)
    wrong = [name for name, is_right in cases.items() if not is_right]
    print(f"Cases: {len(cases) - len(wrong)} of {len(cases)} right", *wrong)
    for kind, results in own_figures(options.provider).items():
        print(f"  {kind}: {sum(results)} of {len(results)}")
    turns = read_records(SHARED / CHAT)
    events = [*gateway_events([run for run in read_records(SHARED / AGENTS) if run["reward"]])]
    chat, agents = judged(turns, options.provider), judged(events, options.provider)
    for name, rows, figures in (
        ("Chat", chat, chat_figures(turns, chat)),
        ("Successful agent runs", agents, agent_figures(events, agents, options.provider)),
    ):
        print(f"{name}: {dict(Counter(row['reason'] or 'graded' for row in rows))}")
        for label, figure in figures.items():
            print(f"  {label}: {figure:.3f}")
    claims = [(row["turn_id"], claim) for row in (*chat, *agents) for claim in flagged(row)]
    for turn_id, claim in random.Random(0).sample(claims, 50) if options.flagged else ():
        print("\n{}\n{verdict}: {claim}\n{explanation}\n{evidence}".format(turn_id, **claim))


if __name__ == "__main__":
    main()
