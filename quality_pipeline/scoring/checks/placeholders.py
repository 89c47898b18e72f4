"""no_placeholders."""

import re

from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import Outcome, tally
from quality_pipeline.scoring.checks.text import final_answer, without_code, wording

_SLOT = (
    r"(?i:(?:insert|your|enter|placeholder|todo|tbd)\b[\w :'’-]{0,60}"
    r"|(?:[a-z]{1,20}(?:['’]s)?[ _-]){0,2}"
    r"(?:name|date|e-?mail|address|phone|number|amount|company|link|url|id|person)(?: here)?)"
    r"|[A-Z]{2,20}(?:_[A-Z\d]{1,20}){1,5}"
)
PLACEHOLDER = re.compile(
    r"\{\{[^{}\n]{1,80}\}\}|\{%[^{}\n]{1,80}%\}|%\(\w{1,40}\)[sdf]|(?<![\w%])%[sd]\b"
    r"|(?<![\w}^/\\])\$?\{[A-Za-z_][\w.]{1,60}\}|\$\{\w{1,60}\}"
    rf"|\[(?:{_SLOT})\](?![(\[])|(?<!\w)<(?:{_SLOT})>|\b__[A-Z][A-Z\d_]{{1,40}}__\b"
    r"|\[object Object\]|[$€£](?:X[X,.]{0,12}|NaN|undefined|None|null)(?!\w)|\bXX(?:\.X{1,2})?%"
    r"|\b[Ll]orem [Ii]psum\b|\bTODO\b|\bPLACEHOLDER\b"
)


def check(_: bool, turn: Turn) -> Outcome:
    answer = final_answer(turn)
    text = without_code(wording(answer))
    names = {f"[{name}]" for c in turn.contexts or () for name in (c.source, c.title) if name}
    closed = {f"<{tag}>" for tag in re.findall(r"</(\w{1,60})>", text)}
    found = [slot for slot in PLACEHOLDER.findall(text) if slot not in names and slot not in closed]
    return tally(len(found), found, "left in the answer", "no placeholder", answer)
