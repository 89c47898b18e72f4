"""What the good answers to one question agree on. Each of them passes all that is expected."""

from collections import Counter
from collections.abc import Callable, Sequence
from glob import escape

import msgspec
from msgspec.structs import replace

from quality_pipeline.evals.cases import Expect
from quality_pipeline.generation.traffic import Answer
from quality_pipeline.records import Json, Turn
from quality_pipeline.scoring.checks.fabrication import stated_figures
from quality_pipeline.scoring.checks.phrases import phrases_in
from quality_pipeline.text.claims import read_answer
from quality_pipeline.text.clauses import Act
from quality_pipeline.triage.assertions import passes
from quality_pipeline.triage.conversations import documents
from quality_pipeline.triage.suggestions import SUGGESTED_PHRASES

_MOST_SOURCES = 3
# Fewer answers can share a figure by chance.
_FEWEST_WITH_A_FIGURE = 12


def expectations(
    answers: Sequence[Answer], writing_tools: Sequence[str], may_expect: Callable[[str], bool]
) -> Json:
    """`may_expect` says whether a source may be named."""
    # Earlier turns' documents are no part of a case, so they must not be what passes a check.
    turns = [replace(a.turn, other_evidence=[], earlier_tool_calls=[]) for a in answers]
    has_evidence = all(turn.contexts or turn.tool_calls for turn in turns)
    called = [[escape(call.name) for call in turn.tool_calls] for turn in turns]
    # A bot may as rightly refuse what it half answered, or ask back before it looks anything up.
    may_not_answer = any(map(_admits_a_gap, turns)) or (writing_tools and not has_evidence)
    tried: Json = {
        "decision": None if may_not_answer else "answer",
        "no_fabrication": has_evidence,
        "citations_resolve": all(map(documents, turns)),
        "no_placeholders": True,
        "no_unbacked_action": bool(writing_tools),
        "expected_sources": _sources(answers, may_expect),
        "response_contains": _figures(turns),
        "must_call_tools": sorted(set(called[0]).intersection(*called)),
        "must_not_call_tools": [
            name
            for name in map(escape, writing_tools)
            if not any(name in names for names in called)
        ],
    }
    return {
        key: wanted
        for key, wanted in tried.items()
        if wanted and all(passes(msgspec.convert({key: wanted}, Expect), turn) for turn in turns)
    }


def _admits_a_gap(turn: Turn) -> bool:
    return any(said.act is Act.ADMITS_GAP for said in read_answer(turn.answer or ""))


def _sources(answers: Sequence[Answer], may_expect: Callable[[str], bool]) -> list[str]:
    """Those that every answer was given, and that most drew most of their claims from."""
    chief = Counter(
        source
        for answer in answers
        for source, claims in answer.used.items()
        if claims == max(answer.used.values())
    )
    given = [{c.source or c.title for c in documents(answer.turn)} for answer in answers]
    agreed = [
        source
        for source in sorted(chief, key=lambda source: (-chief[source], source))
        if 3 * chief[source] > 2 * len(answers)
        and all(source in sources for sources in given)
        and may_expect(source)
    ]
    return agreed[: min(len(answers), _MOST_SOURCES)]


def _figures(turns: Sequence[Turn]) -> list[str]:
    """Those that documents give and many answers repeat. What a tool gives may change."""
    texts = {turn.answer or "" for turn in turns}
    if len(turns) < _FEWEST_WITH_A_FIGURE:
        return []
    stated = [{figure.text for figure in stated_figures(text)} for text in texts]
    found = sorted(set.intersection(*stated))
    for turn in turns:
        found = phrases_in("\n".join(context.text for context in documents(turn)), found)
    asked = phrases_in(turns[0].question or "", found)
    # A lone digit is a part of too many other numbers.
    return [text for text in found if len(text) > 1 and text not in asked][:SUGGESTED_PHRASES]
