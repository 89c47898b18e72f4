"""Spans and scores, sent in batches that fit Langfuse's limits."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from uuid import uuid4

import msgspec

from quality_pipeline.errors import QualityError
from quality_pipeline.evals.langfuse.client import Client, TryAgainError, attempts
from quality_pipeline.records import OWN_CALL_TAG, Json
from quality_pipeline.text.values import as_count, as_list, as_object

MAX_BATCH_BYTES = 3_000_000  # the limit is 3.5 MB with the envelope
MAX_SCORE_ROUNDS = 3


def send_spans(client: Client, spans: Iterable[Json]) -> None:
    for batch in _batches(spans):
        scope = {"scope": {"name": OWN_CALL_TAG}, "spans": batch}
        resource = {"resource": {"attributes": []}, "scopeSpans": [scope]}
        reply = client.post("otel/v1/traces", {"resourceSpans": [resource]})
        partial = as_object(reply.get("partialSuccess"))
        if rejected := as_count(partial.get("rejectedSpans")):
            reason = partial.get("errorMessage")
            raise QualityError(f"Langfuse refused {rejected:,} of the run's answers: {reason}")


def send_scores(client: Client, scores: Iterable[Json]) -> None:
    """A batch is answered with 207 and a status for each event. The good ones are all sent."""
    now = datetime.now(UTC)
    events = (score_event(score, now) for score in scores)
    if refused := [error for batch in _batches(events) for error in _ingest(client, batch)]:
        reason = refusal_in(refused[0])[:300]
        raise QualityError(f"Langfuse refused {len(refused):,} of the scores: {reason}")


def score_event(score: Json, time: datetime) -> Json:
    """The event's time becomes the score's. Its id is new each time, or Langfuse would drop it."""
    stamp = time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"id": str(uuid4()), "type": "score-create", "timestamp": stamp, "body": score}


def refusal_in(error: Json) -> str:
    return " ".join(str(error.get(key) or "") for key in ("status", "message", "error"))


def _ingest(client: Client, events: list[Json]) -> list[Json]:
    errors: dict[object, Json] = {}
    with suppress(TryAgainError):
        for attempt in attempts(MAX_SCORE_ROUNDS):
            with attempt:
                reply = client.post("ingestion", {"batch": events})
                failed = {e.get("id"): e for e in map(as_object, as_list(reply.get("errors")))}
                for event in events:
                    errors.pop(event["id"], None)
                errors |= failed
                if events := [event for event in events if may_pass(failed.get(event["id"], {}))]:
                    raise TryAgainError("some scores were refused")
    return [*errors.values()]


def may_pass(error: Json) -> bool:
    status = as_count(error.get("status")) or 0
    return status == 429 or status >= 500


def _batches(items: Iterable[Json]) -> Iterator[list[Json]]:
    batch: list[Json] = []
    total = 0
    for item in items:
        size = len(msgspec.json.encode(item)) + 1
        if batch and total + size > MAX_BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch
