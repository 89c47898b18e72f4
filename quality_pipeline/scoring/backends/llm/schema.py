"""The part of JSON Schema that every strict server takes, and the check of a reply against it."""

from collections.abc import Sequence

from quality_pipeline.records import Json

_TYPES = {"object": (dict,), "string": (str,), "boolean": (bool,), "integer": (int, float)}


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


def mismatch(value: object, schema: Json, where: str = "the reply") -> str | None:
    """The first way in which the value does not fit, or None."""
    if type(value) not in _TYPES[schema["type"]]:
        return f"{where} is not of type {schema['type']}"
    if "enum" in schema and value not in schema["enum"]:
        return f"{where} is {str(value)[:40]!r}, not one of {schema['enum']}"
    if isinstance(value, dict):
        wanted = schema["properties"]
        if missing := [key for key in wanted if key not in value]:
            return f"{where} lacks {', '.join(missing)}"
        if extra := [key for key in value if key not in wanted]:
            return f"{where} has keys that were not asked for: {', '.join(extra)[:80]}"
        return next(filter(None, (mismatch(value[key], wanted[key], key) for key in wanted)), None)
    return None
