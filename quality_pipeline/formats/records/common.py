"""The fields that turn records and event records share."""

from collections.abc import Callable
from typing import get_args

from quality_pipeline.formats.records.fields import Shape, letters
from quality_pipeline.formats.records.loose_values import (
    as_dollars,
    as_id,
    as_label,
    as_milliseconds,
    as_tokens,
    unwrapped,
)
from quality_pipeline.formats.records.own_scores import scores_in
from quality_pipeline.records import ConversationOutcome, Decision, Json, Turn
from quality_pipeline.text.values import (
    as_json_text,
    as_list,
    as_name,
    as_object,
    as_text,
    content_text,
    parse_cell,
)

RATINGS = {
    **dict.fromkeys(("up", "1", "+1", "true", "thumbs_up", "like", "👍"), "up"),
    **dict.fromkeys(("down", "-1", "false", "thumbs_down", "dislike", "👎"), "down"),
}
# Where Dify's API and exports keep a rating.
_FEEDBACK_KEYS = (
    "feedback",
    "feedbacks",
    "user_feedback",
    "feedback_rating_raw",
    "feedback_rating",
)
_INSTRUCTION_KEYS = ("instructions", "systemprompt")
_SCALE_KEYS = frozenset({"max", "scale", "out_of"})
_REASON_KEYS = (
    *("rating_reason", "rating_comment", "feedback_reason", "feedback_comment", "feedback_text"),
    *("feedback", "reason", "comment"),
)
RATING_KEYS = ("rating", *_FEEDBACK_KEYS, *_REASON_KEYS)
_OUTCOMES: dict[str, ConversationOutcome] = {name: name for name in get_args(ConversationOutcome)}
DECISIONS: dict[str, Decision] = {"answer": "answer", "abstain": "abstain", "clarify": "clarify"}


def read_common(fields: Json, shapes: dict[str, Shape]) -> Turn:
    turn = Turn()
    metadata: Json = {}
    for key, value in fields.items():
        shape = shapes.get(key)
        is_kept = shape is None or type(value) not in shape.types
        if convert := _CONVERTERS.get(key):
            setattr(turn, key, read := convert(value))
            is_kept = is_kept or (read is None and as_name(value) is not None)
        if is_kept:
            metadata[key] = value
    if not (metadata or turn.rating):
        return turn
    if isinstance(nested := _object_or_text(metadata.get("metadata")), dict):
        del metadata["metadata"]
        metadata = nested | metadata
    if metadata:
        turn.metadata, turn.scores = metadata, scores_in(metadata)
        turn.instructions = _instructions(metadata)
        turn.outcome = outcome_in(metadata)
    rating = fields.get("rating")
    if not turn.rating and (rating := _feedback(metadata)):
        turn.rating = _rating(rating)
    if turn.rating:
        turn.rating_reason = _reason(rating, "content") or _reason(metadata)
    return turn


def outcome_in(metadata: Json) -> ConversationOutcome | None:
    """How the conversation ended, if a field named `outcome` says so in one of our words."""
    for key, value in metadata.items():
        if type(value) is str and len(key) == len("outcome") and key.lower() == "outcome":
            return _OUTCOMES.get(value.strip().lower().replace(" ", "_").replace("-", "_"))
    return None


def _instructions(metadata: Json) -> str | None:
    """It stays in the metadata too, since released logs may mean something else by the name."""
    for key, value in metadata.items():
        if type(value) in (str, list) and key[:1] in "iIsS" and letters(key) in _INSTRUCTION_KEYS:
            return content_text(value).strip() or None
    return None


def _feedback(metadata: Json) -> object:
    """The last thumb in a field of feedback. An end user's wins over an operator's."""
    given = [
        _object_or_text(item)
        for key in _FEEDBACK_KEYS
        if key in metadata
        for item in as_list(metadata[key])
    ]
    # A bare number here may be a mark out of five.
    thumbs = [item for item in given if _is_thumb(as_object(item).get("rating", item))]
    of_users = [item for item in thumbs if as_object(item).get("from_source") != "admin"]
    return (of_users or thumbs or [None])[-1]


def _is_thumb(value: object) -> bool:
    word = value.strip().lower() if isinstance(value, str) else ""
    return word in RATINGS and word not in ("1", "true", "false")


def _reason(holder: object, *other_keys: str) -> str | None:
    given = (as_object(holder).get(key) for key in (*_REASON_KEYS, *other_keys))
    texts = (text.strip() for text in given if isinstance(text, str) and not _is_thumb(text))
    return next(filter(None, texts), None)


def _object_or_text(value: object) -> object:
    """A table holds an object as text."""
    parsed = parse_cell(value) if isinstance(value, str) else None
    return parsed if isinstance(parsed, dict) else value


def _version(value: object) -> str | None:
    # Version 2.0 keeps its ".0", unlike an id.
    return as_name(as_text(unwrapped(value, ("version", "name", "id"))))


def _labels(value: object) -> list[str]:
    if isinstance(value := _object_or_text(value), dict):
        return [
            name if setting is True else f"{name}={as_json_text(setting)}"
            for name, setting in value.items()
            if setting
        ]
    labels = (
        as_json_text(item) if isinstance(item, dict) else as_name(item) for item in as_list(value)
    )
    return [label for label in labels if label]


def _rating(value: object) -> str | None:
    if isinstance(value, dict) and not _SCALE_KEYS.isdisjoint(value):
        return None  # 1 out of 5 is not a thumb up
    value = unwrapped(value, ("score", "value", "rating"))
    rating = str(value) if isinstance(value, bool) else as_name(value)
    return rating and RATINGS.get(rating.lower(), rating)


def _decision(value: object) -> Decision | None:
    return DECISIONS.get(value.strip().lower()) if isinstance(value, str) else None


_CONVERTERS: dict[str, Callable[[object], object]] = {
    "app": as_label,
    "surface": as_label,
    "model": as_label,
    "prompt_version": _version,
    "user_id": as_id,
    "session_id": as_id,
    "trace_id": as_id,
    "latency_ms": as_milliseconds,
    "tags": _labels,
    "rating": _rating,
    "guard_flags": _labels,
    "decision": _decision,
    "input_tokens": as_tokens,
    "output_tokens": as_tokens,
    "cost_usd": as_dollars,
}
