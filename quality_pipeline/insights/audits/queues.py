"""The answers that wait for one reviewer. It tells them no other reviewer's label."""

from typing import NamedTuple

from quality_pipeline.errors import NotFoundError
from quality_pipeline.insights.audits.records import Audit, Drawn, drawn_turns, labels_of
from quality_pipeline.warehouse.project import Project


class Queue(NamedTuple):
    drawn: list[Drawn]
    waiting: list[int]  # numbers, in order
    own: dict[int, bool]  # the reviewer's labels

    def turn(self, number: int) -> Drawn:
        if found := [turn for turn in self.drawn if turn.number == number]:
            return found[0]
        raise NotFoundError(f"this audit has no answer {number}. It may have been erased.")

    def after(self, number: int) -> int | None:
        return next((later for later in self.waiting if later > number), None)

    def before(self, number: int) -> int | None:
        return max((turn.number for turn in self.drawn if turn.number < number), default=None)


def queue_of(project: Project, audit: Audit, reviewer: str, *, is_second: bool) -> Queue:
    """Those that nobody has labelled, or for a second reviewer those that only others have."""
    drawn = drawn_turns(project, audit)
    labels = [label for label in labels_of(project, audit) if not label.is_llm]
    own = {label.number: label.hallucinated for label in labels if label.reviewer == reviewer}
    labelled = {label.number for label in labels}
    open_to_them = (turn.number for turn in drawn if turn.has_text and turn.number not in own)
    return Queue(drawn, [n for n in open_to_them if (n in labelled) == is_second], own)
