"""What the model is shown of the evidence for one claim."""

import re

from quality_pipeline.scoring.backends.builtin.comparison import Comparison
from quality_pipeline.scoring.backends.builtin.reading import Reading
from quality_pipeline.scoring.backends.builtin.short_answers import REFERS_BACK, is_fragment
from quality_pipeline.scoring.backends.builtin.sources import Passage

Pair = tuple[str, str]  # a premise, and a claim

MOST_SENTENCES = 3
MOST_WORDS = 90
_FEW_PASSAGES = 3
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_WORD = re.compile(r"\w+")
_QUALIFIES = re.compile(
    r"\b(?:not?|never|nor|t|cannot|if|unless|only|except|until|when|without|whether|myth|false|that)\b"
)
_NOT_LATIN = re.compile(r"[^\x00-\u024f\u2000-\u206f\u20a0-\u22ff]")


def pairs_of(reading: Reading) -> list[Pair | None]:
    """For each claim, what the model is asked."""
    return [
        (premise, text) if (premise := premise_for(comparison, text, reading)) else None
        for text, comparison in zip(reading.claims, reading.comparisons, strict=True)
    ]


def premise_for(comparison: Comparison, text: str, reading: Reading) -> str | None:
    """None where words decide better than the model, which reads only English sentences."""
    best, passages = comparison.best, reading.passages
    if passages.vocabulary.language != "english" or len(_NOT_LATIN.findall(text)) > 3:
        return None
    if (best and not best.is_prose) or comparison.is_derived or not comparison.claim.terms:
        return None
    # It is poor at numbers, and cannot apply a policy to a record.
    if comparison.unseen_numbers or (
        passages.has_records and best and best.context.kind != "context"
    ):
        return None
    if comparison.is_reply or (is_fragment(text) and not comparison.unseen):
        return None
    if best and not comparison.conflict and _is_copy(text, best.quote):
        return None
    premise = chosen_premise(comparison, reading)
    # It takes "0.50" and "0.5", or "17:00" and "5 pm", for a contradiction.
    is_respelled = not comparison.unseen and not {*_NUMBER.findall(text)} <= {
        *_NUMBER.findall(premise)
    }
    return None if is_respelled and not comparison.conflict else premise or None


def chosen_premise(comparison: Comparison, reading: Reading) -> str:
    """The few sentences that bear most on the claim."""
    best, passages = comparison.best, reading.passages
    prose = [passage for passage in passages.near(comparison.claim.terms) if passage.is_prose]
    if best and best not in prose:  # the user's own words
        prose.append(best)
    chosen = _covering(comparison.claim.terms, prose)
    if len(chosen) < MOST_SENTENCES and comparison.unseen:
        # A paraphrase may share no word with its source, which then is where the question points.
        more = (
            prose
            if len(prose) <= _FEW_PASSAGES
            else passages.ranked(reading.question)[: not chosen]
        )
        chosen += [passage for passage in more if passage.is_prose and passage not in chosen]
    return _joined(chosen, prose)


def _is_copy(claim: str, quote: str) -> bool:
    """A run of the sentence's words, unless it was cut from a "not" or an "if"."""
    before, found, after = _as_words(quote).partition(_as_words(claim))
    return bool(found) and not _QUALIFIES.search(f"{before} {after}")


def _as_words(text: str) -> str:
    return " ".join(["", *_WORD.findall(text.lower()), ""])


def _covering(terms: set[str], passages: list[Passage]) -> list[Passage]:
    """The fewest sentences that hold the claim's terms, of which rare ones count most."""
    shared = {passage: found for passage in passages if (found := terms & passage.terms)}
    worth = {
        term: 1 / sum(term in found for found in shared.values()) ** 0.5
        for term in sorted(set().union(*shared.values()))
    }
    chosen: list[Passage] = []
    while worth and len(chosen) < MOST_SENTENCES:
        best = max(
            shared, key=lambda p: sum(value for term, value in worth.items() if term in shared[p])
        )
        chosen.append(best)
        worth = {term: value for term, value in worth.items() if term not in shared[best]}
    return chosen


def _joined(chosen: list[Passage], passages: list[Passage]) -> str:
    """In the documents' order. A sentence that opens with "It" brings the one before it."""
    places = [*map(passages.index, chosen)]
    if places and places[0] and REFERS_BACK.match(chosen[0].quote):
        places += [places[0] - 1] if passages[places[0] - 1].context is chosen[0].context else []
    kept, words = set[int](), 0
    for place in places[:MOST_SENTENCES]:
        size = passages[place].quote.count(" ") + 1
        if not kept or (place not in kept and words + size <= MOST_WORDS):
            kept.add(place)
            words += size
    return " ".join(passages[place].quote for place in sorted(kept))
