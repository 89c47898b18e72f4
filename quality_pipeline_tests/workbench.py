"""A project in a temporary folder, and the records that tests put in it."""

import json
import sys
from typing import NamedTuple

from quality_pipeline.cli.main import main
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.pipeline import STAGES, days_behind, days_to_follow
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.reported import take_up_changes
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline_tests.support import write_jsonl

GROUNDED = "The shop opens at nine on weekdays."
INVENTED = "Penguins deliver every parcel by submarine."


def turn(turn_id, answer=GROUNDED, day="2026-03-02", **fields):
    return {
        "id": turn_id,
        "time": f"{day}T10:00:00Z",
        "app": "shop",
        "question": "When does the shop open?",
        "answer": answer,
        "contexts": [{"source": "hours.md", "text": GROUNDED}],
    } | fields


def turns(prefix, count, answer=GROUNDED, **fields):
    return [turn(f"{prefix}{number}", answer, **fields) for number in range(count)]


def chat_event(event_id, system, question, answer, **fields):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
    return {
        "event_id": event_id,
        "time": "2026-03-02T10:00:00Z",
        "app": "shop",
        "request": {"model": "m", "messages": messages},
        "response": {"object": "chat.completion", "choices": [choice]},
    } | fields


def derived_tables(bench):
    """What two runs over the same raw events must agree on, whatever order they added in."""
    queries = {
        "extracted_turns": "select * from extracted_turns order by turn_key",
        "conversations": "select * from conversations order by app, conversation_id",
        "judged_scores": "select * exclude (judged_at) from judged_scores order by turn_key",
        "claim_verdicts": "select * from claim_verdicts order by all",
        "causes": "select * from causes order by turn_key",
        "daily_aggregates": "select * from daily_aggregates order by all",
        "warnings": "select * from warnings order by day, rule, subject",
    }
    tables = {name: bench.rows(query) for name, query in queries.items()}
    # A sum's last bits depend on its order. Sums of decimals would fall on a decimal grid's edges.
    for row in tables["daily_aggregates"] + tables["warnings"]:
        row |= {name: round(v * 2**30) for name, v in row.items() if isinstance(v, float)}
    return tables


class Printed(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


class Workbench:
    def __init__(self, directory, capsys, monkeypatch):
        self.directory = directory
        self._capsys, self._monkeypatch = capsys, monkeypatch
        self._dropped = 0

    @property
    def project(self):
        return Project(self.directory)

    def configure(self, text):
        (self.directory / "quality.toml").write_text(text, encoding="utf-8")

    def drop(self, records, name=None):
        self._dropped += 1
        name = name or f"log-{self._dropped:03}.jsonl"
        return write_jsonl(self.directory / "incoming" / name, records)

    def run(self, records=None, paths=()):
        """The stages without Dagster around them, which is ten times as quick."""
        if records is not None:
            self.drop(records)
        project, progress = self.project, Progress()
        ingest(project, paths, progress)
        take_up_changes(project)
        for find_days in (days_behind, days_to_follow):
            days = find_days(project)
            for stage in STAGES if days else ():
                stage.advance(project, days, progress)
        return progress

    def rows(self, query):
        with Queries(self.project) as queries, queries.read_only(query) as (_, rows):
            return [*rows]

    def values(self, query):
        return [tuple(row.values()) for row in self.rows(query)]

    def value(self, query):
        ((value,),) = self.values(query)
        return value

    def quality(self, *arguments):
        self._capsys.readouterr()
        self._monkeypatch.chdir(self.directory)
        self._monkeypatch.setattr(sys, "argv", ["quality", *map(str, arguments)])
        try:
            main()
        except SystemExit as ended:
            return Printed(ended.code or 0, *self._capsys.readouterr())
        raise AssertionError("the command did not exit")
