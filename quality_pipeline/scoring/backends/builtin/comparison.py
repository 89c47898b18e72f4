"""Compares one claim with the contexts, and measures what they leave unsaid."""

import re
from collections.abc import Sequence
from itertools import filterfalse, pairwise
from math import log1p
from typing import NamedTuple

import msgspec

from quality_pipeline.scoring.backends.builtin import arithmetic, numbers
from quality_pipeline.scoring.backends.builtin.claim import Claim, names_in
from quality_pipeline.scoring.backends.builtin.conflicts import Conflict, find_conflict
from quality_pipeline.scoring.backends.builtin.languages import ENGLISH
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.record_figures import checked_in_records
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import COMMA, MARKS, NEGATIONS, is_unspaced

_HEDGES = frozenset(ENGLISH["hedges"].split())
_FIRST_PERSON = frozenset(ENGLISH["first_person"].split())
_NUMERIC_DATE = re.compile(r"\d[/.]\d\d?[/.]\d{4}")
_DEGREES = re.compile(r"°|degrees|celsius|fahrenheit", re.IGNORECASE)
_DOWNWARD = re.compile(
    r"\b(?:f[ae]ll|drop|los[set]|down|declin|decreas|reduc|shr[aiu]nk|minus|negative|below|less|lower"
    r"|deficit|debit|refund|credit|discount|deduct|overdr|owe|cut|cay|baj|baiss|sank|fiel|caiu)|下|跌|亏",
    re.IGNORECASE,
)
# The name of a code that the evidence has: "Atlanta (ATL)".
_CODE_IN_BRACKETS = re.compile(r"\([A-Z]{2,5}\)")
_GLOSS = re.compile(r"((?:[A-Z][\w.'-]{1,30} ){1,6})\(([A-Z]{2,5})\)")
_DIGIT = re.compile(r"\d")
_LONGEST_CHECKED = 200  # terms; checks for conflicts are quadratic, and no real sentence is longer


class Features(NamedTuple):
    """What the fitted model sees. Each is 0 for a verbatim claim and grows with doubt."""

    unseen_share: float  # of the claim's terms, those in no context
    unseen_rare_count: float  # the log of how many of those are not everyday words
    outside_context_share: float  # those missing from the context that holds the best passage
    outside_passage_share: float  # those missing from the best passage
    new_pair_share: float  # of neighbouring terms, those that are neighbours in no context
    unseen_number: float
    unseen_name: float
    conflict: float
    possible_conflict: float
    first_person: float


NO_DIFFERENCE = Features(*[0.0] * len(Features._fields))


class Comparison(msgspec.Struct, gc=False):
    claim: Claim
    features: Features
    best: Passage | None
    unseen: set[str]
    unseen_numbers: set[str]
    unseen_names: set[str]
    conflict: Conflict | None
    is_derived: bool  # a figure in it was worked out from the evidence
    loose_share: float  # of its terms, those that no passage has beside another of them
    is_reply: bool = False  # a bare "Yes" or "No", for which the question stands


