"""Archive a small project in today's format, with every view's rows, for later releases to open.

Usage, in the checkout: python -m scripts.make_upgrade_fixture
"""

import json
import os
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from unittest import mock

import yaml

from quality_pipeline.cli.main import main as command_line
from quality_pipeline.ingest.discovery import InputFile
from quality_pipeline.warehouse.delta import FORMAT_VERSION
from quality_pipeline_tests.conversations.talk import CANCELLED, messages
from quality_pipeline_tests.judge_server import JudgeServer, Reply, Seen, completion
from quality_pipeline_tests.score_export.otlp_server import OtlpServer
from quality_pipeline_tests.support import write_jsonl
from quality_pipeline_tests.upgrades.archives import FOLDER, JUDGE_URL, RECORDED, view_rows
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, chat_event, turn

HOME = "/srv/shop"  # stands in for the project's folder wherever a path is stored
SETTINGS = """input_usd_per_million = 0.4
output_usd_per_million = 1.6

[rules]
min_graded = 3

[replay]
target = { type = "python", function = "bot.py:answer" }

[[notifiers]]
type = "slack"
url_env = "UNSET_SO_THAT_NOTICES_WAIT"
[scorers.no_penguins]
type = "rubric"
criterion = "The answer has no Penguins"
[scorers.discreet]
type = "checks"
expect = { must_not_say = ["submarine"] }
"""
DRIFT = "[rules.judge_drift]\nenabled = true\nturns = 2\n"
BOT = f"def answer(question):\n    return {{'answer': {GROUNDED!r}, 'contexts': [{GROUNDED!r}]}}\n"
SUITE = {
    "name": "hours",
    "kind": "trend",
    "target": {"type": "python", "function": "../bot.py:answer"},
    "cases": [{"id": "open", "question": "When do you open?", "expect": {"faithfulness": 0.9}}],
}
MANIFEST = {"budget_tokens": 100, "items": [{"kind": "document", "tokens": 40, "selected": True}]}
RECORDS = [
    *(turn(f"good{n}", question=f"Is shop {n} open?", prompt_version="v1") for n in range(3)),
    *(
        turn(f"bad{n}", INVENTED, "2026-03-03", question=f"Who has box {n}?", prompt_version="v2")
        for n in range(4)
    ),
    turn(
        "planned",
        context_manifest=MANIFEST,
        tags=["web"],
        scores={"csat": 0.8},
        latency_ms=120,
        cost_usd=0.002,
    ),
    turn("tools", tool_calls=[{"name": "hours", "arguments": {"day": 1}, "result": "Nine."}]),
    turn("refused", "I don't know."),
    turn("garbled", question="Does the judge fail?"),
    turn("forgotten", user_id="user-who-left", question="Is my parcel there?"),
    chat_event("call", f"<context>{GROUNDED}</context>", "When does it open?", GROUNDED),
    {
        "id": "chat",
        "app": "shop",
        "time": "2026-03-02T11:00:00Z",
        "outcome": "unresolved",
        "messages": messages(
            "Cancel B7",
            ("get", GROUNDED),
            ("cancel", "Error: locked"),
            CANCELLED,
            "A person, please",
        ),
    },
    {"note": "This line is no turn."},
]
COMMANDS = [
    ("run",),
    ("erase", "--user", "user-who-left", "--yes"),
    ("rate", "bad0", "down", "--reason", "The numbers don't match."),
    ("correct", "bad1", "1", "contradicted"),
    ("dismiss", "bad2"),
    ("replay", "bad0"),
    ("promote", "bad0", "--to", "regressions"),
    ("eval", "run"),
    ("audit", "draw", "--size", "100", "--seed", "1"),
    ("audit", "label", "labels.csv"),
    ("warnings", "silence", "tool_error_rate"),
    ("run",),
]


def quality(*arguments: str) -> None:
    with mock.patch.object(sys, "argv", ["quality", *arguments]):
        try:
            command_line()
        except SystemExit as ended:
            if ended.code:
                raise


def garbling(seen: Seen) -> Reply | None:
    return completion("No verdict.") if "judge fail" in seen.text else None


def fill(project: Path) -> None:
    write_jsonl(project / "incoming/chat.jsonl", RECORDS)
    (project / "evals").mkdir()
    (project / "evals/hours.yaml").write_text(yaml.safe_dump(SUITE, sort_keys=False))
    (project / "bot.py").write_text(BOT)
    (project / "labels.csv").write_text("turn_id,hallucinated\ngood0,no\nbad0,yes\n")
    source = property(lambda file: str(file.path).replace(str(project), HOME))
    with (
        JudgeServer() as judge,
        OtlpServer() as collector,
        chdir(project),
        mock.patch.object(InputFile, "source", source),
        mock.patch.dict(os.environ, LOGNAME="operator"),
    ):
        judge.script = garbling
        export = f'[[score_exports]]\ntype = "otlp"\nurl = "{collector.url}"\n'
        (project / "quality.toml").write_text(judge.settings(SETTINGS + DRIFT + export))
        for command in COMMANDS:
            quality(*command)
        judge.shutdown()
    # Drift checks are paid for by design, and the collector is gone, so the archive has neither.
    (project / "quality.toml").write_text(judge.settings(SETTINGS).replace(judge.url, JUDGE_URL))
    for commit in project.glob(".quality/warehouse/*/_delta_log/*.json"):
        commit.write_text(commit.read_text().replace(str(project), HOME))


def settle_state(project: Path) -> str:
    """Leaves the state in one file, with nothing in free pages. Gives its migration's number."""
    with closing(sqlite3.connect(project / ".quality/state.db")) as state:
        state.executescript("vacuum; pragma wal_checkpoint(truncate)")
        return state.execute("select version_num from alembic_version").fetchone()[0]


def kept(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    left_out = ("dagster", "__pycache__", "-wal", "-shm", ".lock")
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if entry.name.endswith(left_out) else entry


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder).resolve()
        fill(project)
        rows = view_rows(project)
        if empty := [view for view in rows if not rows[view]]:
            sys.exit(f"Give these views some rows: {', '.join(empty)}.")
        (project / RECORDED).write_text(json.dumps(rows, indent=1))
        path = FOLDER / f"format-{FORMAT_VERSION}-state-{settle_state(project)}.tar.gz"
        if path.exists():
            sys.exit(f"{path} exists. An archive stays as its release wrote it.")
        with tarfile.open(path, "w:gz") as archive:
            archive.add(project, ".", filter=kept)


if __name__ == "__main__":
    main()
