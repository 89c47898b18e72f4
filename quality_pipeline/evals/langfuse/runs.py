"""A run as a Langfuse experiment: a trace for each answer, linked to its item, with its scores."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from quality_pipeline.digests import digest
from quality_pipeline.evals.cases import Case
from quality_pipeline.evals.langfuse.client import (
    Client,
    LangfuseSettings,
    NotFoundError,
    open_client,
)
from quality_pipeline.evals.langfuse.items import copy_cases, ensure_dataset
from quality_pipeline.evals.langfuse.uploads import send_scores, send_spans
from quality_pipeline.evals.leak_mask import LeakMask
from quality_pipeline.evals.results import CaseResult, Run
from quality_pipeline.evals.templates import as_text
from quality_pipeline.records import OWN_CALL_TAG, Json, Turn
from quality_pipeline.scoring.checks.outcome import listed
from quality_pipeline.scoring.shortening import shortened

MAX_TEXT_CHARACTERS = 100_000  # so that one span always fits a batch
MAX_COMMENT_CHARACTERS = 500
ENVIRONMENT = "sdk-experiment"  # where Langfuse keeps experiments apart from live traffic


class _Attempt(NamedTuple):
    case: Case
    result: CaseResult
    item_id: str | None  # None if its item is archived
    trace_id: str

    @property
    def span_id(self) -> str:
        return self.trace_id[:16]

    def span_of(self, turn: int | None) -> str:
        """That of a conversation's turn, if it was had."""
        parts = self.result.turn.parts if self.result.turn else []
        return digest(self.trace_id, turn)[:16] if turn and turn <= len(parts) else self.span_id


def write_run(
    settings: LangfuseSettings, run_id: str, experiment: str, cases: Sequence[Case], run: Run
) -> None:
    """All ids follow from `run_id`. Raises QualityError if Langfuse did not take everything."""
    name = f"{experiment} {run_id}"
    labels = {
        key: value
        for key in ("model", "prompt_version", "temperature", "judge_version")
        if (value := getattr(run, key)) is not None
    } | {"run_id": run_id}
    with open_client() as client:
        dataset = ensure_dataset(client, settings.dataset)
        item_ids = copy_cases(client, dataset, cases, experiment)
        by_id = {case.id: case for case in cases}
        attempts = [
            _Attempt(case, result, item_ids.get(case.id), digest(run_id, case.id, result.repeat))
            for result in run.cases
            if (case := by_id.get(result.case_id))
        ]
        experiment_id, attempts = _link_run(client, name, labels, attempts)
        of_items = {
            "experiment.id": experiment_id or digest(run_id),
            "experiment.name": name,
            "experiment.dataset.id": dataset.id,
            **{f"experiment.metadata.{key}": value for key, value in labels.items()},
        }
        shared = {
            "environment": ENVIRONMENT,
            "trace.name": experiment,
            "trace.tags": [OWN_CALL_TAG],  # an export of these traces is not judged
            "version": run.prompt_version,
        }
        mask = LeakMask(cases)
        spans = (_spans(a, shared, _item(a, of_items, mask), mask) for a in attempts)
        send_spans(client, chain.from_iterable(spans))
        send_scores(client, (score for attempt in attempts for score in _scores(attempt)))
    if unlinked := [attempt.case.id for attempt in attempts if attempt.item_id is None]:
        run.notes.append(
            "These cases' items are archived in Langfuse, so their answers were sent without a "
            f"link to the experiment: {shortened(listed(unlinked))}"
        )


def _link_run(
    client: Client, name: str, labels: Json, attempts: list[_Attempt]
) -> tuple[str | None, list[_Attempt]]:
    """Langfuse 3 links by these calls. Version 4 has dropped them, and reads the spans.

    Gives the run's id, and the attempts without the items that turned out to be archived.
    """
    linked: Json = {}
    gone: set[str | None] = {None}
    for attempt in attempts:
        if attempt.item_id in gone:
            continue
        link = {"datasetItemId": attempt.item_id, "traceId": attempt.trace_id}
        try:
            linked = client.post("dataset-run-items", {"runName": name, "metadata": labels} | link)
        except NotFoundError as error:
            if not linked and "dataset item" not in str(error).lower():
                break
            gone.add(attempt.item_id)
    attempts = [a._replace(item_id=None) if a.item_id in gone else a for a in attempts]
    return linked.get("datasetRunId"), attempts


