"""The words of an answer that was given in JSON mode."""

from quality_pipeline.text.values import as_text, parse_json

ANSWER_KEYS = (
    "answer",
    "finalanswer",
    "answertext",
    "response",
    "reply",
    "text",
    "content",
    "message",
    "output",
    "result",
    "summary",
)
MAX_NESTING = 4


def answer_text(answer: str) -> str:
    """The answer field of a JSON object, fenced or not. Anything else is returned as it is."""
    body = answer.strip()
    if body.startswith("```") and body.endswith("```"):
        body = body[3:-3].removeprefix("json").removeprefix("JSON").lstrip()
    parsed = parse_json(body) if body.startswith("{") else None
    text = _text_in(parsed, MAX_NESTING) if isinstance(parsed, dict) else None
    return answer if text is None else text


def _text_in(value: object, depth: int) -> str | None:
    if isinstance(value, bool):
        return "Yes." if value else "No."
    if depth and isinstance(value, dict):
        named = {key.lower().replace("_", "").replace(" ", ""): v for key, v in value.items()}
        texts = [_text_in(named[key], depth - 1) for key in ANSWER_KEYS if key in named]
        return next(filter(None, texts), "" if "" in texts else None)
    if depth and isinstance(value, list):
        items = [_text_in(item, depth - 1) for item in value]
        return None if None in items else "\n".join(filter(None, items))
    return "" if value is None else as_text(value)
