"""The demo's support assistant, for suites and replays. It has no model: it picks stock answers."""

import re
from functools import cache
from random import Random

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
