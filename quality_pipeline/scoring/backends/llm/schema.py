"""The part of JSON Schema that every strict server takes, and the check of a reply against it."""

from collections.abc import Sequence

from quality_pipeline.records import Json

_TYPES = {"object": dict, "string": str, "boolean": bool, "integer": int}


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
    """The first way in which the value does not fit, or None. It quotes little of the reply.

    It knows only this module's part of JSON Schema; `jsonschema` takes ten times as long.
    """
    kind, is_float = schema["type"], isinstance(value, float)
    is_whole = kind == "integer" and isinstance(value, float) and value.is_integer()
    has_type = type(value) is _TYPES[kind] or is_whole
    if "enum" in schema and (has_type or is_float) and value not in schema["enum"]:
        return f"{where} is {str(value)[:40]!r}, not one of {schema['enum']}"
    if not has_type:
        return f"{where} is not of type {kind}"
    return _mismatch_of_fields(value, schema["properties"], where) if type(value) is dict else None


def _mismatch_of_fields(found: Json, asked: Json, where: str) -> str | None:
    for key, schema in asked.items():
        if key in found and (problem := mismatch(found[key], schema, key)):
            return problem
    if found.keys() == asked.keys():
        return None
    if missing := [key for key in asked if key not in found]:
        return f"{where} lacks {', '.join(missing)}"
    extra = ", ".join(key for key in found if key not in asked)
    return f"{where} has keys that were not asked for: {extra[:80]}"
