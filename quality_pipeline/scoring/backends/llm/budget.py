"""The daily budget. A call's upper bound is charged first, so no process can overspend."""

import time
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

import sqlalchemy as sa

from quality_pipeline.config import JudgeSettings
from quality_pipeline.scoring.backends.judges import CostEstimate, Pending
from quality_pipeline.scoring.backends.llm.calls import CHARACTERS_A_TOKEN, Call
from quality_pipeline.scoring.backends.llm.replies import Usage
from quality_pipeline.warehouse.state import StateDatabase, insert_missing
from quality_pipeline.warehouse.state_tables import JUDGE_SPEND

BUDGET_SPENT = "[judge] daily_budget_usd"  # how the reason of a deferral starts

_HOUR = 3600
_ROUNDING_USD = 1e-12

# Built once: making a statement costs more than running it.
_ADD = (
    JUDGE_SPEND.update()
    .where(JUDGE_SPEND.c.day == sa.bindparam("on"))
    .values({c: c + sa.bindparam(f"more_{c.name}") for c in JUDGE_SPEND.c if not c.primary_key})
)
_ADD_WITHIN = _ADD.where(
    JUDGE_SPEND.c.cost_usd + sa.bindparam("more_cost_usd") <= sa.bindparam("cap")
)


class Reservation(NamedTuple):
    day: date
    usd: float
    is_charged: bool  # with no cap to keep, nothing is written until the call ends


def price(settings: JudgeSettings, input_tokens: float, output_tokens: float) -> float | None:
    if settings.input_usd_per_million is None or settings.output_usd_per_million is None:
        return None
    return (
        input_tokens * settings.input_usd_per_million
        + output_tokens * settings.output_usd_per_million
    ) / 1e6


def upper_bound(settings: JudgeSettings, call: Call) -> float | None:
    return price(settings, call.most_input_tokens, settings.max_output_tokens)


def cost_of(calls: Sequence[Call], output_tokens: int, settings: JudgeSettings) -> CostEstimate:
    """What these calls are likely to cost, and the most that they can."""
    tokens = sum(call.sent_bytes for call in calls) // CHARACTERS_A_TOKEN, output_tokens
    usd, most = price(settings, *tokens), sum(upper_bound(settings, call) or 0 for call in calls)
    return CostEstimate(len(calls), *tokens, usd, None if usd is None else most)


class Budget:
    def __init__(self, state: StateDatabase, settings: JudgeSettings, *, paced: bool) -> None:
        """A paced budget opens a twenty-fourth each hour, so the night's turns get their share."""
        self._state, self._settings, self._paced = state, settings, paced
        self._opened: date | None = None
        self._dearest_overrun = 0.0  # a server that ignores the token limit breaks the bound

    def reserve(self, call: Call) -> Reservation | None:
        """None when the call could pass the cap. A killed process leaves its bound charged."""
        now = datetime.now(UTC)
        self._open(now.date())
        if (cap := self._settings.daily_budget_usd) is None:
            return Reservation(now.date(), self._bound(call), is_charged=False)
        held = Reservation(now.date(), self._bound(call), is_charged=True)
        cap *= (now.hour + 1) / 24 if self._paced else 1
        with self._state.transaction() as connection:
            change = _change(held.day, held.usd) | {"cap": cap + _ROUNDING_USD}
            return held if connection.execute(_ADD_WITHIN, change).rowcount else None

    def settle(
        self, connection: sa.Connection, held: Reservation, usage: Usage | None, *, billable: bool
    ) -> None:
        """With no usage reported, a call that may have been billed costs its upper bound."""
        tokens, cost = (0, 0), held.usd if billable else 0.0
        if usage:
            tokens = usage.prompt_tokens, usage.output_tokens
            cost = price(self._settings, *tokens) or 0.0
        if cost > held.usd + _ROUNDING_USD:
            self._dearest_overrun = max(cost, self._dearest_overrun)
        connection.execute(_ADD, _change(held.day, cost - held.usd * held.is_charged, 1, *tokens))

    def is_spent(self) -> bool:
        today = sa.select(JUDGE_SPEND.c.cost_usd).filter_by(day=datetime.now(UTC).date())
        cap = self._settings.daily_budget_usd
        return cap is not None and sum(row.cost_usd for row in self._state.read(today)) >= cap

    def charge(self, usd: float) -> None:
        """For a replay's answer, whose cost is known only once it has come."""
        self._open(today := datetime.now(UTC).date())
        with self._state.transaction() as connection:
            connection.execute(_ADD, _change(today, usd))

    def deferral(self, call: Call) -> Pending:
        period = _HOUR if self._paced else 24 * _HOUR
        return Pending(
            f"{BUDGET_SPENT} (${self._settings.daily_budget_usd:g}) has no room left "
            f"for a call, which may cost up to ${self._bound(call):.2g}",
            not_before=(int(time.time()) // period + 1) * period,
        )

    def _open(self, day: date) -> None:
        if self._opened != day:
            with self._state.transaction() as connection:
                zeros = dict.fromkeys(JUDGE_SPEND.c.keys(), 0)
                insert_missing(connection, JUDGE_SPEND, [zeros | {"day": day}])
            self._opened = day

    def _bound(self, call: Call) -> float:
        return max(upper_bound(self._settings, call) or 0.0, self._dearest_overrun)


def _change(
    day: date, usd: float, calls: int = 0, input_tokens: int = 0, output_tokens: int = 0
) -> dict[str, object]:
    return {
        "on": day,
        "more_cost_usd": usd,
        "more_calls": calls,
        "more_input_tokens": input_tokens,
        "more_output_tokens": output_tokens,
    }
