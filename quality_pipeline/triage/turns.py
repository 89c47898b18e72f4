"""One stored turn, with its score."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from quality_pipeline.errors import AmbiguousIdError, NotFoundError, UsageError
from quality_pipeline.records import KEY_PREFIX, Json, Level
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

EXPIRED = "its text has expired under [retention]; only its scores and labels are left."

_NEED_TEXT = ("replay", "promotion", "correction")


class Place(NamedTuple):
    """A turn, or a conversation with its own id and key."""

    turn_id: str
    app: str | None
    day: date
    turn_key: str

    @property
    def level(self) -> Level:
        return level_of(self.turn_key)


class Explanation(NamedTuple):
    turn: Json
    score: Json | None  # None while the turn is pending
    other_scores: Sequence[Json] = ()  # rows of the view `scores`, besides groundedness


def level_of(key: str) -> Level:
    return "conversation" if key.startswith(KEY_PREFIX) else "turn"


def find_turn(project: Project, turn_id: str, app: str | None) -> Place:
    """An empty `app` names the turn that was logged without one."""
    wanted = turn_id.encode(errors="backslashreplace").decode()  # an argument can be any bytes
    with Queries(project) as queries:
        found = [Place(**row) for row in queries.rows("reports/turn_places", wanted=wanted)]
    chosen = [place for place in found if app is None or (place.app or "") == app]
    if not found:
        raise NotFoundError(
            f"no turn has the id {turn_id!r}. `quality report` lists the worst turns."
        )
    if len(chosen) != 1:
        raise AmbiguousIdError(turn_id, [place.app or "" for place in found])
    return chosen[0]


def has_expired(turn: Json) -> bool:
    return turn["history"] is None  # a turn that has its text has a list here, if an empty one


def read_turn(project: Project, place: Place, actor: str, purpose: str) -> Explanation:
    """The read is recorded in `body_access`."""
    project.record_access(actor, purpose, [(place.app, place.turn_id)])
    with Queries(project, [place.day]) as queries:
        (turn,) = queries.rows("reports/turn", turn_key=place.turn_key)
        scores = queries.rows("reports/score", turn_key=place.turn_key)
        others = queries.rows("reports/other_scores", turn_key=place.turn_key, level="turn")
    if has_expired(turn) and purpose in _NEED_TEXT:
        raise UsageError(f"turn {place.turn_id!r}: {EXPIRED}")
    return Explanation(turn, scores[0] if scores else None, others)
