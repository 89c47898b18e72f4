import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import mean

import pytest

from quality_pipeline.scoring.backends.local import entailment
from quality_pipeline.scoring.backends.local.judge import LocalJudge
from quality_pipeline.scoring.scorers import groundedness
from quality_pipeline_tests.support import load_script, shared
from quality_pipeline_tests.workbench import turn

LOCAL = '[judge]\nprovider = "local"\n'
CONTEXT = ["Guests must vacate their rooms before noon."]
PARAPHRASE = "You have to leave the room by midday."
FLIP = "Guests must vacate their rooms after noon."
RECORDS = [turn("right", PARAPHRASE, contexts=CONTEXT), turn("wrong", FLIP, contexts=CONTEXT)]
SCORES = "select turn_id, faithfulness from judged_scores order by turn_id"


@pytest.fixture
def hub(model_folder):
    """Serves the model as Hugging Face does, or refuses to."""

    class Files(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            path = model_folder / self.path.rpartition("/")[2]
            is_there = server.is_up and path.is_file()
            self.send_response(200 if is_there else 403)
            self.send_header("Content-Length", str(path.stat().st_size if is_there else 0))
            self.send_header("ETag", hashlib.sha1(path.name.encode()).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            return is_there and path

        def do_GET(self):
            if path := self.do_HEAD():
                self.wfile.write(path.read_bytes())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.asked, server.is_up = [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_it_passes_a_paraphrase_and_catches_a_flip(bench, model_folder):
    bench.configure(f"{LOCAL}local_model = {json.dumps(str(model_folder))}")
    bench.run(RECORDS)
    assert bench.values(SCORES) == [("right", 1), ("wrong", 0)]
    assert bench.value("select distinct judge_version from judged_scores").startswith("local-")


def test_a_failed_download_leaves_turns_pending_and_a_good_one_is_made_once(
    bench, hub, tmp_path_factory
):
    place = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    place["HF_HOME"] = place["HF_HUB_CACHE"] = str(tmp_path_factory.mktemp("hub"))

    def run():
        command = [sys.executable, "-m", "quality_pipeline", "run"]
        return subprocess.run(
            command, cwd=bench.directory, env=os.environ | place, capture_output=True, text=True
        )

    bench.configure(LOCAL)
    bench.drop(RECORDS)
    failed = run()
    assert (failed.returncode, failed.stderr.count("could not be downloaded")) == (3, 1)
    assert "2 turns left pending" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert bench.values("select pending, errors from daily_aggregates") == [(2, 0)]
    hub.is_up = True
    assert "100% of 283 MB" in run().stderr
    assert bench.values(SCORES) == [("right", 1), ("wrong", 0)]
    hub.asked.clear()
    bench.drop([turn("later", PARAPHRASE, contexts=CONTEXT)])
    assert (run().returncode, hub.asked) == (0, [])


def test_a_missing_extra_is_one_message(bench, monkeypatch):
    monkeypatch.delitem(sys.modules, entailment.__name__)
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    bench.configure(LOCAL)
    (message,) = bench.run([*RECORDS, turn("refused", "I don't know.")]).deferred
    assert "needs the extra [local]" in message
    assert bench.values("select pending, skipped, errors from daily_aggregates") == [(2, 1, 0)]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "there is no config.json in"),
        ({"config.json": '{"model_type": "bert"}'}, "it is not a DeBERTa-v3 model"),
        ({"config.json": "{"}, "cannot be used"),
    ],
)
def test_a_folder_that_holds_no_such_model_is_named(bench, files, cause):
    (folder := bench.directory / "model").mkdir()
    for name, text in (files and {"tokenizer.json": "", "model.safetensors": ""} | files).items():
        (folder / name).write_text(text)
    bench.configure(f'{LOCAL}local_model = "model"')
    ((message, turns),) = bench.run(RECORDS).deferred.items()
    assert (cause in message, turns) == (True, 2)


def test_results_are_saved_as_they_come(bench, model_folder, monkeypatch):
    judge_all, calls = LocalJudge.judge_all, []

    def dying(self, cases):
        calls.append(len(cases))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return judge_all(self, cases)

    monkeypatch.setattr(groundedness, "_LOCAL_TURNS_AT_ONCE", 2)
    monkeypatch.setattr(LocalJudge, "judge_all", dying)
    bench.configure(LOCAL)
    with pytest.raises(KeyboardInterrupt):
        bench.run([turn(f"t{number}", PARAPHRASE, contexts=CONTEXT) for number in range(5)])
    assert bench.value("select count(*) from judged_scores") == 2
    assert bench.run().counts["ok"] == 3


def test_a_dry_run_estimates_the_time_and_downloads_nothing(bench, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(bench.directory / "hub"))
    bench.configure(LOCAL)
    bench.drop(
        [
            turn(f"t{n}", f"{PARAPHRASE} Guest {'x' * n} must go.", contexts=CONTEXT)
            for n in range(1, 40)
        ]
    )
    (row,) = bench.quality("run", "--dry-run", "--format", "jsonl").rows
    assert (row["turns"], row["calls"], row["local_claims"]) == (39, 0, 40)
    assert row["local_seconds"] > 0
    assert "reads 40 claims, in about" in bench.quality("run", "--dry-run").out
    assert not [*bench.directory.glob("hub/**/*.json")]


@pytest.mark.slow
@pytest.mark.usefixtures("model_folder")
def test_the_script_fits_weights_that_rank_unseen_answers():
    script = load_script("scripts/fit_local_judge.py")
    turns = script.lexical.read_labelled(shared("data/labelled"))
    turns = [found for found in turns if found.dataset == "ragtruth_qa"][::4]
    common = script.shipped_weights().common_terms
    examples = script.prepare(turns, common)
    scores = script.fitted_scores(examples[::2], examples[1::2], common)
    risks = {True: [], False: []}
    for example, score in zip(examples[1::2], scores, strict=True):
        risks[example.turn.is_unfaithful].append(score.risk)
    assert mean(risks[True]) > mean(risks[False]) + 0.1