def compare(
    claim: Claim,
    passages: Passages,
    asked: set[str],
    common: frozenset[str],
    said: Sequence[str] = (),
) -> Comparison:
    """`asked` holds the user's own terms, which an answer may repeat without inventing them.

    `said` holds the backed figures that came before the claim, from which it may work out another.
    """
    ranked = passages.ranked(claim.terms)
    if ranked and claim.terms and claim.text == ranked[0].quote:  # a whole sentence, word for word
        return Comparison(claim, NO_DIFFERENCE, ranked[0], set(), set(), set(), None, False, 0.0)
    if not claim.terms and (listing := _listing(claim.text, passages)):
        return Comparison(claim, NO_DIFFERENCE, listing, set(), set(), set(), None, False, 0.0)
    unseen, conflict = claim.terms - passages.terms, None
    derived: set[str] = set()
    if len(claim.sequence) <= _LONGEST_CHECKED:
        if unseen and ranked and (claim.figures or "(" in claim.text or not claim.text.isascii()):
            restated = _restated(claim, unseen, ranked, passages)
            claim = _without(claim, restated & (unseen | claim.figures))
            unseen &= claim.terms
        backed = set(said)
        if claim.figures:
            in_records = checked_in_records(claim, ranked, passages) if passages.has_records else {}
            unseen |= _unbacked(claim, in_records, passages) - backed
            backed |= {figure for figure, is_backed in in_records.items() if is_backed}
            stray = claim.figures & unseen
            if (
                ranked and not ranked[0].is_prose
            ):  # there, a right sum is often some other value too
                stray = stray | (claim.figures - ranked[0].terms - backed)
            derived = {f for f in stray if arithmetic.follows(f, claim, ranked, passages, said)}
        if derived:
            # How a figure was worked out is told in a few of the answer's own words.
            own_words = unseen - claim.figures
            claim = _without(claim, derived | (own_words if len(own_words) <= 3 else set()))
            unseen &= claim.terms
        if ranked and claim.terms:
            conflict = find_conflict(claim, ranked, passages, common, asked, backed)

    best = ranked[0] if ranked else None
    size = len(claim.terms) or 1
    outside = claim.terms - best.terms if best else claim.terms
    novel = unseen - asked
    if not unseen.isdisjoint(claim.figures) and not _may_repeat_figures(claim, passages):
        novel |= unseen & claim.figures
    unseen_numbers = _unseen_numbers(claim, novel, ranked, passages) if claim.figures else set()
    rare = novel - common
    unseen_names = (
        rare & names_in(claim.text, passages.vocabulary) - claim.figures if rare else rare
    )
    related = {term for term in rare if passages.has_relative(term)} if rare else rare
    # The user's own words, and other forms of a context's words, count half.
    unseen_weight = len(unseen) - 0.5 * (len(unseen) - len(novel) + len(related))
    pairs = set(pairwise(filterfalse(MARKS.__contains__, claim.sequence)))
    features = Features(
        unseen_weight / size,
        log1p(_rare_words(rare - related, passages)) if rare else 0.0,
        len(outside - best.scope if best else outside) / size,
        len(outside) / size,
        len(passages.new_pairs(pairs)) / (len(pairs) + 1),
        bool(unseen_numbers),
        bool(unseen_names),
        conflict is not None and conflict.verdict is not None,
        conflict is not None and conflict.verdict is None,
        _speaks_of_itself(claim, ranked),
    )
    loose = _loose(claim, outside, unseen, ranked, passages) / size
    return Comparison(
        claim, features, best, unseen, unseen_numbers, unseen_names, conflict, bool(derived), loose
    )


def _listing(text: str, passages: Passages) -> Passage | None:
    """The passage that has a list's item whose name, such as "Go", is also a function word."""
    if not (text.isalpha() and text.istitle()):
        return None
    return next(
        (
            p
            for p in passages.all[:200]
            if re.search(rf"[,*•:-] {text}\b|(?:and|or) {text}\b", p.quote)
        ),
        None,
    )


def _without(claim: Claim, terms: set[str]) -> Claim:
    return (
        Claim(claim.text, claim.sequence, claim.terms - terms, claim.figures - terms)
        if terms
        else claim
    )


def _unbacked(claim: Claim, in_records: dict[str, bool], passages: Passages) -> set[str]:
    """Figures that the evidence has only as something else."""
    found = {figure for figure, is_backed in in_records.items() if not is_backed} & claim.figures
    if not numbers.UNIT_TERMS.isdisjoint(claim.terms):
        found |= {
            f for f in claim.figures & passages.terms if not passages.has_figure(f, claim.sequence)
        }
    return found


def _may_repeat_figures(claim: Claim, passages: Passages) -> bool:
    """The user's figure may be denied, supposed or acted on, but it does not make a fact."""
    is_supposed = claim.text.lower().startswith(("if ", "since ", "for ", "with ", "as ", "at "))
    return passages.has_records or is_supposed or not NEGATIONS.isdisjoint(claim.sequence)


def _unseen_numbers(
    claim: Claim, novel: set[str], ranked: list[Passage], passages: Passages
) -> set[str]:
    figures = novel & claim.figures
    if figures and not _DIGIT.search(claim.text):
        # "Two options" counts the answer's own items, unless the evidence lists such things.
        few = figures & {"#1", "#2", "#3", "#4"}
        figures -= {f for f in few if not arithmetic.counts(f, claim, ranked, passages)}
    return figures


