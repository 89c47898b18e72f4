"""The two processes of peers.py that build on the peer bench: its mock, and our timed run.

Usage: peers_child.py mock | peers_child.py score PROJECT [the bench's options]
"""

import asyncio
import importlib
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

# First on the path, since the bench has a `common` of its own.
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "shared/peer_bench"))
bench_mock = importlib.import_module("mock")

# The product loads these on first use, and the peers' imports are not timed either.
_LATE_IMPORTS = (
    "quality_pipeline.scoring.backends.llm.batches",
    "quality_pipeline.scoring.backends.llm.live",
    "httpcore2",
    "anyio._backends._asyncio",
    "alembic.command",
    "sqlalchemy.dialects.sqlite",
)


class Mock(bench_mock.Mock):
    def answer(self, text: str) -> tuple[str, dict[str, Any]]:
        """The scripted truth in our reply's shape. Other prompts are the peers'."""
        if '"rule_on"' not in text:
            return super().answer(text)
        turn = json.loads(text.rpartition("\n")[2])
        claims = {
            key: {
                "evidence": bench_mock.SENTENCE.search(claim)[0] if supported else "",
                "explanation": bench_mock.WHY,
                "verdict": "supported" if supported else "unsupported",
            }
            for (key, claim), supported in zip(
                turn["claims"].items(), self.cfg["claims"], strict=True
            )
        }
        useful = dict(zip(turn["contexts"], map(bool, self.cfg["contexts"]), strict=True))
        return "claim_verdicts", {"claims": claims, "contexts": useful, "relevancy": 4}


async def serve() -> None:
    server = await asyncio.start_server(Mock().serve, "127.0.0.1", 0, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


def score(folder: Path, options: list[str]) -> None:
    """What `quality score` does, under the stopwatch that the peers' runners use."""
    from quality_pipeline.garbage import collect_seldom
    from quality_pipeline.progress import Progress
    from quality_pipeline.scoring.backends.providers import Backends
    from quality_pipeline.scoring.preview import preview_scores
    from quality_pipeline.warehouse.project import Project

    collect_seldom()  # as the command does
    bench = importlib.import_module("common")
    for name in _LATE_IMPORTS:
        importlib.import_module(name)
    with suppress(ImportError):
        importlib.import_module("pandas")  # PyArrow loads it on first use, if it is installed

    def run() -> dict[str, dict[str, float]]:
        batches = preview_scores([folder / "turns.jsonl"], Backends(Project(folder), Progress()))
        return {
            row["turn_id"]: {metric: row[metric] for metric in bench.METRICS}
            for batch in batches
            for row in batch.iter_rows(named=True)
        }

    bench.measure(bench.parser(__doc__).parse_args(options), run)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["mock"]:
            asyncio.run(serve())
        case ["score", project, *rest]:
            score(Path(project), rest)
        case _:
            sys.exit(__doc__)
