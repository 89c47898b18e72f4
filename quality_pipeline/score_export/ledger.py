"""What each receiver has of each turn and conversation. It holds hashes, and no text or id.

A subject's `stamps` are words such as `risk=3fa9c2d1`. A score is marked as unsure before it is
sent, so that after a kill it is sent again or taken back, and an erasure knows of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from quality_pipeline.score_export.scores import Score
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.state import StateDatabase, upsert
from quality_pipeline.warehouse.state_tables import EXPORTED_DAYS, EXPORTED_SUBJECTS, TOMBSTONES

UNSURE = "?"
REFUSED = "!"  # before the stamp of a score that was refused, and alone if its withdrawal was

_KEYS_A_QUERY = 5_000
_TICK = timedelta(milliseconds=1)
_SUBJECT = EXPORTED_SUBJECTS.c


class ErasureBeganError(Exception):
    """What a pass has read may have been erased since."""


class Entry(NamedTuple):
    subject_key: str
    day: date
    time: datetime
    stamps: str


def read_stamps(text: str) -> dict[str, str]:
    return dict(word.split("=") for word in text.split())


class Ledger:
    def __init__(
        self, state: StateDatabase, export_id: int, last_erasure: datetime | None = None
    ) -> None:
        self._state, self._id, self._last_erasure = state, export_id, last_erasure
        self._is_ours = _SUBJECT.export_id == export_id

    def entries(self, keys: Sequence[str]) -> dict[str, Entry]:
        query = sa.select(*_SUBJECT[Entry._fields]).where(self._is_ours)
        parts = (keys[n : n + _KEYS_A_QUERY] for n in range(0, len(keys), _KEYS_A_QUERY))
        found = (self._state.read(query.where(_SUBJECT.subject_key.in_(part))) for part in parts)
        return {row.subject_key: Entry._make(row) for rows in found for row in rows}

    def keys_of(self, day: date) -> Iterator[Sequence[str]]:
        """Those of the day's subjects, a part at a time."""
        query = sa.select(_SUBJECT.subject_key).where(self._is_ours, _SUBJECT.day == day)
        query, last = query.order_by(_SUBJECT.subject_key).limit(_KEYS_A_QUERY), ""
        while rows := self._state.read(query.where(_SUBJECT.subject_key > last)):
            yield [key for (key,) in rows]
            (last,) = rows[-1]

    @property
    def _of_days(self) -> sa.Update:
        return EXPORTED_DAYS.update().filter_by(export_id=self._id)

    def move(self, days: Mapping[str, date]) -> None:
        """Files these subjects under other days, which are then looked at again."""
        for key, day in days.items():
            with self._state.transaction() as connection:
                moved = EXPORTED_SUBJECTS.update().where(self._is_ours).filter_by(subject_key=key)
                connection.execute(moved.values(day=day))
                connection.execute(self._of_days.filter_by(day=day).values(mark=None))

    def begin(self, scores: Sequence[Score], day: date) -> tuple[list[Score], dict[str, Entry]]:
        """Marks the scores as unsure. Gives them with their times, and the entries as they were."""
        by_subject = _by_subject(scores)
        before, rows, dated = self.entries([*by_subject]), [], []
        for key, own in by_subject.items():
            entry = before.get(key)
            subject = own[0].subject._replace(time=_next_time(own[0].subject.time, entry))
            stamps = read_stamps(entry.stamps if entry else "")
            stamps |= {score.metric: UNSURE for score in own}
            row = Entry(key, day, subject.time, _written(stamps))._asdict()
            rows.append(row | {"export_id": self._id})
            dated += [score._replace(subject=subject, is_resend=bool(entry)) for score in own]
        with self._state.transaction() as connection:
            latest = sa.select(sa.func.max(TOMBSTONES.c.time))
            if (
                tombstones.any_erased(connection)
                and connection.scalar(latest) != self._last_erasure
            ):
                raise ErasureBeganError
            upsert(connection, EXPORTED_SUBJECTS, rows)
        return dated, before

    def settle(
        self, scores: Sequence[Score], before: Mapping[str, Entry], now: Mapping[Score, str | None]
    ) -> None:
        """Stores the stamps that scores have `now`. Those that are not listed never left."""
        changed, unsent = [], []
        for key, own in _by_subject(scores).items():
            stamps: dict[str, str | None] = (
                {**read_stamps(before[key].stamps)} if key in before else {}
            )
            stamps |= {score.metric: now[score] for score in own if score in now}
            if key in before or stamps:
                changed.append({"key": key, "stamps": _written(stamps)})
            else:
                unsent.append(key)
        is_this = _SUBJECT.subject_key == sa.bindparam("key")
        with self._state.transaction() as connection:
            if changed:  # no upsert, which would bring back the row of an erased turn
                connection.execute(
                    EXPORTED_SUBJECTS.update().where(self._is_ours, is_this), changed
                )
            gone = EXPORTED_SUBJECTS.delete().where(self._is_ours, _SUBJECT.subject_key.in_(unsent))
            connection.execute(gone)

    def close_day(self, day: date, mark: str | None, untraced: int) -> None:
        """Notes how far the day has come, with its figures."""
        length = sa.func.length
        counts = (
            sa.func.sum(
                length(_SUBJECT.stamps) - length(sa.func.replace(_SUBJECT.stamps, sign, ""))
            )
            for sign in ("=", REFUSED, UNSURE)
        )
        (found,) = self._state.read(sa.select(*counts).where(self._is_ours, _SUBJECT.day == day))
        listed, refused, unsure = (int(count or 0) for count in found)
        figures = {"sent": listed - refused - unsure, "refused": refused, "untraced": untraced}
        row = {"export_id": self._id, "day": day, "mark": mark} | figures
        with self._state.transaction() as connection:
            upsert(connection, EXPORTED_DAYS, [row])


def _by_subject(scores: Collection[Score]) -> dict[str, list[Score]]:
    found = defaultdict(list)
    for score in scores:
        found[score.subject.subject_key].append(score)
    return found


def _written(stamps: Mapping[str, str | None]) -> str:
    return " ".join(sorted(f"{metric}={stamp}" for metric, stamp in stamps.items() if stamp))


def _next_time(own: datetime, entry: Entry | None) -> datetime:
    """Langfuse replaces a score only on the same date, and applies its updates in order of time."""
    if entry is None:
        return min(own, datetime.combine(own.date(), time(23, 59), own.tzinfo))
    later = entry.time + _TICK
    return later if later.date() == entry.time.date() else entry.time
