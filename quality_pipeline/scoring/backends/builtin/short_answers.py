"""An answer of a few words says something only together with its question."""

import re

from msgspec.structs import replace

from quality_pipeline.scoring.backends.builtin.claim import Claim, read_claim
from quality_pipeline.scoring.backends.builtin.comparison import NO_DIFFERENCE, Comparison, compare
from quality_pipeline.scoring.backends.builtin.conflicts import Conflict, find_conflict
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import MARKS, NEGATIONS, is_figure

_OPEN = re.compile(
    r"(?:^|[.?!,:;¿] ?|\b(?:tell me|know|explain|and|so|but) )"
    r"(?:(?:in|on|at|for|by|to|from|until) )?"
    r"(?:what|which|who|whom|whose|why|how|(?:when|where)(?! (?:i|we|you|my)\b)"
    r"|qué|cuál|cuándo|cuánt\w{1,2}|cómo|dónde|quel\w{0,3}|quand|combien|comment|pourquoi|où"
    r"|wie|wann|wo|warum|welche\w?|qual|quanto\w?|quando|что|как|когда|где|сколько)\b"
    r"|什么|多少|多久|怎么|哪|何|いつ|どこ|いくら"
)
_POLAR = re.compile(
    r"[?？؟吗]|か。?$|\b(?:whether|if)\b"
    r"|^(?:is|are|am|was|were|do|does|did|can|could|will|would|should|may|must|has|have)\b"
)
_MOST_WORDS = 4
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|can|will|does|do|costs?|takes?)\b|'s |^(?:You|I|We|It|They) "
)
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]")
_PART_BREAK = re.compile(r"[,;] | (?:and|but|while|whereas) ")
REFERS_BACK = re.compile(r"(?:It|Its|They|Their|He|His|She|Her|This|These|That|There)\b")
# They name the kind of answer that is wanted, which the evidence need not repeat.
_KINDS = "long much many often time day date year city country place kind type name number called"


def is_yes_no_question(question: str) -> bool:
    text = question.strip().lower()
    return bool(_POLAR.search(text)) and not _OPEN.search(text)


def compare_reply(
    question: str, agrees: bool, passages: Passages, common: frozenset[str]
) -> Comparison:
    """A bare "Yes" asserts the question, and a bare "No" denies it."""
    asked = read_claim(question, passages.vocabulary)
    claim = Claim(
        asked.text,
        [t for t in asked.sequence if t not in NEGATIONS],
        asked.terms,
        asked.figures,
    )
    comparison = replace(compare(claim, passages, set(), common), is_reply=True)
    features = comparison.features._replace(first_person=0)
    if agrees:
        return replace(comparison, features=features)
    best, conflict = comparison.best, None
    is_stated = best and not comparison.conflict and claim.terms <= best.terms
    if best and is_stated and NEGATIONS.isdisjoint(best.terms):
        conflict = Conflict(
            "The context states what the answer denies.", best, verdict="contradicted"
        )
    if comparison.conflict:  # the context denies it too
        features = NO_DIFFERENCE
        comparison = replace(comparison, loose_share=0.0)
    features = features._replace(conflict=conflict is not None, unseen_number=0)
    return replace(comparison, features=features, conflict=conflict, unseen_numbers=set())


def is_fragment(claim: str) -> bool:
    is_short = claim.count(" ") < _MOST_WORDS and len(_UNSPACED.findall(claim)) <= 2 * _MOST_WORDS
    return is_short and len(claim) < 60 and not _VERB.search(claim)


def with_question(
    comparison: Comparison, question: str, passages: Passages, common: frozenset[str]
) -> Comparison:
    """Fails a fragment whose words the evidence has, but not where it speaks of what was asked."""
    claim, terms = comparison.claim, passages.vocabulary.terms
    asked = {*terms(question)} - MARKS - claim.terms - {*terms(_KINDS)}
    holders = [passage for passage in passages.all if claim.terms <= passage.terms]
    if not asked or not holders or not claim.terms or comparison.conflict:
        return comparison
    holder = max(holders[:200], key=lambda passage: len(asked & _about(passage, passages)))
    if len(claim.terms) > 1 and holder.is_prose and claim.terms >= {*holder.sequence} - MARKS:
        return comparison  # a whole sentence, though a short one
    if holder.table:
        return replace(
            comparison,
            best=holder,
            conflict=find_conflict(claim, [holder], passages, common, asked),
        )
    own = asked & _about(holder, passages)
    rival = next(iter(passages.ranked(asked)), holder)
    if rival is holder or len(asked & rival.terms) <= len(own):
        rival, is_wrong = holder, not own or _is_in_another_part(claim, asked, holder, passages)
    else:
        has_another = bool(claim.figures) and any(map(is_figure, rival.terms - claim.terms))
        is_wrong = has_another or len(own) <= len(asked & rival.terms) / 2 or own < rival.terms
    if not is_wrong:
        return replace(comparison, best=holder)
    explanation = "The evidence has these words, but not as the answer to this question."
    features = comparison.features._replace(conflict=1.0, outside_passage_share=1.0)
    return replace(comparison, features=features, conflict=Conflict(explanation, rival))


def _about(passage: Passage, passages: Passages) -> set[str]:
    """A sentence that opens with "It", or a list's item, is also about what stands before it."""
    is_dependent = REFERS_BACK.match(passage.quote) or not passage.quote.endswith((".", "。"))
    return passage.scope if is_dependent or passage.fields else passage.terms


def _is_in_another_part(
    claim: Claim, asked: set[str], passage: Passage, passages: Passages
) -> bool:
    """Catches "Thursday" for the closing day, from "closed on Monday and open late on Thursday"."""
    parts = [{*passages.vocabulary.terms(part)} for part in _PART_BREAK.split(passage.quote)]
    own = [part for part in parts if claim.terms <= part]
    if not own or not all(part - claim.terms - MARKS - asked for part in own):
        return False  # an item of a list has no words of its own
    mine = max((asked & part for part in own), key=len)
    rivals = [asked & part for part in parts if part not in own and part - asked - MARKS]
    # Two parts that are built alike differ in one word, and the question has the other part's.
    return passage.quote.count(", ") < 2 and any(
        len(theirs) > len(mine) or (len(theirs) == len(mine) and theirs & mine and theirs - mine)
        for theirs in rivals
    )
