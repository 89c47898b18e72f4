"""A number, date, time or code in a text, with each way in which it can be read."""

from decimal import Decimal
from typing import Literal, NamedTuple

Hedge = Literal["about", "over", "under"]
# Equal keys mean the same thing: ("clock", minutes), ("date", year, month, day), ("code", text).
Key = tuple[str | int | None, ...]


class Amount(NamedTuple):
    value: Decimal  # without its sign
    step: Decimal  # of the last digit written: 100,000 for "2.4 million"

    def times(self, factor: Decimal) -> "Amount":
        return Amount(self.value * factor, self.step * factor)


class Mention(NamedTuple):
    text: str
    amounts: tuple[Amount, ...] = ()
    keys: tuple[Key, ...] = ()
    sign: int = 0  # 0 if none is written
    hedge: Hedge | None = None
    parts: tuple["Mention", ...] = ()  # if it may be several figures side by side


def whole_number(value: int) -> Mention:
    return Mention(str(value), (Amount(Decimal(value), Decimal(1)),))
