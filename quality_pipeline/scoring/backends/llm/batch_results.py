"""Sorts the lines of an ended batch, and tells a turn's own failure from an outage.

A failed line is sent again in a batch that starts and ends with a probe. If both probes get good
replies and the line fails again, that is its turn's error.
"""

import time
from collections import Counter
from typing import NamedTuple

import msgspec

from quality_pipeline.scoring.backends.judges import Pending
from quality_pipeline.scoring.backends.llm.failures import CONCLUSIVE, NEVER_THE_TURNS, Fault, Kind
from quality_pipeline.scoring.backends.llm.memory import FAILURES_IN_AN_OUTAGE
from quality_pipeline.scoring.backends.llm.probe import is_probe
from quality_pipeline.scoring.backends.llm.session import ROUNDS_ON_A_FLAKY_SERVER, pending_after

PROBES_A_BATCH = 2
MISSING = Fault(
    Kind.SERVER_ERROR,
    "missing_from_batch: the batch's results have no line for this call",
    is_paid=True,
)

_FORGOTTEN_AFTER_SECONDS = 30 * 86_400  # its turn may have been erased or revised


class Suspect(NamedTuple):
    rounds: int  # failures between two good probes
    bad_replies: int
    is_paid: bool
    time: int


class Sorted(NamedTuple):
    errors: dict[str, str]  # by key, the reason to store
    deferred: dict[str, Pending]  # not to be sent again in this run
    outage: Pending | None


class FailedLines(msgspec.Struct):
    suspects: dict[str, Suspect] = {}
    left_out: set[str] = set()  # parameters that were refused since the last good reply

    def sort(self, faults: dict[str, Fault | None]) -> Sorted:
        """`faults` has None for each good line. A failed line that is not in the result is due."""
        failed = {key: fault for key, fault in faults.items() if fault}
        good = faults.keys() - failed.keys()
        has_recovered = not good.isdisjoint(self.suspects)
        oldest = time.time() - _FORGOTTEN_AFTER_SECONDS
        self.suspects = {
            k: s for k, s in self.suspects.items() if k not in good and s.time > oldest
        }
        refused = {f.reason for f in failed.values() if f.kind is Kind.REFUSED_PARAMETER}
        if good:
            self.left_out.clear()
        elif refused - self.left_out:
            self.left_out |= refused
            if len(failed) == 1:  # it may be the turn's own fault, which probes will show
                self._suspect(*failed.popitem(), is_proof=False)
            return Sorted({}, {}, None)

        is_proof = sum(map(is_probe, good)) == PROBES_A_BATCH
        rounds_needed = ROUNDS_ON_A_FLAKY_SERVER if has_recovered else 1
        alike = Counter(map(_code, failed.values()))
        errors, deferred = dict[str, str](), dict[str, Pending]()
        for key, fault in failed.items():
            if is_probe(key):
                continue
            if fault.kind in NEVER_THE_TURNS:
                deferred[key] = pending_after(fault)
                continue
            was_suspect = key in self.suspects
            rounds = self._suspect(key, fault, is_proof=is_proof)
            is_exception = alike[_code(fault)] == 1 and len(good) >= FAILURES_IN_AN_OUTAGE
            is_plain = fault.kind in CONCLUSIVE or (is_exception and fault.kind is not Kind.FATAL)
            if is_plain or (is_proof and rounds >= rounds_needed):
                errors[key] = fault.turns_reason
                del self.suspects[key]
            elif was_suspect and not is_proof:
                deferred[key] = pending_after(fault)
        unexplained = {key: fault for key, fault in failed.items() if key not in errors}
        return Sorted(errors, deferred, None if good else _outage(unexplained))

    def _suspect(self, key: str, fault: Fault, *, is_proof: bool) -> int:
        """Notes a failure, and gives the number of rounds that count against the turn."""
        earlier = self.suspects.get(key)
        rounds = earlier.rounds + is_proof if earlier else 0
        bad_replies = (earlier.bad_replies if earlier else 0) + (fault.kind is Kind.BAD_REPLY)
        self.suspects[key] = Suspect(rounds, bad_replies, fault.is_paid, int(time.time()))
        return rounds


def _outage(failed: dict[str, Fault]) -> Pending | None:
    """For a batch with no good line. Words that a probe or two turns got cannot quote a turn."""
    reasons = Counter(fault.reason for fault in failed.values())
    for key, fault in failed.items():
        if is_probe(key) or reasons[fault.reason] > 1:
            return pending_after(fault, is_general=True)
    return pending_after(next(iter(failed.values()))) if len(failed) > 1 else None


def _code(fault: Fault) -> str:
    return fault.turns_reason.partition(":")[0]
