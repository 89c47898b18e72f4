"""What a person can do to incidents and silences, each with a way to undo it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

import msgspec
from fastapi import Form, Response

from quality_pipeline.errors import UsageError
from quality_pipeline.monitor import incidents
from quality_pipeline.monitor.silences import Silence, set_silences
from quality_pipeline.monitor.watch import send_notices
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.actions import Done, Undo
from quality_pipeline.web.requests import Actor, CurrentProject, FormText
from quality_pipeline.web.routing import page_router

SILENCE = timedelta(hours=24)

router = page_router()

Change = Literal["acknowledge", "unacknowledge", "silence", "unsilence", "resolve", "reopen"]
Numbers = Annotated[str, Form(pattern=r"^([0-9]{1,18}(,[0-9]{1,18})*)?$")]


@router.post("/actions/incident")
def change_incident(
    project: CurrentProject,
    actor: Actor,
    incident: Numbers,
    change: Annotated[Change, Form()],
    acknowledged: Numbers = "",
) -> Response:
    """`incident` lists those of one card. Those in `acknowledged` reopen as such."""
    if not (ids := _numbers(incident)):
        raise UsageError("name an incident by its number.")
    if change in ("silence", "unsilence"):
        return _silence(project, ids, actor, end=change == "unsilence")
    if change == "resolve":
        return _resolve(project, ids, actor)
    if change == "reopen":
        return _reopen(project, ids, _numbers(acknowledged), actor)
    return _acknowledge(project, ids, actor, undo=change == "unacknowledge")


@router.post("/actions/silences")
def change_silences(project: CurrentProject, actor: Actor, silences: FormText) -> Response:
    """`silences` is a JSON list. One with no `until` is ended."""
    try:
        wanted = msgspec.json.decode(silences, type=list[Silence])
    except msgspec.DecodeError as error:
        raise UsageError(f"the silences cannot be read: {error}") from None
    before = set_silences(project, wanted, actor)
    return _done(" ".join(map(_state_of, wanted)), _restoring(before))


def _acknowledge(project: Project, ids: list[int], actor: str, *, undo: bool) -> Done:
    already = _acknowledged(project)
    changing = [number for number in ids if (number in already) == undo] or ids
    done = _each(changing, lambda number: incidents.acknowledge(project, number, actor, undo=undo))
    said = "no longer acknowledged" if undo else "acknowledged"
    return _done(f"{_named(done)} {said}.", _undo("acknowledge" if undo else "unacknowledge", done))


def _resolve(project: Project, ids: list[int], actor: str) -> Done:
    already = _acknowledged(project)
    done = _each(ids, lambda number: incidents.resolve(project, number, actor))
    undo = _undo("reopen", done, [number for number in done if number in already])
    return _done(" ".join([f"{_named(done)} resolved.", *send_notices(project)]), undo)


def _reopen(project: Project, ids: list[int], acknowledged: list[int], actor: str) -> Done:
    def reopen(number: int) -> None:
        status: incidents.Unresolved = "acknowledged" if number in acknowledged else "open"
        incidents.reopen(project, number, actor, status)

    done = _each(ids, reopen)
    said = [f"{_named(done)} open again.", *send_notices(project)]
    return _done(" ".join(said), _undo("resolve", done))


def _silence(project: Project, ids: list[int], actor: str, *, end: bool) -> Done:
    before: list[Silence] = []
    if end:
        _each(ids, lambda n: before.extend(incidents.end_silences(project, n, None, actor)))
        if not before:
            raise UsageError("that silence has already ended.")
        targets = " and ".join(silence.target for silence in before)
        return _done(f"Ended the silence of {targets}.", _restoring(before))
    until = datetime.now(UTC) + SILENCE
    done = _each(ids, lambda n: before.extend(incidents.silence(project, n, None, until, actor)))
    return _done(f"{_named(done)} silenced until {until:%Y-%m-%d %H:%M} UTC.", _restoring(before))


def _each(ids: Sequence[int], act: Callable[[int], None]) -> list[int]:
    """The incidents that the action changed. Only one that changes none is refused."""
    done, refusals = [], []
    for number in ids:
        try:
            act(number)
            done.append(number)
        except UsageError as error:
            refusals.append(error)
    if not done:
        raise refusals[0]
    return done


def _acknowledged(project: Project) -> set[int]:
    return {i["id"] for i in incidents.list_incidents(project) if i["status"] == "acknowledged"}


def _state_of(silence: Silence) -> str:
    if silence.until:
        return f"Silenced {silence.target} until {silence.until:%Y-%m-%d %H:%M} UTC."
    return f"Ended the silence of {silence.target}."


def _named(ids: Sequence[int]) -> str:
    *others, last = map(str, ids)
    return f"Incidents {', '.join(others)} and {last} are" if others else f"Incident {last} is"


def _numbers(text: str) -> list[int]:
    return [*dict.fromkeys(int(part) for part in text.split(",") if part)]


def _undo(change: Change, ids: Sequence[int], acknowledged: Sequence[int] = ()) -> Undo:
    lists = {"incident": ids, "acknowledged": acknowledged}
    fields = {name: ",".join(map(str, numbers)) for name, numbers in lists.items()}
    return Undo("/actions/incident", fields | {"change": change})


def _restoring(silences: Sequence[Silence]) -> Undo:
    return Undo("/actions/silences", {"silences": msgspec.json.encode(silences).decode()})


def _done(message: str, undo: Undo) -> Done:
    return Done(message, "/warnings", stay=True, undo=undo)
