"""Decides which of the LLM's questions are kept. What could not be checked is not."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from quality_pipeline.extract.decisions import DecisionDetector
from quality_pipeline.generation.author import find_answers, reply_key
from quality_pipeline.generation.documents import Passage
from quality_pipeline.generation.questions import LONGEST_QUESTION
from quality_pipeline.generation.search import Search
from quality_pipeline.insights.topics.asking import kind_of
from quality_pipeline.records import Context, Exchange, Judgement
from quality_pipeline.scoring.backends import judges
from quality_pipeline.scoring.backends.judges import Failure, Pending
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.text.redaction import CODE_NAME

SEARCHED_CHARACTERS = 12_000  # of the passages in which an answer is looked for

NO_QUESTION = "the LLM found nothing to ask"
NOT_ALONE = "the question does not stand alone"
REPEATED = "the question repeats another"
HIDDEN = "it needs a value that redaction hid"
NO_ANSWER = "the reference gives no answer"
UNSUPPORTED = "the judge did not find its reference supported"
ANSWERED = "it was to be unanswerable, but a document answers it"

_LEAST_RELEVANCY = 0.5
_POINTS_AT_THE_TEXT = re.compile(
    r"\b(?:(?:the|this) (?:given |provided |above )?(?:passage|excerpt)"
    r"|(?:according to|(?:mentioned|described|stated) in) (?:the|this) (?:text|document|context)"
    r"|(?:mentioned|described|listed) above)\b",
    re.IGNORECASE,
)


class Candidate(NamedTuple):
    passage: Passage
    question: str
    reference: str | None  # None if it is to be unanswerable


Ruling = str | Pending | None  # why it is dropped, or must wait; None keeps it


def plain_fault(candidate: Candidate) -> str | None:
    """What is wrong with it that takes no judge to see."""
    passage, question, reference = candidate
    if not question:
        return NO_QUESTION
    is_long = len(question) > LONGEST_QUESTION
    if is_long or _POINTS_AT_THE_TEXT.search(question) or kind_of(question, None) != "question":
        return NOT_ALONE
    if {*CODE_NAME.findall(f"{question} {reference}")} - {*CODE_NAME.findall(passage.text)}:
        return HIDDEN
    is_answer = reference is None or DecisionDetector().detect(reference) == "answer"
    return None if is_answer else NO_ANSWER


def unheard(who: str, why: Failure | Pending) -> str | Pending:
    """Of a failure only its kind is told, so that like ones are counted together."""
    return why if isinstance(why, Pending) else f"{who} failed ({why.reason.partition(':')[0]})"


def judge_references(candidates: Sequence[Candidate], backends: Backends) -> list[Ruling]:
    now = datetime.now(UTC)
    cases = [
        judges.Case(
            reply_key(passage),
            Exchange(question, reference or "", [Context(passage.text, None, passage.title)]),
            retry_failed_before=now,
        )
        for passage, question, reference in candidates
    ]
    backends.progress.start("Judging references", len(cases))
    is_llm = not backends.project.settings.judge.is_offline
    return [_ruling(found, is_llm=is_llm) for found in backends.judge.judge_all(cases)]


def check_unanswered(
    candidates: Sequence[Candidate], search: Search, backends: Backends
) -> list[Ruling]:
    room = min(SEARCHED_CHARACTERS, backends.project.settings.judge.max_prompt_characters // 2)
    asked = [
        (question, [*dict.fromkeys([passage, *search.nearest(question, room)])])
        for passage, question, _ in candidates
    ]
    rulings: list[Ruling] = []
    for reply in find_answers(asked, backends):
        if isinstance(reply, dict):
            rulings.append(ANSWERED if reply["is_answered"] else None)
        else:
            rulings.append(unheard("the judge", reply))
    return rulings


def _ruling(found: judges.Outcome, *, is_llm: bool) -> Ruling:
    if isinstance(found, Failure | Pending):
        return unheard("the judge", found)
    if not isinstance(found, Judgement):
        return f"the judge could not read its reference ({found.reason})"
    if any(claim.verdict != "supported" or claim.disputed for claim in found.claims):
        return UNSUPPORTED
    # The other judges' relevancy tells only whether the words are shared.
    is_beside = is_llm and (found.answer_relevancy or 0) < _LEAST_RELEVANCY
    return NO_ANSWER if is_beside or not found.claims else None
