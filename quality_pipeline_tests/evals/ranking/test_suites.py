import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import numpy as np
import polars as pl
import pytest

from quality_pipeline.errors import TargetError, UsageError
from quality_pipeline.evals.ranking import RankingSuite
from quality_pipeline.evals.ranking.hits import ranking_of
from quality_pipeline_tests.evals.ranking.running import checks_with, passes, run_suite
from quality_pipeline_tests.support import REPOSITORY, shared, write_jsonl

QUERIES = [
    {"query": "refunds", "expected": ["r"], "tags": ["billing"]},
    {"query": 'a "b" & c', "expected": ["h"]},
]
GOOD = {"refunds": ["r", "x"], 'a "b" & c': ["h", "x"]}
WORSE = GOOD | {"refunds": ["x", "r"]}
NO_TARGETS = {"mrr": False, "recall": False}
SEARCH = """
import json, pathlib
def search(query):
    return json.loads(pathlib.Path(__file__).with_name("index.json").read_text())[query]
"""


@pytest.fixture
def exam(tmp_path):
    (tmp_path / "search.py").write_text(SEARCH)

    def run(index=GOOD, *, tags=(), update=False, **keys):
        suite = {"queries": QUERIES, "target": {"type": "python", "function": "search.py:search"}}
        (tmp_path / "index.json").write_text(json.dumps(index))
        (path := tmp_path / "golden.yaml").write_text(json.dumps(suite | keys))
        return run_suite(RankingSuite, path, tags=frozenset(tags), update_baseline=update)

    return run


def test_a_good_search_passes_and_the_lack_of_a_baseline_is_told(exam):
    run = exam(k=2)
    assert passes(run)
    assert run.metrics == {"mrr": 1, "recall": 1, "precision": 0.5, "ndcg": 1}
    assert "there is no baseline" in run.notes[0]
    assert not passes(exam(baseline="named.json"))


def test_the_default_targets_must_be_exceeded(exam):
    queries = [{"query": f"q{n}", "expected": "a"} for n in range(10)]
    run = exam({f"q{n}": ["a"] if n else [] for n in range(10)}, queries=queries)
    assert {check.reason for check in checks_with("failed", run).values()} == {
        "mrr is 0.9000, not above 0.9",
        "recall is 0.9000, not above 0.95",
    }


def test_a_fall_in_mrr_blocks_until_the_baseline_is_updated(exam, tmp_path):
    exam(update=True)
    written = (tmp_path / "golden.baseline.json").read_text()
    run = exam(WORSE, targets=NO_TARGETS)
    (failure,) = checks_with("failed", run).values()
    assert "from 1.0000 to 0.7500" in failure.reason
    assert "refunds (rank 1 to 2)" in failure.reason
    assert (run.metrics["baseline_mrr"], run.metrics["mrr_change"]) == (1, -0.25)
    assert (tmp_path / "golden.baseline.json").read_text() == written
    assert passes(exam(WORSE, targets=NO_TARGETS, mrr_tolerance=0.25))
    exam(WORSE, update=True)
    assert passes(exam(WORSE, targets=NO_TARGETS))


def test_new_queries_neither_hide_a_fall_nor_make_one(exam):
    exam(WORSE, update=True)
    more = [*QUERIES, {"query": "new", "expected": "n"}]
    run = exam(WORSE | {"new": []}, queries=more, targets=NO_TARGETS)
    assert passes(run)
    assert run.metrics["mrr_change"] == 0
    assert "the baseline lacks: 1" in run.notes[0]
    fallen = GOOD | {"refunds": ["x", "y", "r"], "new": ["n"]}
    assert not passes(exam(fallen, queries=more, targets=NO_TARGETS))


def test_an_update_by_tag_keeps_the_other_queries(exam):
    exam(update=True)
    assert len(exam(WORSE, tags=["billing"], update=True).cases) == 2
    run = exam(WORSE | {'a "b" & c': []}, targets=NO_TARGETS)
    assert not passes(run)
    assert run.metrics["baseline_mrr"] == 0.75


def test_a_baseline_that_does_not_fit_never_passes(exam, tmp_path):
    exam(update=True)
    assert "k = 10" in checks_with("failed", exam(k=5))["(all)", "mrr_baseline"].reason
    (tmp_path / "golden.baseline.json").write_text("<<<<<<< HEAD")
    with pytest.raises(UsageError, match="is not a baseline"):
        exam()
    assert passes(exam(update=True))


@pytest.mark.parametrize(
    ("met", "missed"), [(2, 1), (["x", "r"], ["x", "z"]), ({"r": 2}, {"r": 1}), (True, "z")]
)
def test_a_missed_must_rank_blocks(exam, met, missed):
    def run(rule):
        queries = [QUERIES[0] | {"must_rank": rule}]
        return exam({"refunds": ["x", "r", "z"]}, queries=queries, k=2, targets=NO_TARGETS)

    assert passes(run(met))
    assert [*checks_with("failed", run(missed))] == [("refunds", "must_rank")]


