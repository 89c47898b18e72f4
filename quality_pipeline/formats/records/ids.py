"""What identifies a record and its turn."""

from quality_pipeline.digests import canonical_json, digest, digest_bytes
from quality_pipeline.formats.records.record import CheckedRecord
from quality_pipeline.records import Json


def event_id_of(record: CheckedRecord) -> str:
    """The record's own id, or else a hash of its content."""
    return record.record_id or _content_id(record.fields)


def turn_key(app: str | None, turn_id: str) -> str:
    """The key of a turn in every table: a hash of its app and its id."""
    return digest(app, turn_id)


def _content_id(fields: Json) -> str:
    """Of the values without their names, so that mapping another column does not double a turn."""
    values = b"\n".join(sorted(map(canonical_json, fields.values())))
    return digest_bytes(values + canonical_json(fields.get("answer")))
