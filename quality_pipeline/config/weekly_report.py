"""`[weekly_report]`: when the report is sent, to whom, and whether it quotes."""

from collections.abc import Sequence
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta

from quality_pipeline.config.base import Section
from quality_pipeline.config.notifiers import Notifier

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class WeeklyReportSettings(Section, frozen=True):
    notifiers: tuple[str, ...] | None = None
    """The names of the e-mail and Slack notifiers that get it. With none, it is not sent."""
    day: Weekday = "monday"
    """The day on which it is sent. It covers the seven whole UTC days before that day."""
    hour: Annotated[int, Meta(ge=0, le=23)] = 8
    """The hour from which it is due, in `time_zone`."""
    time_zone: str = "UTC"
    """A name such as `Europe/Berlin`."""
    quotes: bool = False
    """Quote a few questions and claims, redacted, and name every topic."""

    def __post_init__(self) -> None:
        if self.time_zone != "UTC":
            try:
                ZoneInfo(self.time_zone)
            except (KeyError, ValueError, OSError):
                wanted = "a name such as Europe/Berlin"
                raise ValueError(f"time_zone must be {wanted}, not {self.time_zone!r}") from None

    def check_notifiers(self, known: Sequence[Notifier]) -> None:
        if self.notifiers is None and self != WeeklyReportSettings():
            raise ValueError('[weekly_report] needs notifiers, such as ["email"]; [] pauses it')
        try:
            report_notifiers(known, self.notifiers or ())
        except ValueError as error:
            raise ValueError(f"[weekly_report] notifiers: {error}") from None


def report_notifiers(known: Sequence[Notifier], names: Sequence[str]) -> list[Notifier]:
    """The notifiers with these names. Raises ValueError if one of them cannot take a report."""
    able = {notifier.name: notifier for notifier in known if notifier.type in ("email", "slack")}
    if wrong := [name for name in names if name not in able]:
        choices = f"The names are: {', '.join(able)}" if able else "Add one under [[notifiers]]"
        raise ValueError(f"no e-mail or Slack notifier is named {wrong[0]!r}. {choices}.")
    return [notifier for name, notifier in able.items() if name in names]