def test_a_search_that_raises_is_an_error_and_no_figure(exam, tmp_path):
    run = exam({"refunds": ["r"]}, update=True)
    assert [case.status for case in run.cases] == ["scored", "error", "skipped"]
    assert not passes(run)
    assert run.metrics == {}
    assert not (tmp_path / "golden.baseline.json").exists()


class Endpoint(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(parse_qs(urlsplit(self.path).query)["q"][0])

    def do_POST(self):
        self.answer(json.loads(self.rfile.read(int(self.headers["content-length"])))["query"])

    def answer(self, query):
        body = json.dumps({"hits": {"hits": [{"_id": name} for name in WORSE[query]]}})
        self.send_response(503 if self.path == "/down" else 200)
        self.end_headers()
        self.wfile.write(b"<html>" if self.path == "/page" else body.encode())

    def log_message(self, *_):
        pass


def test_an_http_endpoint(exam):
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        posted, got, down, page = (
            exam(target={"type": "http", "url": url + path, "method": method})
            for method, path in (
                *(("POST", "/"), ("GET", "/?q={{query}}")),
                *(("POST", "/down"), ("POST", "/page")),
            )
        )
        server.shutdown()
    assert posted.metrics["mrr"] == got.metrics["mrr"] == 0.75
    assert "HTTP 503" in checks_with("error", down)["refunds", "target"].reason
    assert "not JSON" in checks_with("error", page)["refunds", "target"].reason


def test_a_trec_run_gives_trec_evals_figures(exam):
    folder = shared("data/ranking/trec_eval")
    target = {"type": "trec", "path": str(folder / "results.test")}
    run = exam(queries={"qrels": str(folder / "qrels.test")}, target=target)
    expected = {"mrr": 0.4064, "recall": 0.0317, "precision": 0.3, "ndcg": 0.3016}
    assert run.metrics == pytest.approx(expected, abs=5e-5)


def test_queries_in_files(exam, tmp_path):
    write_jsonl(tmp_path / "q.jsonl", QUERIES)
    (tmp_path / "q.json").write_text(json.dumps(QUERIES))
    (tmp_path / "q.tsv").write_text('1\trefunds\n2\ta "b" & c\n3\tunjudged\n')
    (tmp_path / "qrels").write_text("1 0 r 1\n2 0 h 1\n")
    for queries in ("q.jsonl", "q.json", {"path": "q.tsv", "qrels": "qrels"}):
        run = exam(WORSE, queries=queries)
        assert run.metrics["mrr"] == 0.75
    assert "no judgements are left out: 1" in run.notes[0]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"queries": [{"query": "q", "expcted": "a"}]}, "'q': unknown key expcted"),
        ({"queries": [{"query": "q"}]}, "'q': expected: needs"),
        ({"queries": [QUERIES[0]] * 2}, "'refunds': this id or query is taken"),
        ({"queries": [{"query": "q", "expected": "7", "must_rank": 7}]}, "a rank or a document"),
        ({"queries": "gone.jsonl"}, "gone.jsonl cannot be read"),
        ({"target": {"type": "python", "function": "search.py:nope"}}, "has no function nope"),
        ({"target": {"type": "http", "url": "${URL}", "method": "GET"}}, "never sends the query"),
        ({"target": {"type": "trec", "path": os.devnull}}, "holds no results"),
        ({"targets": {"mrr": 90}}, "targets: mrr"),
    ],
)
def test_a_mistake_is_named(exam, keys, message):
    with pytest.raises((UsageError, ValueError), match=message):
        exam(**keys)


@pytest.mark.parametrize(
    "reply",
    [
        ["1", "2", "1"],
        np.array([1, 2]),
        iter([("1", 0.9), ("2", 0.8)]),
        {"results": [{"id": 1}, {"id": 2}]},
        SimpleNamespace(points=[SimpleNamespace(id=1), SimpleNamespace(id=2)]),
        [SimpleNamespace(id=None, metadata={"source": name}) for name in "12"],
    ],
)
def test_the_usual_shapes_of_results(reply):
    assert ranking_of(reply, None, None) == ["1", "2"]


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "a",
        {"a"},
        {"error": "down", "results": []},
        [{"text": "a"}],
        pl.DataFrame({"id": [1]}),
    ],
)
def test_a_reply_that_is_no_ranking_is_an_error(reply):
    with pytest.raises(TargetError):
        ranking_of(reply, None, None)


def test_the_bm25_example_passes_and_a_worsened_one_is_blocked(bench, tmp_path):
    example = REPOSITORY / "examples/search"
    (tmp_path / "shared").symlink_to(shared("data/ranking/mtrag_un").parents[2])
    copy = shutil.copytree(example, bench.directory / "examples/search")
    source = (example / "bm25.py").read_text()
    (copy / "bm25.py").write_text(source.replace("K1 = 1.2", "K1 = 0.3"))
    assert bench.quality("eval", "run", example / "search.yaml").status == 0
    assert bench.value("select count(*) from eval_results where check_name = 'ndcg'") == 188
    worsened = bench.quality("eval", "run", copy / "search.yaml")
    assert worsened.status == 1
    assert "MRR fell from 0.7581" in worsened.out
    assert bench.quality("eval", "run", copy / "search.yaml", "--update-baseline").status == 0
