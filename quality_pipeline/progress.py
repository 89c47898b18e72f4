"""How long work tells its caller where it is and what it has found."""

import sys
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class InputFindings:
    """What reading the logs found out about them."""

    formats: Counter[tuple[str, str]] = field(default_factory=Counter)  # by format and container
    unusable: list[str] = field(default_factory=list)  # files that gave nothing, and why
    unreachable: list[str] = field(default_factory=list)  # sources to try again, and why


class Progress:
    """What one run has to report. It shows nothing; the command line's subclasses do."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []
        self.deferred: Counter[str] = Counter()  # turns left pending, by reason
        self.input = InputFindings()

    def start(self, label: str, total: int) -> None:
        """A step of `total` units begins."""

    def advance(self, units: int) -> None:
        """More units of the current step are done."""

    def echo(self, text: str) -> None:
        """What a team's function has printed. It may quote turns, so only a person is shown it."""


class EchoingProgress(Progress):
    """For a caller who is there to read standard error."""

    def echo(self, text: str) -> None:
        sys.stderr.write(text)