def _rare_words(rare: set[str], passages: Passages) -> float:
    if rare and is_unspaced(max(rare)):
        return len(rare) / 4  # characters and their pairs make several terms for each word
    # Only English has a list of everyday words; elsewhere, take half to be such.
    return len(rare) if passages.vocabulary.language == "english" else len(rare) / 2


def _loose(
    claim: Claim, outside: set[str], unseen: set[str], ranked: list[Passage], passages: Passages
) -> int:
    """A word alone in an unrelated passage is chance, and grows likelier with every chunk."""
    if len(outside) * 2 <= len(claim.terms) or not ranked:
        return len(outside)
    if not unseen and (COMMA in claim.sequence or outside <= ranked[0].scope):
        return 0  # a list may take one item from each passage
    return len(passages.alone(outside, claim.terms))


def _speaks_of_itself(claim: Claim, ranked: list[Passage]) -> bool:
    """Documents say nothing of the bot, but its tools and instructions do."""
    text = claim.text
    may_have = "I" in text or "i " in text or " me" in text or "my " in text or "My" in text
    if not may_have or _FIRST_PERSON.isdisjoint(text.split()):
        return False
    if ranked and ranked[0].context.kind != "context":
        return False
    is_copied = bool(ranked) and claim.terms <= ranked[0].terms
    return not is_copied or _FIRST_PERSON.isdisjoint(ranked[0].quote.split())


def _restated(
    claim: Claim, unseen: set[str], ranked: list[Passage], passages: Passages
) -> set[str]:
    """Unseen terms that only put a context's content another way."""
    restated = set()
    for figure in unseen & claim.figures:
        restated |= _restated_figure(figure, claim, ranked, passages)
    for name, code in _GLOSS.findall(claim.text) if _CODE_IN_BRACKETS.search(claim.text) else ():
        if code.lower() in passages.terms or {*passages.vocabulary[code]} & passages.terms:
            restated.update(passages.vocabulary.terms(name))
    if not claim.text.isascii():
        # A pair of characters that straddles two known words is not a new word.
        inside = "".join(t for t in claim.terms - unseen if len(t) == 2 and is_unspaced(t))
        restated |= {t for t in unseen if is_unspaced(t) and t[0] in inside and t[-1] in inside}
    return restated


def _restated_figure(
    figure: str, claim: Claim, ranked: list[Passage], passages: Passages
) -> set[str]:
    # 03/04/2026 is read both ways, so either reading of a day or month will do.
    twin = ("@" if figure[0] == "#" else "#") + figure[1:]
    if twin in claim.figures and twin in passages.terms and _NUMERIC_DATE.search(claim.text):
        return {figure}
    if _is_sign_in_words(figure, claim, ranked):
        return {figure}
    for stated in numbers.quantities(claim.sequence):
        known = (pair for passage in ranked for pair in numbers.quantities(passage.sequence))
        if stated[0] == figure and any(numbers.same_quantity(stated, other) for other in known):
            return set(stated)
    hedged = not _HEDGES.isdisjoint(claim.text.lower().split())
    exact = [term for passage in ranked for term in passage.terms if term[0] == "#"]
    if _DEGREES.search(claim.text) and any(numbers.is_same_temperature(t, figure) for t in exact):
        return {figure, "c", "celsius", "fahrenheit"}
    return {figure} if any(numbers.rounds_to(t, figure, hedged=hedged) for t in exact) else set()


def _is_sign_in_words(figure: str, claim: Claim, ranked: list[Passage]) -> bool:
    """ "Fell by 4%" is "-4%". In "20 -30", the sign is a range's dash."""
    if not (value := numbers.value_of(figure)):
        return False
    other = numbers.number_term(-value)
    return any(
        _DOWNWARD.search(claim.text if value > 0 else passage.quote)
        or re.search(rf"\d\W? [-–]\W?{abs(value):g}", claim.text + passage.quote)
        for passage in ranked
        if other in passage.terms
    )
