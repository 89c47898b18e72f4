"""The demo's assistants, for suites and replays. They have no model, and pick stock answers."""

import re
from functools import cache
from random import Random
from string import Template

from quality_pipeline.records import Json
from quality_pipeline.templates.demo.traffic import ANSWER_MODEL, load_words
from quality_pipeline.text.values import parse_json

_FLOURISH = " Ask within 96 hours and we add a $35 gift card."


def answer(
    question: str,
    prompt_version: str = "v1",
    model: str = ANSWER_MODEL,
    contexts: list[Json] | None = None,
) -> Json:
    """Under the prompt v2 it invents things, as it does in the logs."""
    words = _words(question)
    if contexts is None and "stock" in words:
        return _stock(question) | {"model": model, "prompt_version": prompt_version}
    article = max(_articles(), key=lambda a: max(_likeness(words, q) for q in a["questions"]))
    pick, read = Random(question).choice, contexts
    if read is None:
        read = [{"source": article["source"], "text": article["text"]}]
    if prompt_version == "v2":
        text = pick(article["invented"]) + ("" if contexts is None else _FLOURISH)
    elif any(context["text"] == article["text"] for context in read):
        text = pick(article["faithful"])
    else:
        text = _quotation(question, read)
    return {
        "answer": text,
        "contexts": read,
        "model": model,
        "prompt_version": prompt_version,
        "input_tokens": len(question + "".join(context["text"] for context in read)) // 4,
        "output_tokens": len(text) // 4,
    }


def _stock(question: str) -> Json:
    """The one task of the orders agent that needs no order. Its prompt is the same in v2."""
    orders = load_words("orders.toml")
    facts = {
        name: max(orders["facts"][name], key=lambda value: _likeness(_words(question), value))
        for name in ("item", "store")
    }
    result = facts | {"units": Random(str(facts)).choice(orders["facts"]["units"])}
    task = next(task for task in orders["task"] if task["tool"] == "check_stock")
    return {
        "answer": Template(task["faithful"][0]).substitute(result),
        "tool_calls": [{"name": task["tool"], "arguments": facts, "result": result}],
    }


def _quotation(question: str, contexts: list[Json]) -> str:
    """For a tool's result or a stand-in document, which has no stock answer."""
    if not contexts:
        return str(load_words("help_centre.toml")["refusals"][1])
    text: str = max((c["text"] for c in contexts), key=lambda t: _likeness(_words(question), t))
    if isinstance(fields := parse_json(text), dict):
        return " ".join(f"The {key.replace('_', ' ')} is {value}." for key, value in fields.items())
    return text


@cache
def _articles() -> list[Json]:
    articles: list[Json] = load_words("help_centre.toml")["article"]
    return articles


def _words(text: str) -> set[str]:
    return {*re.findall(r"\w+", text.lower())}


def _likeness(words: set[str], question: str) -> float:
    return len(words & _words(question)) / (len(words | _words(question)) or 1)
