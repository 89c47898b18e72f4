"""All the signals of a conversation."""

from collections.abc import Sequence
from operator import attrgetter

from quality_pipeline.extract.signals.asked_for_human import asked_for_human
from quality_pipeline.extract.signals.endings import ended_unanswered
from quality_pipeline.extract.signals.handoffs import handoffs
from quality_pipeline.extract.signals.pushback import pushback
from quality_pipeline.extract.signals.repeats import repeated_questions
from quality_pipeline.extract.signals.tool_loops import tool_loops
from quality_pipeline.extract.signals.unbacked import unbacked_actions
from quality_pipeline.extract.signals.user_messages import user_messages
from quality_pipeline.records import Signal, Turn


def find_signals(turns: Sequence[Turn]) -> list[Signal]:
    """The signals of one conversation's turns, in the order of the turns."""
    if not turns:
        return []
    messages = list(user_messages(turns))
    handed_off = list(handoffs(turns))
    found = (
        *map(pushback, messages),
        *repeated_questions(messages, turns),
        *map(asked_for_human, messages),
        *handed_off,
        ended_unanswered(turns, {signal.turn for signal in handed_off}),
        *tool_loops(turns),
        *unbacked_actions(turns),
    )
    return sorted(filter(None, found), key=attrgetter("turn"))
