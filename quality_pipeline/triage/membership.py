"""A turn's place in its conversation, and the signals that it shows."""

from collections.abc import Collection, Iterable
from datetime import date

from quality_pipeline.extract.signals.descriptions import OF_THE_USER, describe_signal
from quality_pipeline.records import Json, Signal
from quality_pipeline.warehouse.catalogue import CONVERSATIONS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries


def days_of_conversations(project: Project, days: Collection[date]) -> list[date]:
    """These days, and all others of the conversations that have a turn on them.

    The views give a conversation's risk, outcome and ending only from all of its days.
    """
    members = project.open(CONVERSATIONS)
    keys = members.scan(days).select("conversation_key")
    reached = (
        members.scan().select("conversation_key", "day").join(keys, "conversation_key", "semi")
    )
    return sorted({*days, *reached.select("day").unique().collect()["day"]})


def conversation_of(project: Project, turn: Json) -> Json:
    """For a row of `extracted_turns`. The id is None until a run has placed the turn."""
    for days in ([turn["day"]], None):  # most conversations begin on the same day
        with Queries(project, days) as queries:
            if rows := queries.rows("reports/membership", turn_key=turn["turn_key"]):
                break
    else:
        unplaced = dict.fromkeys(("conversation_id", "position", "conversation_turns"))
        return unplaced | {"conversation_signals": []}
    member = rows[0]
    signals = standing(member.pop("turn_signals"), is_closed=member.pop("is_closed"))
    return member | {"conversation_signals": described(signals, turn)}


def standing(stored: Iterable[Json] | None, *, is_closed: bool) -> list[Signal]:
    """A turn's stored signals. An open conversation has not ended, unanswered or otherwise."""
    signals = (Signal(**found) for found in stored or ())
    return [signal for signal in signals if is_closed or signal.name != "ended_unanswered"]


def described(signals: Iterable[Signal], turn: Json) -> list[Json]:
    """Each with its sentence, which quotes the turn."""
    return [
        {"signal": signal.name, "tool": signal.tool, "times": signal.count}
        | {"is_of_user": signal.name in OF_THE_USER, "start": signal.start, "end": signal.end}
        | {"description": _sentence(signal, turn)}
        for signal in signals
    ]


def _sentence(signal: Signal, turn: Json) -> str:
    from quality_pipeline.extract.rows import turn_of  # slow to import, and few turns have a signal

    return describe_signal(signal, turn_of(turn))
