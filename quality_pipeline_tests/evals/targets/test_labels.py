"""A run or a replay is labelled only with what its target ran on."""

import pytest

from quality_pipeline_tests.chat_server import ChatServer, json_reply
from quality_pipeline_tests.evals.suites import case, section, write_bot, write_suite
from quality_pipeline_tests.triage.shop import DOCUMENT, open_shop

ASKED = ("--model", "big", "--prompt-version", "v7", "--temperature", "0.7")
LABELS = "select model, prompt_version, temperature from"


@pytest.mark.parametrize(
    ("parameters", "result", "labels", "told"),
    [
        ("", "'Yes.'", (None, None, None), 3),
        (", temperature", "'Yes.'", (None, None, 0.7), 2),
        (", model, prompt_version", "'Yes.'", ("big", "v7", None), 1),
        (", **more", "'Yes.'", ("big", "v7", 0.7), 0),
        (", **more", "{'answer': 'Yes.', 'prompt_version': 'v1'}", ("big", "v1", 0.7), 1),
        (", **more", "{'answer': 'Yes.', 'model': 'big-0613'}", ("big-0613", "v7", 0.7), 0),
    ],
)
def test_a_replay_bears_only_what_its_function_takes(bench, parameters, result, labels, told):
    open_shop(bench)
    (bench.directory / "bot.py").write_text(f"def answer(question{parameters}): return {result}")
    printed = bench.quality("replay", "bad", *ASKED)
    assert (printed.status, bench.values(f"{LABELS} replays")) == (0, [labels])
    assert printed.err.count("The target") == told


def test_a_replay_does_not_borrow_the_turns_labels_for_a_service_that_never_gets_them(bench):
    open_shop(bench)
    with ChatServer(lambda request: json_reply({"answer": DOCUMENT})) as service:
        body = '{ q = "{{question}}", docs = "{{contexts}}" }'
        bench.configure(f'[replay.target]\ntype = "http"\nurl = "{service.url}"\nbody = {body}')
        assert bench.quality("replay", "bad").status == 0
    assert bench.values(f"{LABELS} replays") == [(None, None, None)]


def test_a_run_whose_model_is_down_keeps_its_labels(bench):
    with ChatServer(lambda request: json_reply({"error": "down"}, 400)) as model:
        target = {"type": "openai", "base_url": model.url, "model": "small", "temperature": 0.2}
        target["prompts"] = {"v3": "Be brief."}
        write_suite(bench, [case("c", response_contains=["nine"])], target=target)
        assert bench.quality("eval", "run").status == 1
    assert bench.values(f"{LABELS} eval_runs where errors = 1") == [("small", "v3", 0.2)]


def test_a_run_whose_function_fails_keeps_the_functions_defaults(bench):
    write_suite(bench, [case("c", response_contains=["nine"])], target=write_bot(bench, "pass"))
    code = "def answer(question, model='small', prompt_version='v3'): raise OSError"
    (bench.directory / "evals/bot.py").write_text(code)
    bench.quality("eval", "run")
    assert bench.values(f"{LABELS} eval_runs where errors = 1") == [("small", "v3", None)]


def test_a_run_says_which_of_its_variant_never_reached_the_target(bench):
    target = write_bot(bench, "return {'answer': 'At nine.', 'prompt_version': 'v1'}")
    write_suite(bench, [case("c", response_contains=["nine"])], target=target)
    printed = bench.quality("eval", "run", *ASKED, "--format", "jsonl")
    (run,) = section(printed, "runs")
    assert (run["model"], run["prompt_version"], run["temperature"]) == ("big", "v1", None)
    assert "model big, which only labels this run" in printed.err
    assert "does not take the temperature 0.7" in printed.err
