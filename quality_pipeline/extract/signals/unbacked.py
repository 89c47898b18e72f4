"""The bot says that it did something, and no successful tool call did it.

"I've cancelled your order" is such a confirmation, but a promise, an offer or a state that a tool
has read is not. A call backs it if the tool's name fits the action and the call was not for another
record. A new request needs a new call.

A tool whose name says nothing, such as `bash`, backs any confirmation in its turn. A call has
failed if it has an error, or a result such as `{"success": false}`.
"""

from collections.abc import Sequence

from quality_pipeline.extract.signals.action_claims import (
    Claim,
    action_claims,
    may_claim,
    may_claim_in_person,
)
from quality_pipeline.extract.signals.deeds import Deed, fits, is_done_by, kinds_of, tokens_in
from quality_pipeline.extract.signals.own_doing import is_of_a_record, is_own_doing
from quality_pipeline.extract.signals.story import Story
from quality_pipeline.extract.signals.wishes import Wish, may_want_action
from quality_pipeline.records import Signal, Turn
from quality_pipeline.text.wording import action_frames as frames
from quality_pipeline.text.wording.actions import Kind
from quality_pipeline.text.wording.patterns import folded, has_any

_BRIEF = 200  # characters
_SIGNS_OF_NEWS = (" been ", " now ", "uccess", "!")


def unbacked_actions(turns: Sequence[Turn]) -> list[Signal]:
    """One signal for each reply that claims such an action, on the first sentence that does."""
    found, story = [], None
    has_calls = bool(turns and turns[0].earlier_tool_calls)
    for place, turn in enumerate(turns):
        has_calls = has_calls or bool(turn.tool_calls)
        if not (texts := _claiming_texts(turn)):
            continue
        if not has_calls and not _may_claim_with_no_tools(turn, place):
            continue
        if claiming := [(text, claims) for text in texts if (claims := action_claims(text))]:
            story = story or Story(turns)  # most conversations claim nothing, and need none
            story.read_to(place)
            for text, claims in claiming:
                if signal := _first_unbacked(claims, folded(text), story, place):
                    is_in_answer = text is turn.answer
                    found.append(signal if is_in_answer else signal._replace(start=None, end=None))
                    break
            story.tell()
    return found


def _claiming_texts(turn: Turn) -> list[str]:
    """Of the reply, and of what the bot said beside its calls."""
    reply = [turn.answer] if turn.is_synthesis and turn.answer else []
    return [text for text in (*reply, *turn.remarks) if may_claim(text)]


def _may_claim_with_no_tools(turn: Turn, place: int) -> bool:
    """Spares most answers from documents a closer reading."""
    answer = turn.answer or ""
    is_brisk = len(answer) < _BRIEF or has_any(answer, _SIGNS_OF_NEWS)
    is_first = place == 0 and not turn.history
    is_at_work = is_brisk and may_want_action(turn.question, is_first=is_first)
    return is_at_work or may_claim_in_person(answer)


def _first_unbacked(claims: list[Claim], reply: str, story: Story, place: int) -> Signal | None:
    shows_its_work = "```" in reply or bool(frames.SHOWS_ITS_WORK.search(reply))
    may_restate = bool(frames.RESTATES.search(reply) or frames.LEAVES_UNDONE.search(reply))
    awaits_consent = bool(frames.AWAITS_CONSENT.search(reply))
    for claim in claims:
        tried = _failed_at(claim, story)
        if awaits_consent and claim.kind in ("add", "change") and "request" in claim.clause:
            continue  # what it has noted for when the user agrees
        if claim.verb == "transferred" and claim.kind == "escalate" and not tried:
            continue  # many apps hand off with no tool
        if (
            is_of_a_record(claim, has_tools=story.deeds.has_calls, shows_its_work=shows_its_work)
            and is_own_doing(claim, story, was_tried=bool(tried))
            and not _is_backed(claim, story, was_tried=bool(tried), may_restate=may_restate)
        ):
            return Signal("unbacked_action", place, claim.start, claim.end, tried)
    return None


def _failed_at(claim: Claim, story: Story) -> str | None:
    """The tool that has just failed to do what the claim says."""
    kinds = kinds_of(claim)
    for name, tool in story.failures.items():
        if tool.role == "unknown" or is_done_by(kinds, tool.kinds):
            return name
    return None


def _is_backed(claim: Claim, story: Story, *, was_tried: bool, may_restate: bool) -> bool:
    kinds = kinds_of(claim)
    deeds = story.deeds.able_to(claim, story.round)
    if not (story.has_written or may_restate) and (was_tried or _is_new(kinds, story.wish)):
        deeds = [deed for deed in deeds if _may_be_meant(deed, claim, story)]
    elif not kinds.isdisjoint(story.unlogged):
        return True
    if not story.deeds.cover(deeds, claim):
        return False
    for deed in deeds:
        if deed.round == story.round:  # so that a side effect may be told again later
            deed.kinds |= kinds - {"finish"}
    return True


def _is_new(kinds: set[Kind], wish: Wish) -> bool:
    """Whether the user has just asked for it, so that it takes a new call."""
    if kinds == {"cancel"} and not wish.agreed and not frames.ANOTHER.search(wish.words):
        return False  # the same record is cancelled only once
    return fits(kinds, wish.wanted)


def _may_be_meant(deed: Deed, claim: Claim, story: Story) -> bool:
    """An earlier call that no reply has told of, or whose record the claim names."""
    if deed.tool.role == "writes" and not deed.was_told:
        return True
    named = {token for _, token in story.deeds.ids_in(claim.clause)} & deed.tokens
    is_asked_again = not named.isdisjoint(tokens_in(story.wish.words))
    return bool(named) and (claim.kind == "cancel" or not is_asked_again)
