"""What the two ways of calling, live and in batches, share during one run."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from quality_pipeline.config import JudgeSettings
from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.judges import Pending
from quality_pipeline.scoring.backends.llm.budget import Budget
from quality_pipeline.scoring.backends.llm.calls import Call, request_body
from quality_pipeline.scoring.backends.llm.failures import NEVER_THE_TURNS, Fault, Kind
from quality_pipeline.scoring.backends.llm.replies import Usage
from quality_pipeline.warehouse.state import StateDatabase

OUTAGE_PAUSE_SECONDS = 600
ROUNDS_ON_A_FLAKY_SERVER = 3  # further failures that it then takes to blame a turn

_LIMIT = "max_completion_tokens"


def later(reason: str, seconds: float = OUTAGE_PAUSE_SECONDS) -> Pending:
    return Pending(reason, int(time.time() + seconds))


def pending_after(fault: Fault, *, is_general: bool = False) -> Pending:
    """Why a failed call waits. A general fault is one that every call meets."""
    if fault.kind is Kind.UNPAID or (is_general and fault.kind is Kind.FATAL):
        reason = fault.reason
    elif fault.kind in NEVER_THE_TURNS:
        reason = f"the judge's server gave no reply ({fault.reason})"
    elif is_general:
        # The advice is for saved errors, and these turns are only pending.
        cause = fault.turns_reason.replace(", then use `quality rejudge --errors`", "")
        reason = f"every call to the judge fails ({cause})"
    else:  # the server's words about one turn may quote it, and this reason outlives an erasure
        reason = (
            f"their calls failed ({fault.turns_reason.partition(':')[0]}), and are to be retried"
        )
    return later(reason, max(fault.retry_after or 0, OUTAGE_PAUSE_SECONDS))


@dataclass
class Session:
    settings: JudgeSettings
    state: StateDatabase
    budget: Budget
    progress: Progress
    shared: LlmState

    @property
    def halt(self) -> Pending | None:
        """Set once the run has stopped calling."""
        return Pending(*self.shared.halt) if self.shared.halt else None

    def stop(self, pending: Pending) -> Pending:
        self.shared.halt = self.shared.halt or pending
        return Pending(*self.shared.halt)

    def body(self, call: Call, left_out: Collection[str] = ()) -> Json:
        return request_body(call, self.settings, {*self.shared.refused_parameters, *left_out})

    def check_limit(self, usage: Usage) -> None:
        """Some servers take max_completion_tokens and ignore it, which would break the budget."""
        refused, settings = self.shared.refused_parameters, self.settings
        is_over = usage.completion_tokens > settings.max_output_tokens
        if is_over and settings.daily_budget_usd is not None and _LIMIT not in refused:
            refused.add(_LIMIT)
            self.progress.notes.append(
                "A reply was longer than [judge] max_output_tokens, so the budget may be passed. "
                f'This run now sends max_tokens; omit_parameters = ["{_LIMIT}"] always does.'
            )

    def within_budget(self, fault: Fault) -> Fault:
        """A refusal of the last limit on tokens is fatal if there is a budget to keep."""
        is_last_limit = fault.kind is Kind.REFUSED_PARAMETER and fault.reason == "max_tokens"
        if is_last_limit and self.settings.daily_budget_usd is not None:
            reason = "the server takes no limit on tokens, so no budget can be kept"
            return fault._replace(kind=Kind.FATAL, reason=reason)
        return fault

    def drop(self, parameter: str) -> None:
        if parameter not in self.shared.refused_parameters:
            self.shared.refused_parameters.add(parameter)
            self.progress.notes.append(
                f"The judge's server refused `{parameter}`, so this run left it out. "
                "[judge] omit_parameters does that from the start."
            )
