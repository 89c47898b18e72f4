"""Takes a model's reasoning out of its reply, whatever wraps it."""

import re

_THINKING = (
    r"(?:\w{1,9}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?(?:_content)?|scratch_?pad|reflection"
    r"|(?:inner|internal)[ _-]?(?:monologue|thoughts?|reasoning)|chain[ _-]of[ _-]thought|cot"
    r"|(?:thought|thinking)[ _-]process|思考(?:过程)?)"
)
_ANSWER = r"(?:final[ _](?:answer|response|reply)|answer|response|reply|最终答案|回答)"
_FLAGS = re.IGNORECASE | re.DOTALL

# An opening mark in any brackets: <think>, [THINK], <|begin_of_thought|>, ◁think▷.
_OPENING = re.compile(
    rf"\s*+[<\[◁]\|?(?:(?:begin|start)_(?:of_)?)?(?P<name>{_THINKING}|(?P<draft>analysis|plan(?:ning)?))"
    r"(?: [^<>\[\]]{1,80})?\|?[>\]▷]",
    _FLAGS,
)
_CLOSING = r"[<\[◁]\|?(?:/|end_(?:of_)?){}\|?[>\]▷]"
# Some chat templates put the opening tag in the prompt.
_LONE_CLOSING = re.compile(r"</(think(?:ing)?)>(?=\n|$)")
_BLOCK = re.compile(
    r"\s*+(?:"
    r"<details\b(?:[^<>]{0,300}type=.reasoning|[^<>]{0,300}>\s*+<summary[^<>]{0,200}>.{0,60}?"
    r"(?:think|thought|reason|思考)).*?(?:</details>|$)"
    rf"|(?:```|:::) ?{_THINKING}[ \t]*+\n.*?(?:```|:::)"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis.*?(?:<\|channel\|>final<\|message\|>|$)"
    r"|analysis(?=\S).*?assistantfinal|thinking\.\.\.\n.*?\.\.\.done thinking\."
    rf"|[>*_ ]{{0,5}}(?:{_THINKING}"
    rf"|thought for [\w ]{{1,20}})[*_.…: ]{{0,9}}\n\s*+(?:>[^\n]*+\n?)++"
    rf"|> ?[*_]{{0,2}}{_THINKING}[*_]{{0,2}}[:.…][^\n]*+\n(?:>[^\n]*+\n?)*+"
    # Sections: "Thought: ... Final Answer: ...", or headings with such names.
    rf"|[#*_ ]{{0,9}}(?:here is my |my )?(?:{_THINKING}|analysis)[*_ ]{{0,3}}[:：\n].*?"
    rf"(?:\n[#*_ ]{{0,9}}(?:here is my )?{_ANSWER}[*_ ]{{0,3}}[:：\n]|final answer:)[*_]{{0,2}}"
    r")",
    _FLAGS,
)
_OWN_LINES = re.compile(r"^[ \t]*+<(think|thinking)>[^<]*+</\1>", re.MULTILINE)
_ANSWER_MARK = re.compile(
    r"</?(?:answer|response|final_answer|output|final)>|<\|(?:(?:begin|end)_of_(?:solution|box)|return|end)\|>"
)
_MOST_BLOCKS = 8


def without_reasoning(text: str) -> str:
    """Drops the reasoning that leads a reply. An answer that merely names a tag keeps it."""
    rest = text
    for _ in range(_MOST_BLOCKS):
        if (end := _end_of_reasoning(rest)) is None:
            break
        rest = rest[end:]
    if "</think" in rest:  # between the parts of an answer
        rest = _OWN_LINES.sub("", rest)
    return text if rest == text else _ANSWER_MARK.sub("", rest).strip()


def _end_of_reasoning(text: str) -> int | None:
    if opening := _OPENING.match(text):
        closing = re.search(_CLOSING.format(re.escape(opening["name"])), text, _FLAGS)
        if opening["draft"]:  # with nothing after it, such a block is the answer
            return closing.end() if closing and text[closing.end() :].strip() else None
        if closing:
            return closing.end()
        return None if text.lstrip().startswith("[") else len(text)
    if block := _BLOCK.match(text):
        return block.end()
    lone = _LONE_CLOSING.search(text) if "</think" in text else None
    return lone.end() if lone and f"<{lone[1]}>" not in text[: lone.start()] else None
