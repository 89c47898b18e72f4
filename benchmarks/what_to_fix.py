"""Whether "What to fix" finds a missing document, and stays quiet when there is none.

Each of 3,000 banking questions goes through `quality run` four times: answered from its intent's
document, answered from one document for all, refused with no contexts, and refused with another
intent's document. A trial then picks one of these rows for each question.

    python benchmarks/what_to_fix.py [--provider local] [--whole 3]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl
from common import SHARED, cost_of_quality, write_lines
from xopen import xopen

from quality_pipeline.insights.fixes import choose_fixes
from quality_pipeline.insights.gaps import judge_gap, sample_of
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.reports.replies import read_replies
from quality_pipeline.warehouse.project import Project

QUESTIONS, BACKGROUND, QUIET_TRIALS = 3_000, 0.03, 200
ANSWERED, REFUSED = ("own_document", "one_document"), ("no_contexts", "irrelevant")
REFUSAL = "I'm sorry, I don't have any information about that."
ANSWER = "Our support team settles this within two working days."
Row = dict[str, Any]


class Bank:
    """The questions, and a document for each intent, made of questions that are not among them."""

    def __init__(self, seed: int) -> None:
        (path,) = (SHARED / "data/questions").glob("banking77*")
        with xopen(path, "rb", threads=0) as lines:
            rows = [json.loads(line) for line in lines]
        random.Random(seed).shuffle(rows)
        self.asked, spare = rows[:QUESTIONS], rows[QUESTIONS:]
        self.intents = sorted({row["intent"] for row in rows})
        self.documents = {
            intent: " ".join([row["question"] for row in spare if row["intent"] == intent][:3])
            for intent in self.intents
        }

    def turn(self, number: int, kind: str, app: str) -> Row:
        asked = self.asked[number]
        intent = asked["intent"]
        if kind == "irrelevant":
            intent = random.Random(number).choice([i for i in self.intents if i != intent])
        context = {"source": f"{intent}.md", "text": f"{ANSWER} {self.documents[intent]}"}
        if kind == "one_document":
            context = {"source": "help.md", "text": ANSWER}
        return {
            "id": str(number),
            "app": app,
            "time": f"2026-11-{2 + number % 14:02}T10:{number % 60:02}:00Z",
            "user_id": f"user-{number}",
            "question": asked["question"],
            "answer": REFUSAL if kind in REFUSED else ANSWER,
            "contexts": [] if kind == "no_contexts" else [context],
        }

    def refusals(self, planted: str | None, seed: object, share: float = 1) -> list[bool]:
        draw = random.Random(str(seed))
        return [
            draw.random() < (share if row["intent"] == planted else BACKGROUND)
            for row in self.asked
        ]


def run(folder: Path, provider: str, records: list[Row]) -> Project:
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "quality.toml").write_text(f'[topics]\nprovider = "{provider}"\n')
        cost_of_quality("run", write_lines(folder / "log.jsonl", records), "--project", folder)
    return Project(folder)


def stored_rows(project: Project) -> dict[str, pl.DataFrame]:
    """Each app's replies with their questions, in the order of the bank's."""
    with read_replies(project, Filters(), extent(project, Filters()).days) as replies:
        (rows,) = replies.with_questions([replies.turns])
    rows = rows.sort(pl.col("turn_id").cast(int))
    return {app: own.with_columns(app=pl.lit("bank")) for (app,), own in rows.group_by("app")}


def ways_to_go(bank: Bank, folder: Path, provider: str) -> dict[str, pl.DataFrame]:
    """The rows for each way in which a question can go, all with the same topics."""
    kinds = product((*ANSWERED, *REFUSED), range(QUESTIONS))
    ways = stored_rows(run(folder / "ways", "builtin", [bank.turn(n, k, k) for k, n in kinds]))
    grouped = ways[ANSWERED[0]]
    if provider != "builtin":
        records = [bank.turn(number, ANSWERED[0], "bank") for number in range(QUESTIONS)]
        grouped = stored_rows(run(folder / provider, provider, records))["bank"]
    intents = pl.Series("intent", [row["intent"] for row in bank.asked])
    return {
        kind: rows.with_columns(grouped["topic_id"], grouped["similarity"], intents)
        for kind, rows in ways.items()
    }


def mixed(answered: pl.DataFrame, refused: pl.DataFrame, refusals: list[bool]) -> pl.DataFrame:
    chosen = pl.Series(refusals)
    return pl.concat([answered.filter(~chosen), refused.filter(chosen)])


def first_line(turns: pl.DataFrame, intent: str) -> Counter[str]:
    """Which of the steps to a hit the first line takes."""
    purest = (
        turns.drop_nulls("topic_id").group_by("topic_id").agg(pl.col("intent").eq(intent).mean())
    )
    found = Counter({"has a topic": int((purest["intent"] > 0.5).any())})
    fixes = choose_fixes(turns, 1)
    if fixes and fixes[0].kind == "topic":
        own = turns.filter(fixes[0].covers)
        gap = judge_gap(sample_of(own, stands_out=True))
        is_mostly = (own["intent"] == intent).sum() > own.height / 2
        found.update({"listed": 1, "mostly": is_mostly, "gap": gap.is_gap})
        found.update({"hit": is_mostly and gap.is_gap})
        found.update({"names its document": gap.answered_by == f"{intent}.md"})
    return found


def print_shares(name: str, found: Counter[str], keys: tuple[str, ...], trials: int) -> None:
    print(f"{name:42}", ", ".join(f"{key} {found[key] / trials:.0%}" for key in keys))


def in_memory(bank: Bank, ways: dict[str, pl.DataFrame]) -> None:
    def plants(answered: str, refused: str, share: float) -> Counter[str]:
        found = Counter[str]()
        for intent in bank.intents:
            refusals = bank.refusals(intent, intent, share)
            found += first_line(mixed(ways[answered], ways[refused], refusals), intent)
        return found

    for answered, refused in product(ANSWERED, REFUSED):
        steps = "has a topic", "listed", "mostly", "gap", "hit"
        print_shares(f"{answered}, {refused}", plants(answered, refused, 1), steps, 77)
    for refused in REFUSED:
        steps = "listed", "gap", "names its document"
        print_shares(f"half refused, {refused}", plants(ANSWERED[0], refused, 0.5), steps, 77)
    quiet = sum(
        not choose_fixes(mixed(ways[ANSWERED[0]], ways[REFUSED[n % 2]], bank.refusals(None, n)), 5)
        for n in range(QUIET_TRIALS)
    )
    print(f"nothing planted: no line in {quiet} of {QUIET_TRIALS} trials")


def end_to_end(bank: Bank, folder: Path, provider: str, count: int) -> None:
    for place, intent in enumerate(random.Random(0).sample(bank.intents, count)):
        kinds = ANSWERED[place // 2 % 2], REFUSED[place % 2]
        refusals = enumerate(bank.refusals(intent, intent))
        records = [bank.turn(number, kinds[is_refused], "bank") for number, is_refused in refusals]
        project = folder / f"{provider}-{place}"
        rows = stored_rows(run(project, provider, records))["bank"]
        command = [sys.executable, "-m", "quality_pipeline", "report", "--format", "jsonl"]
        printed = subprocess.check_output([*command, "--project", project], text=True)
        line = json.loads(printed.partition("\n")[0])
        if line["section"] != "what_to_fix" or line["kind"] != "topic":
            print(f"{intent}: no topic comes first")
            continue
        own = rows.filter(topic_id=line["topic_id"])["turn_id"]
        share = sum(bank.asked[int(number)]["intent"] == intent for number in own) / len(own)
        print(f"{intent} ({', '.join(kinds)}): {line['title']}; {share:.0%} of that intent")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", choices=("builtin", "local"), default="builtin")
    parser.add_argument("--whole", type=int, default=3, help="plants to check end to end")
    parser.add_argument("--seed", type=int, default=0, help="chooses the questions")
    parser.add_argument("--keep", type=Path, help="a folder to keep the projects in, and reuse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        bank, folder = Bank(options.seed), (options.keep or Path(temporary)) / str(options.seed)
        in_memory(bank, ways_to_go(bank, folder, options.provider))
        end_to_end(bank, folder, options.provider, options.whole)


if __name__ == "__main__":
    main()
