"""The checks that a turn and its replay suggest for their fixture."""

import re

from quality_pipeline.evals.cases import Expect
from quality_pipeline.records import Json, Turn
from quality_pipeline.scoring.checks.fabrication import stated_figures
from quality_pipeline.scoring.checks.phrases import phrases_in
from quality_pipeline.text.redaction import CODE_NAME
from quality_pipeline.triage.assertions import fails, passes, unsupported

SUGGESTED_PHRASES = 3

_NUMBER = re.compile(r"\d(?:[\d.,:/-]*\d)?")
_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_SHORTEST_TERM = 5  # letters: shorter words, such as "with", are in any answer
_LONGEST_TERM = 4  # words


def suggested_values(good: Turn, claims: list[Json], other: Turn | None) -> Json:
    """Values of the good answer. `other` is a second good answer, which should pass too."""
    supported = [claim["claim"] for claim in claims if claim["verdict"] == "supported"]
    stated = CODE_NAME.sub("…", "\n".join(supported) or good.answer or "")
    figures = phrases_in(good.answer or "", [found.text for found in stated_figures(stated)])
    choices = [figures, sorted(supported, key=len)[:1], _terms(stated, good)]
    if other:
        shared = [_shared_figures(figures, other), _terms(stated, good, other)]
        choices = [*shared, phrases_in(other.answer or "", choices[1]), *choices]
    found = [[*dict.fromkeys(phrases_in(good.answer or "", values))] for values in choices]
    # What the question itself says, such as the 2 of a "Ridgeway 2 tent", shows nothing.
    telling = [[v for v in values if not _has_word(good.question or "", v)] for values in found]
    if other and not any(telling[:3]):
        telling[:3] = found[:3]
    values = next(filter(None, [*telling, *found]), [])
    whole = [v for v in values if not any(v != longer and v in longer for longer in values)]
    return {"response_contains": whole[:SUGGESTED_PHRASES]}


def suggested_behaviour(bad: Turn, claims: list[Json], fixed: Turn) -> Json:
    """What the replay does and the original does not."""
    tried: Json = {
        "citations_resolve": True,
        "no_placeholders": True,
        "decision": fixed.decision,
        "must_call_tools": tuple(dict.fromkeys(call.name for call in fixed.tool_calls)),
    }
    expect = {
        key: wanted
        for key, wanted in tried.items()
        if wanted and fails(Expect(**{key: wanted}), bad) and passes(Expect(**{key: wanted}), fixed)
    }
    said = phrases_in(bad.answer or "", unsupported(claims))
    gone = [phrase for phrase in said if not phrases_in(fixed.answer or "", [phrase])]
    # It catches the same fault in other words, so it is worth having even if the original passes.
    # If the replay fails it, it is suggested only for want of anything that tells the two apart.
    no_fabrication = Expect(no_fabrication=True)
    if passes(no_fabrication, fixed) or (fails(no_fabrication, bad) and not (expect or gone)):
        expect["no_fabrication"] = True
    return expect | ({"must_not_say": (gone or said)[:SUGGESTED_PHRASES]} if said else {})


def _shared_figures(figures: list[str], other: Turn) -> list[str]:
    """Each as both answers write it: 164.25, where one has $164.25 and the other 164.25 USD."""
    answer = CODE_NAME.sub("…", other.answer or "")
    forms = ([figure, *_NUMBER.findall(figure)[:1]] for figure in figures)
    shared = (next((form for form in own if _has_word(answer, form)), None) for own in forms)
    return [*filter(None, shared)]


def _terms(stated: str, *answers: Turn) -> list[str]:
    """Runs of words that the contexts and all these answers hold, the longest first."""
    evidence = "\n".join(context.text for context in answers[0].contexts or ())
    texts = [evidence, *(turn.answer or "" for turn in answers)]
    words = [*_WORD.finditer(stated)][:200]
    runs = {
        stated[first.start() : last.end()]: None
        for start, first in enumerate(words)
        for last in words[start : start + _LONGEST_TERM]
        if min(len(first[0]), len(last[0])) > 3
    }
    found = [run for run in runs if len(run) >= _SHORTEST_TERM and not {*"…\n"} & {*run}]
    for text in texts:
        found = phrases_in(text, found)
    return sorted(found, key=len, reverse=True)


def _has_word(text: str, value: str) -> bool:
    """Whether the text has the value, and not just as a part of a longer word or number."""
    pattern = rf"(?<![A-Za-z\d])(?<!\d[.,]){re.escape(value)}(?![A-Za-z\d]|[.,]\d)"
    return bool(re.search(pattern, text, re.IGNORECASE))
