"""A turn's claims, each compared with the evidence. Both offline judges start from this."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from quality_pipeline.records import Exchange, UserWords
from quality_pipeline.scoring.backends.builtin import short_answers
from quality_pipeline.scoring.backends.builtin.claim import read_claim
from quality_pipeline.scoring.backends.builtin.comparison import Comparison, compare
from quality_pipeline.scoring.backends.builtin.languages import detect_language
from quality_pipeline.scoring.backends.builtin.other_language import is_in_other_language
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import Source, read_source
from quality_pipeline.scoring.backends.builtin.terms import MARKS, is_figure, vocabulary_for
from quality_pipeline.text.claims import BARE_REPLY
from quality_pipeline.text.sentences import split_sentences

_SAMPLE_LENGTH = 300
_BEARS_ON = 0.5  # of a claim's key words, the share in one passage
_COVERED = 1 / 3
_UNRELATED = 0.5  # of an answer's key words, the share in no evidence
_ABOUT_THE_USER = re.compile(
    r"\b(?:your?|usted|sus?|tus?|vous|votre|vos|ihre?\w?|dein\w?|você|seu|sua)\b|[您你]"
)
# The user cannot vouch for what they will get, or for what the bot has done.
_GRANTS = re.compile(
    r"\b(?:will|can|may|shall|eligible|entitled|qualif\w+|approved|(?:has|have) been|successfully"
    r"|i(?:['’]ve| have)|we|now|free|refund\w*|covered|includes?)\b|['’]ll\b",
    re.IGNORECASE,
)


class Reading(NamedTuple):
    exchange: Exchange
    claims: list[str]
    comparisons: list[Comparison]  # one for each claim
    passages: Passages
    question: set[str]  # its terms
    earlier: list[set[str]]  # those of the user's earlier messages

    @property
    def has_evidence(self) -> bool:
        """Without contexts, whether what else the bot was given speaks of enough of the claims."""
        spoken_of = sum(map(_is_spoken_of, self.comparisons))
        return bool(self.exchange.contexts) or spoken_of >= _COVERED * len(self.claims) > 0

    @property
    def is_in_other_language(self) -> bool:
        compared, contexts = self.comparisons, self.exchange.contexts
        unseen = sum([len(c.unseen) for c in compared])
        words = sum([len(c.claim.terms) - len(c.claim.figures) for c in compared])
        if not contexts or not unseen or unseen < _UNRELATED * words:
            return False
        others = [c.best.context for c in compared if c.best and _is_spoken_of(c)]
        return is_in_other_language(self.claims, [*others, *contexts])


def read_turn(
    exchange: Exchange, claims: list[str], context_fields: Sequence[str], common: frozenset[str]
) -> Reading:
    given = [context for context in exchange.evidence if context.kind != "user"]
    texts = [exchange.answer, *(context.text for context in given[:2])]
    vocabulary = vocabulary_for(detect_language(" ".join(t[:_SAMPLE_LENGTH] for t in texts)))
    passages = Passages([read_source(c, context_fields, vocabulary) for c in given], vocabulary)
    question = exchange.question or ""
    users = [c for c in exchange.other_evidence if c.kind == "user"]
    spoken = [*(c.text for c in users), *(m.content for m in exchange.history if m.role == "user")]
    of_question, earlier = (
        vocabulary.terms(question),
        [{*vocabulary.terms(text)} for text in spoken],
    )
    asked, of_answer = {*of_question}.union(*earlier), vocabulary.of_text(exchange.answer)
    said = [*filter(is_figure, of_question)]
    comparisons, with_user = [], None
    for text in claims:
        reply = BARE_REPLY.match(text) if len(claims) == 1 else None
        if reply and short_answers.is_yes_no_question(question):
            comparisons.append(
                short_answers.compare_reply(question, bool(reply["yes"]), passages, common)
            )
            continue
        claim = read_claim("" if reply else text, of_answer)  # to another question, it says nothing
        found = compare(claim, passages, asked, common, said)
        if len(claims) == 1 and short_answers.is_fragment(text):
            found = short_answers.with_question(found, question, passages, common)
        elif not (found.unseen.isdisjoint(asked) or found.conflict) and is_about_the_user(text):
            with_user = with_user or _with_user(passages, [*spoken, question])
            found = compare(claim, with_user, asked, common, said)
        if claim.figures and not found.unseen_numbers:
            said += [term for term in claim.sequence if term in claim.figures]
        comparisons.append(found)
    return Reading(exchange, claims, comparisons, passages, {*of_question} - MARKS, earlier)


def is_about_the_user(claim: str) -> bool:
    return bool(_ABOUT_THE_USER.search(claim.lower())) and not _GRANTS.search(claim)


def _with_user(passages: Passages, messages: list[str]) -> Passages:
    """What the user asks is not what they state."""
    stated = (s for text in dict.fromkeys(messages) for s in split_sentences(text))
    words = UserWords("\n".join(filter(None, map(_statement, stated))))
    return Passages(
        [*passages.sources, Source(words, (), passages.vocabulary)], passages.vocabulary
    )


def _statement(sentence: str) -> str:
    """Of "I am in Oslo, do you ship here?", the first clause."""
    if not sentence.endswith(("?", "？")):
        return sentence
    head = re.split(r", | - |; |，| (?:and|so|but) ", sentence)[0]
    return head if head != sentence and re.match(r"(?:I|My|We|Our)\b|我", head) else ""


def _is_spoken_of(comparison: Comparison) -> bool:
    shared = len(comparison.claim.terms & comparison.best.terms) if comparison.best else 0
    size = len(comparison.claim.terms)
    if comparison.best and comparison.best.context.kind == "user":
        return not comparison.unseen
    return comparison.is_derived or (shared >= max(_BEARS_ON * size, min(size, 2)) > 0)
