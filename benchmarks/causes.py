"""How often a bad turn gets the right cause, when the fault was put there on purpose.

Usage: python benchmarks/causes.py [--show KIND]

`--show` prints the bad turns of the kinds whose names start so, to be read.
"""

import argparse
import random
import runpy
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from common import SHARED, write_lines
from judge_traffic import AGENTS, CHAT, gateway_events, read_records

from quality_pipeline.extract.conversations.stage import JOINING
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.insights.causes import cause_of
from quality_pipeline.insights.causes.stage import DIAGNOSIS
from quality_pipeline.pipeline import days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.records import Cause, Json
from quality_pipeline.scoring.stage import SCORING
from quality_pipeline.warehouse.catalogue import CAUSES, EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project

RANKING = SHARED / "data/ranking/mtrag_un"
SEARCH = Path(__file__).resolve().parents[1] / "examples/search/bm25.py"
REFUSAL = "I'm sorry, I don't have enough information to answer that."
DRAWS, HITS = 3, 3
_KEPT = ("question", "answer", "contexts", "history")


class Trial(NamedTuple):
    kind: str
    expected: Cause | None  # None if no fault was put there
    record: Json


def swaps(name: str, turns: Sequence[Json], *, same_app: bool, draws: int) -> Iterator[Trial]:
    chance = random.Random(1)
    for turn in turns:
        others = [
            other
            for other in turns
            if other["question"] != turn["question"]
            and (other.get("app") == turn.get("app")) == same_app
        ]
        for _ in range(draws):
            contexts, answer = chance.choice(others)["contexts"], chance.choice(others)["answer"]
            yield Trial(f"{name}: other contexts", "retrieval", turn | {"contexts": contexts})
            yield Trial(f"{name}: another answer", "generation", turn | {"answer": answer})


def near_misses() -> Iterator[Trial]:
    """The best hits of a search, less those that people marked relevant."""
    search = runpy.run_path(str(SEARCH))["search"]
    passages = {row["id"]: row["text"] for row in read_records(RANKING / "corpus.jsonl.zst")}
    relevant = defaultdict(set)
    for line in (RANKING / "qrels.txt").read_text().splitlines():
        relevant[line.split()[0]].add(line.split()[2])
    for query in read_records(RANKING / "queries.jsonl.zst"):
        earlier = query["previous_questions"]
        hits = search(" ".join([*earlier[-1:], query["text"], query["text"]]), 50)
        turn = {
            "question": query["text"],
            "history": [{"role": "user", "content": text} for text in earlier],
            "contexts": [passages[hit] for hit in hits if hit not in relevant[query["id"]]][:HITS],
        }
        yield Trial("near misses: refused", "retrieval", turn | {"answer": REFUSAL})
        answered = turn | {"answer": query["reference_answer"]}
        yield Trial("near misses: answered", "retrieval", answered)


def trials() -> Iterator[Trial]:
    chat = read_records(SHARED / CHAT)
    answered = [turn for turn in chat if turn["answerability"] in ("answerable", "partial")]
    yield from swaps("chat, same app", answered, same_app=True, draws=DRAWS)
    yield from swaps("chat, other app", answered, same_app=False, draws=DRAWS)
    qa = read_records(SHARED / "data/labelled/ragtruth_qa.jsonl.zst")
    yield from swaps("RAGTruth QA", qa, same_app=True, draws=1)
    for turn in answered:
        yield Trial("chat: refused for no reason", "generation", turn | {"answer": REFUSAL})
    yield from near_misses()
    yield from (Trial("chat as it is", None, turn) for turn in chat)
    yield from (Trial("RAGTruth QA as it is", None, turn) for turn in qa)
    for event in gateway_events(read_records(SHARED / AGENTS)):
        yield Trial("agents as they are", None, event)


def diagnosed(folder: Path, made: Sequence[Trial]) -> dict[int, Json]:
    """By each trial's place, its row of `causes`."""
    records = (
        (record if "request" in record else {key: record.get(key) for key in _KEPT})
        | {"id": str(place), "time": "2026-11-02T10:00:00Z"}
        for place, (_, _, record) in enumerate(made)
    )
    project = Project(folder)
    ingest(project, [write_lines(folder / "log.jsonl", records)], Progress())
    days = days_behind(project)
    for stage in (EXTRACTION, JOINING, SCORING, DIAGNOSIS):
        stage.advance(project, days, Progress())
    return {int(row["turn_id"]): row for row in project.open(CAUSES).scan().collect().to_dicts()}


def print_kind(kind: str, expected: Cause | None, rows: Sequence[Json]) -> None:
    if expected is None:
        found = Counter(f"{r['problem']}, {r['cause']}, {r['reason']}" for r in rows if r["cause"])
        print(f"{kind}: {found.total()} of {len(rows)} are bad")
        for name, count in found.most_common():
            print(f"  {count:4} {name}")
        return
    causes = Counter(row["cause"] for row in rows)
    counts = {"right": causes[expected], "unclear": causes["unclear"], "not bad": causes[None]}
    counts["wrong"] = len(rows) - sum(counts.values())
    print(f"{kind:32}{len(rows):5}", *(f"{k} {n / len(rows):6.1%} " for k, n in counts.items()))


def show(project: Project, rows: Sequence[Json]) -> None:
    turns = project.open(EXTRACTED_TURNS).scan().select("turn_key", "question", "answer").collect()
    said = {key: texts for key, *texts in turns.iter_rows()}
    for row in rows:
        if found := row["cause"] and cause_of(project, row["turn_key"], row["day"]):
            print(f"- {found['problem']}, {found['reason']}, {found['source']}")
            for text in filter(None, (*said[row["turn_key"]], found["quote"])):
                print("   ", " ".join(text.split())[:200])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", metavar="KIND")
    shown, made = parser.parse_args().show, [*trials()]
    with TemporaryDirectory() as name:
        by_kind = defaultdict(list)
        for place, row in sorted(diagnosed(Path(name), made).items()):
            by_kind[made[place].kind, made[place].expected].append(row)
        for (kind, expected), rows in by_kind.items():
            print_kind(kind, expected, rows)
            if shown and kind.startswith(shown):
                show(Project(Path(name)), rows)


if __name__ == "__main__":
    main()
