"""Shows that a real llama-server accepts the judge's request, and that its reply fits the schema.

Usage: python scripts/check_llama_server.py http://127.0.0.1:8080/v1

It judges one turn with no retries, and says nothing about the verdicts' accuracy. To start a
server, in a scratch folder that has a copy of convert_smollm.py:

    micromamba create -y -p ./llama -c conda-forge 'llama.cpp=*=cpu*'
    uv venv tools && uv pip install -p tools gguf huggingface_hub safetensors ml_dtypes
    tools/bin/hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir model \\
        config.json tokenizer.json tokenizer_config.json model.safetensors
    tools/bin/python convert_smollm.py
    llama/bin/llama-server -m smol.gguf --host 127.0.0.1 --port 8080 -c 2048 -np 1 -t 1 \\
        --repeat-penalty 1.3

So small a model repeats itself without the penalty. Leave it off for a real judge, since it works
against quoting evidence word for word.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from quality_pipeline.config import JudgeSettings, Settings
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.preview import preview_scores
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import JUDGE_REPLIES

TURN = {
    "id": "check",
    "question": "When does the shop open?",
    "contexts": ["The shop opens at nine.", "Parking is free."],
    "answer": "The shop opens at nine.",
}


def check(base_url: str, folder: Path) -> list[str]:
    """What went wrong, if anything."""
    judge = JudgeSettings(
        provider="openai",
        model="local",
        base_url=base_url,
        api_key_env="LLAMA_API_KEY",  # so that an OpenAI key is never sent
        max_retries=0,
        max_output_tokens=400,
        timeout_seconds=300,
    )
    project, progress = Project(folder, Settings(judge=judge)), Progress()
    (path := folder / "turn.jsonl").write_text(json.dumps(TURN) + "\n")
    backends = Backends(project, progress)
    started = time.perf_counter()
    rows = [row for batch in preview_scores([path], backends) for row in batch.to_dicts()]
    print(f"{progress.counts['calls']} call in {time.perf_counter() - started:.1f} s")
    for saved in project.state.read(JUDGE_REPLIES.select()):
        print(f"response: {saved.reply}")

    # The judge gets past a refused parameter or a wrapped reply, but either fails this check.
    problems = [f"the server refused `{name}`" for name in backends.llm_state.refused_parameters]
    if progress.counts["wrapped_replies"]:
        problems.append("the reply was not bare JSON, so the schema was not enforced")
    if not rows:
        problems.append(f"the turn stayed pending: {', '.join(progress.deferred)}")
    # A row is `ok` only if the reply passed the check against the schema that was sent.
    return problems + [str(row["reason"]) for row in rows if row["judge_status"] != "ok"]


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit(__doc__)
    url = urlsplit(arguments[0])
    if url.scheme != "http" or url.hostname not in ("127.0.0.1", "localhost", "::1"):
        sys.exit("Give a URL on loopback, such as http://127.0.0.1:8080/v1")
    os.environ["no_proxy"] = "*"
    with tempfile.TemporaryDirectory() as folder:
        if problems := check(arguments[0], Path(folder)):
            sys.exit("FAILED: " + "; ".join(problems))
    print("PASSED: the request was accepted as sent, and the reply fits the schema.")


if __name__ == "__main__":
    main(sys.argv[1:])
