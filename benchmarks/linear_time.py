"""How the CPU of extraction and of the built-in judge grows on ten times a repetitive text.

Usage: python benchmarks/linear_time.py
"""

import time
from collections.abc import Callable

from quality_pipeline_tests.extract.test_hostile_input import FILLERS, extracted_in_every_place
from quality_pipeline_tests.scoring.builtin.test_judge import UNITS, judged_against_itself

SIZE = 20_000


def growth(work: Callable[[str], object], unit: str) -> float:
    def seconds(size: int) -> float:
        started = time.process_time()
        work(unit * (size // len(unit)))
        return time.process_time() - started

    return seconds(SIZE * 10) / min(seconds(SIZE), seconds(SIZE + 100))  # a repeat is cached


if __name__ == "__main__":
    for name, work, units in (
        ("extraction", extracted_in_every_place, FILLERS),
        ("built-in judge", judged_against_itself, UNITS),
    ):
        work("Warm up.")
        worst, unit = max((growth(work, unit), unit) for unit in units)
        print(f"{name}: at worst {worst:.1f} times, on {unit!r} (quadratic would be 100)")
