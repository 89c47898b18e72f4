"""The part of JSON Schema that every strict server takes, and the check of a reply against it."""

from collections.abc import Sequence
from typing import cast

from quality_pipeline.records import Json


def record(properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def choice(kind: str, values: Sequence[object]) -> Json:
    """Also for ranges, since Azure and Bedrock refuse `minimum` and `maximum`."""
    return {"type": kind, "enum": [*values]}


def mismatch(value: object, schema: Json) -> str | None:
    """The first way in which the value does not fit, or None. It quotes little of the reply."""
    from jsonschema import Draft202012Validator  # slow to import, and only an LLM's reply needs it

    error = next(Draft202012Validator(schema).iter_errors(value), None)
    if error is None:
        return None
    where, found, wanted = (error.path or ["the reply"])[-1], error.instance, error.validator_value
    rules = cast(Json, error.schema)
    if "enum" in rules and (error.validator == "enum" or isinstance(found, float)):
        return f"{where} is {str(found)[:40]!r}, not one of {rules['enum']}"
    if not isinstance(found, dict) or error.validator == "type":
        return f"{where} is not of type {wanted}"
    asked = rules["properties"]
    if missing := [key for key in asked if key not in found]:
        return f"{where} lacks {', '.join(missing)}"
    extra = ", ".join(key for key in found if key not in asked)
    return f"{where} has keys that were not asked for: {extra[:80]}"
