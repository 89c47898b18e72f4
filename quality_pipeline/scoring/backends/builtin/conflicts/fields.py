"""Where a claim gives a field of a JSON context another value."""

import re

from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.conflicts.conflict import Conflict
from quality_pipeline.scoring.backends.builtin.conflicts.negation import clauses
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import Flag, FlagState, Passage
from quality_pipeline.scoring.backends.builtin.terms import CLAUSE, MARKS, NEGATIONS

_MOST_FLAGS = 400
_MOST_NAMED = 30
_NEGATION_REACH = 3  # terms
_ASSIGNMENT = re.compile(r"\b(\w{2,40})(?: is| are| was|:) (\w{2,40})\W{0,3}$")
# A negation reaches along a list, but not past "and" or a new subject.
_NEW_STATEMENT = re.compile(r" and |, (?=(?:it|they|the|there|making|with|does|is)\b)")


def value_conflict(claim: Claim, best: Passage, passages: Passages) -> Conflict | None:
    """Catches "The status is cancelled" against {"status": "shipped"}."""
    assignment = _ASSIGNMENT.search(claim.text)
    if not assignment or not NEGATIONS.isdisjoint(claim.sequence):
        return None
    terms = passages.vocabulary.terms
    name, stated = map(terms, assignment.groups())
    if not name or not stated or not passages.terms.isdisjoint(stated):
        return None
    for quote, field_terms in best.fields:
        _, is_named, value = quote.partition(":")
        is_word = value.strip()[1:-1].isalpha() and value.endswith('"')
        if (
            is_named
            and is_word
            and field_terms - claim.terms
            and name[0] in field_terms
            and name != terms(value)
        ):
            return Conflict(
                f"The context has {value.strip()} for that field.", best, quote, "contradicted"
            )
    return None


def flag_conflict(claim: Claim, best: Passage, passages: Passages) -> Conflict | None:
    """A claim that names a yes-or-no field must take its side."""
    flags = passages.flags[:_MOST_FLAGS]
    named = [flag for flag in flags if flag.terms <= claim.terms][:_MOST_NAMED]
    if not named:
        return None
    statements = [
        statement
        for part in _NEW_STATEMENT.split(claim.text.replace("out of", "no"))
        for statement in clauses(passages.vocabulary.terms(part), (CLAUSE,))
    ]
    doubt = None
    for flag in named:
        if any(flag.terms < other.terms for other in named):
            continue  # "outdoor seating" is not about "seating"
        namesakes = [other for other in named if other.name == flag.name]
        in_best = [other for other in namesakes if other.record is best]
        side = _side_taken(flag, statements, named)
        if side is None:
            continue
        if any(other.state == side for other in in_best or namesakes) or (
            in_best and flag.record is not best
        ):
            continue
        is_in_prose = flag.terms <= passages.prose_terms
        if flag.state == "unknown" and is_in_prose:
            continue
        if flag.state == "unknown":
            explanation = f'The context has no value for "{flag.name}".'
        else:
            explanation = f'The context says {flag.state} for "{flag.name}".'
        if flag.state != "unknown" and not is_in_prose:
            # Among other words, a negation or the field's name may be about something else.
            is_plain = (
                len(claim.terms - flag.record.terms) <= 1
                and len(named) <= 2
                and len(claim.terms) < 6
            )
            return Conflict(
                explanation, flag.record, flag.quote, "contradicted" if is_plain else "unsupported"
            )
        doubt = doubt or Conflict(explanation, flag.record, flag.quote, None)
    return doubt


def _side_taken(flag: Flag, statements: list[list[str]], named: list[Flag]) -> FlagState | None:
    """What the first statement that names the field says of it. A far negation tells nothing."""
    for terms in statements:
        if not flag.terms.issubset(terms):
            continue
        others = set().union(MARKS - NEGATIONS, *(other.terms for other in named)) - flag.terms
        words = [term for term in terms if term not in others]
        place = min(map(words.index, flag.terms))
        denials = [at for at, term in enumerate(words) if term in NEGATIONS or term == "lack"]
        if not denials:
            return "yes"
        before, after = place - _NEGATION_REACH, place + len(flag.terms) + 1
        return "no" if any(before <= at <= after for at in denials) else None
    return None
