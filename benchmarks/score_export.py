"""What exporting scores costs in a large project: time, memory and state.

Usage: python benchmarks/score_export.py [--turns 500000] [--days 14]

The pipeline scores 500 turns in conversations of two, and their rows are copied under new ids.
The receiver is an OTLP endpoint on loopback that takes everything. Each pass has a new process.
"""

import argparse
import resource
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from common import write_lines

from quality_pipeline.ingest.stage import ingest
from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.records import KEY_PREFIX
from quality_pipeline.score_export.passes import export_scores
from quality_pipeline.score_export.standing import TABLES
from quality_pipeline.warehouse.catalogue import JUDGED_SCORES
from quality_pipeline.warehouse.changing import touch
from quality_pipeline.warehouse.project import LOCAL_STATE, Project

SCORED_TURNS = 500
FIRST_DAY = date(2026, 3, 1)
FACT = "The shop opens at nine on weekdays."


class Receiver(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    status = 200

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(self.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def build(folder: Path, turns: int, days: int) -> None:
    shared = {"time": f"{FIRST_DAY}T10:00:00Z", "question": "When do you open?", "answer": FACT}
    records = [
        shared | {"id": n, "session_id": n // 2, "trace_id": f"{n + 1:032x}", "contexts": [FACT]}
        for n in range(SCORED_TURNS)
    ]
    write_lines(log := folder / "log.jsonl", records)
    ingest(project := Project(folder), [log], Progress())
    due = days_behind(project)
    for stage in STAGES:
        stage.advance(project, due, Progress())
    for table in TABLES:
        stored = project.open(table)
        rows = stored.scan().collect()
        for day in range(days):
            if numbers := range(day or days, turns // SCORED_TURNS, days):
                copies = pl.concat(copy_of(rows, number) for number in numbers)
                stored.commit(copies.with_columns(day=FIRST_DAY + timedelta(day)))


def copy_of(rows: pl.DataFrame, number: int) -> pl.DataFrame:
    tail = f"{number:06x}"
    keys = {"turn_key": 26, "conversation_key": len(KEY_PREFIX) + 26}
    return rows.with_columns(
        *(pl.col(name).str.head(kept) + tail for name, kept in keys.items() if name in rows),
        pl.col("^(turn|session|conversation)_id$") + f"-{tail}",
    )


def one_pass(folder: Path) -> str:
    started, cpu = time.monotonic(), time.process_time()
    export_scores(Project(folder), progress := Progress())
    return (
        f"{time.monotonic() - started:.2f} s, {time.process_time() - cpu:.2f} s of CPU, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB. {progress.notes}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=500_000)
    parser.add_argument("--days", type=int, default=14)
    options = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as name, pool:
        folder, url = Path(name), f"http://127.0.0.1:{server.server_port}"
        (folder / "quality.toml").write_text(f'[[score_exports]]\ntype = "otlp"\nurl = "{url}"\n')
        pool.submit(build, folder, options.turns, options.days).result()
        for label, status in (("An outage", 503), ("The first pass", 200), ("Nothing new", 200)):
            Receiver.status = status
            print(f"{label}: {pool.submit(one_pass, folder).result()}", flush=True)
        touch(Project(folder), JUDGED_SCORES, [FIRST_DAY])
        print(f"One day compared again: {pool.submit(one_pass, folder).result()}")
        print(f"State: {(folder / '.quality' / LOCAL_STATE).stat().st_size / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
