"""Prompts that the server cut, and replies that it cut off."""

import json

import pytest

from quality_pipeline.scoring.backends.llm.calls import Call
from quality_pipeline.scoring.backends.llm.failures import Kind, Response, classify
from quality_pipeline.scoring.backends.llm.prompt import INSTRUCTIONS
from quality_pipeline_tests.judge_server import completion
from quality_pipeline_tests.scoring.llm.common import cases, distinct, judge, kinds, tally
from quality_pipeline_tests.workbench import turn

ENGLISH = "Parcels leave the depot each morning and arrive within two days. "
CHINESE = "包裹每天早上从仓库发出，两天之内送到客户手中。"
LONG = (ENGLISH * 1_100)[:68_000]


@pytest.mark.parametrize("mode", ["", "batch = true"], ids=["live", "batch"])
def test_a_prompt_that_the_server_cut_is_an_error_until_its_window_is_raised(bench, server, mode):
    def with_window(tokens):
        def script(seen):
            read = len(seen.text) // 4 + 400
            read = read if read <= tokens else tokens // 2 + 2
            return completion(seen.fair(), usage={"prompt_tokens": read, "completion_tokens": 50})

        return script

    server.script, server.on_batch = with_window(4_096), server.finish_batch
    bench.configure(server.settings(mode))
    bench.run([*distinct(2), turn("long", contexts=[LONG])])
    assert (tally(bench), len(server.seen)) == ((2, 0, 1, 0), 3)
    reason = bench.value("select reason from judged_scores where turn_id = 'long'")
    assert "2,050 tokens" in reason
    assert "context window" in reason
    server.script = with_window(32_768)
    assert (bench.quality("rejudge", "--errors").status, tally(bench)) == (0, (3, 0, 0, 0))


@pytest.mark.parametrize(
    ("text", "usage", "is_cut"),
    [
        (LONG, {"prompt_tokens": 2_050}, True),
        (LONG[:20_000], {"prompt_tokens": 2_050}, True),
        (LONG, {"prompt_tokens": 2_050, "prompt_tokens_details": {"cached_tokens": 2_049}}, True),
        (CHINESE * 800, {"prompt_tokens": 2_050}, True),
        ("พัสดุออกจากคลังทุกเช้า" * 2_000, {"prompt_tokens": 2_050}, True),
        (LONG, {"prompt_tokens": 13_000}, False),
        (LONG, None, False),
        (LONG, {"prompt_tokens": 0}, False),
        (LONG, {"prompt_tokens": 3}, False),
        (LONG, {"prompt_tokens": 900, "cache_read_input_tokens": 13_000}, False),
        (LONG, {"prompt_tokens": 900, "cache_creation_input_tokens": 13_000}, False),
        (LONG, {"prompt_tokens": 900, "prompt_tokens_details": {"cached_tokens": 13_000}}, False),
        (LONG, {"prompt_tokens": 900, "total_tokens": 14_000}, False),
        (CHINESE * 800, {"prompt_tokens": 7_500}, False),
        ("哈" * 40_000, {"prompt_tokens": 5_000}, False),
        ("-" * 68_000, {"prompt_tokens": 1_400}, False),
        (" " * 68_000, {"prompt_tokens": 900}, False),
        ("─" * 30_000, {"prompt_tokens": 2_200}, False),
        ("internationalization " * 3_000, {"prompt_tokens": 3_400}, False),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else None,
)
def test_which_counts_of_tokens_show_a_cut_prompt(text, usage, is_cut):
    call = Call(INSTRUCTIONS, json.dumps({"text": text}, ensure_ascii=False), {})
    body = completion({}, usage=usage and usage | {"completion_tokens": 5}).body
    fault = classify(Response(200, json.dumps(body)), None, [], call)
    assert (fault and fault.kind) == (Kind.CUT_PROMPT if is_cut else None)


@pytest.mark.parametrize("finish_reason", ["length", "content_filter"])
@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ("", 1),
        ("temperature = 1\nparameters = { temperature = 0 }", 1),
        ("temperature = 0.7", 3),
        ('omit_parameters = ["temperature"]', 3),
    ],
)
def test_an_unfinished_reply_is_tried_again_only_if_the_model_samples(
    bench, server, finish_reason, settings, calls
):
    server.script = lambda seen: completion('{"claims"', finish_reason)
    bench.configure(server.settings(settings))
    assert (kinds(judge(bench, cases(1))), len(server.seen)) == ((0, 1, 0), calls)


@pytest.mark.parametrize(
    ("settings", "name", "sent"),
    [
        ("", "temperature", [0, 0.2, 0.4]),
        ("temperature = 0.7", "temperature", [0.7] * 3),
        ("temperature = 0.7\nparameters = { seed = 5 }", "seed", [5, 6, 7]),
    ],
)
def test_a_try_after_an_invalid_reply_can_differ(bench, server, settings, name, sent):
    server.script = lambda seen: seen.attempt < 3 and completion("Hmm.")
    bench.configure(server.settings(settings))
    assert kinds(judge(bench, cases(1))) == (1, 0, 0)
    assert [seen.body[name] for seen in server.seen] == sent
