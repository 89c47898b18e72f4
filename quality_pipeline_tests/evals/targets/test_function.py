import pytest

from quality_pipeline.errors import TargetError, UsageError
from quality_pipeline.records import ToolCall

CODE = """
import asyncio, sys

def text(question, model="usual"):
    print("noise")
    return f"{question} {model}"

async def record(question, contexts):
    await asyncio.sleep(0)
    return {
        "answer": "I don't know.", "contexts": contexts * 2, "tool_calls": [{"name": "search"}],
        "model": "gpt-4o-mini", "input_tokens": 1000, "output_tokens": 100,
    }

def nothing(question): pass
def exits(question): sys.exit(1)
def unnamed(question): return {"reply": "x"}
async def hangs(question): await asyncio.sleep(60)
"""


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "bot.py").write_text(CODE)
    return lambda name: {"type": "python", "function": f"bot.py:{name}"}


def test_a_function_gets_only_what_it_takes_and_prints_aside(ask, spec, capsys):
    assert ask(spec("text")).answer == "Revenue? usual"
    assert ask(spec("text"), {"model": "other", "temperature": 1}).answer == "Revenue? other"
    assert capsys.readouterr().out == ""


def test_an_async_function_returns_a_turn_record(ask, spec):
    turn = ask(spec("record"), contexts=["42"])
    assert (turn.decision, turn.tool_calls) == ("abstain", [ToolCall("search")])
    assert [context.text for context in turn.contexts] == ["42", "42"]
    assert turn.cost_usd == pytest.approx(0.00021)


@pytest.mark.parametrize(
    ("name", "message"),
    [("nothing", "returned None"), ("exits", "SystemExit"), ("unnamed", "keys reply")],
)
def test_a_function_with_no_answer_is_an_error(ask, spec, name, message):
    with pytest.raises(TargetError, match=message):
        ask(spec(name))


def test_a_function_that_hangs_times_out(ask, spec):
    with pytest.raises(TargetError, match="timed out"):
        ask(spec("hangs"), timeout=0.05)


def test_a_missing_function_is_named(ask, spec):
    with pytest.raises(UsageError, match="has no function other"):
        ask(spec("other"))