def _item(attempt: _Attempt, experiment: Json, mask: LeakMask) -> Json:
    """The attributes that make a span an item of the experiment."""
    if attempt.item_id is None:
        return {}
    return experiment | {
        "experiment.item.id": attempt.item_id,
        "experiment.item.root_observation_id": attempt.span_id,
        "experiment.item.expected_output": mask.value(attempt.case.reference),
    }


def _spans(attempt: _Attempt, shared: Json, of_item: Json, mask: LeakMask) -> Iterator[Json]:
    """A conversation has one for each turn, under that of the whole."""
    case, result, turn = attempt.case, attempt.result, attempt.result.turn or Turn()
    errors = [
        f"{f'turn {check.turn}: ' if check.turn else ''}{check.reason or check.check_name}"
        for check in result.checks
        if check.status == "error"
    ]
    whole = {
        "observation.type": "span",  # its turns have the cost
        "observation.input": mask.value([part.question for part in turn.parts]),
        "observation.output": mask.value([part.answer for part in turn.parts]),
    }
    own = whole if turn.parts else _generation(turn, case.question or turn.question, mask)
    own |= {
        "observation.metadata.repeat": result.repeat,
        "observation.level": "ERROR" if errors else None,
        "observation.status_message": "; ".join(errors) or None,
    }
    started = time.time_ns() - _nanoseconds(turn)
    ids = {"traceId": attempt.trace_id, "spanId": attempt.span_id}
    yield ids | _span(case.id, started, turn, shared | of_item | own)
    for number, part in enumerate(turn.parts, 1):
        place = {"spanId": attempt.span_of(number), "parentSpanId": attempt.span_id}
        attributes = shared | _generation(part, part.question, mask)
        yield ids | place | _span(f"turn {number}", started, part, attributes)
        started += _nanoseconds(part)


def _generation(turn: Turn, question: str | None, mask: LeakMask) -> Json:
    tokens = {"input": turn.input_tokens or 0, "output": turn.output_tokens or 0}
    return {
        "observation.type": "generation",
        "observation.input": mask.value(question),
        "observation.output": mask.value(turn.answer),
        "observation.model.name": turn.model,
        "observation.usage_details": tokens if any(tokens.values()) else None,
        "observation.cost_details": None if turn.cost_usd is None else {"total": turn.cost_usd},
        "observation.metadata.tools": [call.name for call in turn.tool_calls] or None,
    }


def _span(name: str, started: int, turn: Turn, attributes: Json) -> Json:
    return {
        "name": name,
        "kind": 1,
        "startTimeUnixNano": str(started),
        "endTimeUnixNano": str(started + _nanoseconds(turn)),
        "attributes": [
            {
                "key": f"langfuse.{key}",
                "value": {"stringValue": as_text(value)[:MAX_TEXT_CHARACTERS]},
            }
            for key, value in attributes.items()
            if value is not None
        ],
    }


def _nanoseconds(turn: Turn) -> int:
    return round((turn.latency_ms or 0) * 1e6)


def _scores(attempt: _Attempt) -> Iterator[Json]:
    """An error or a skip is no score."""
    result = attempt.result
    found = [(c.label, c.status, c.score, c.reason, c.turn) for c in result.checks]
    for name, status, score, reason, turn in [*found, ("passed", result.status, None, None, None)]:
        if status in ("passed", "failed") or (status == "scored" and score is not None):
            yield {
                "id": digest(attempt.trace_id, name),
                "traceId": attempt.trace_id,
                "observationId": attempt.span_of(turn),
                "environment": ENVIRONMENT,
                "name": name,
                "value": int(status == "passed") if score is None else score,
                "dataType": "BOOLEAN" if score is None else "NUMERIC",
                "comment": reason and reason[:MAX_COMMENT_CHARACTERS],
            }
