"""Text for a terminal: data on standard output, progress and messages on standard error."""

import re
import shutil
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

PIPED_WIDTH = 140

# Logged text must not move the cursor, retitle the window or reverse what follows it.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def data_console() -> "Console":
    from rich.console import Console  # slow to import

    width = shutil.get_terminal_size((PIPED_WIDTH, 0)).columns
    return Console(markup=False, highlight=False, emoji=False, width=width)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
