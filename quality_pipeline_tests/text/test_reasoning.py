import pytest

from quality_pipeline.text.reasoning import without_reasoning

DRAFT, ANSWER = "Most shops allow 14 days.", "You have 30 days."


@pytest.mark.parametrize(
    "wrapped",
    [
        "<think>{}</think>{}",
        "<Reasoning>\n{}\n</Reasoning>\n<answer>{}</answer>",
        "[THINK]{}[/THINK]{}",
        "<|begin_of_thought|>{}<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
        "<details open><summary>Thought for 3 seconds</summary>{}</details>\n{}",
        "```thinking\n{}\n```\n{}",
        "*Thinking...*\n\n> {}\n\n{}",
        "Thought: {}\nFinal Answer: {}",
        "**Reasoning:** {}\n\n**Answer:** {}",
        "<analysis>{}</analysis>\n{}",
        "{}\n</think>\n{}",
    ],
)
def test_reasoning_goes_whatever_wraps_it(wrapped):
    assert without_reasoning(wrapped.format(DRAFT, ANSWER)) == ANSWER


@pytest.mark.parametrize(
    "answer",
    [
        "Put the draft between <think> and </think> tags.",
        "<analysis>Sales rose by 4%.</analysis>",
        "<details><summary>Returns</summary>You have 30 days.</details>",
        "Reason: the card has expired.",
        "[Plan] Basic is free.",
    ],
)
def test_an_answer_that_only_looks_so_is_kept(answer):
    assert without_reasoning(answer) == answer
