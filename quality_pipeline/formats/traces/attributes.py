"""Attributes, whether an exporter wrote them dotted, nested or as lists."""

from typing import Any

from quality_pipeline.formats.traces.payloads import decoded
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_list, as_name, as_object, parse_json

MAX_NAME_PARTS = 4

_MLFLOW_CONTENT = ("mlflow.spanInputs", "mlflow.spanOutputs")


def dotted(attributes: Json, depth: int = MAX_NAME_PARTS) -> Json:
    """With a dotted name for each nested value. The object stays too, since it may be content."""
    flat: Json = {}
    for key, value in attributes.items():
        if isinstance(value, dict) and depth:
            flat |= {f"{key}.{name}": inner for name, inner in dotted(value, depth - 1).items()}
        if value is not None and value != "":
            flat[key] = value
    return flat


def unpacked(attributes: Json) -> Json:
    """With the labels and counts that an SDK wrote as JSON text as what they stand for."""
    is_mlflow = "mlflow.spanType" in attributes or "mlflow.traceRequestId" in attributes
    plain = dict(attributes)
    for key, value in attributes.items():
        is_packed = is_mlflow or key == "metadata" or key.startswith("langfuse.trace.metadata")
        if is_packed and isinstance(value, str) and key not in _MLFLOW_CONTENT:
            parsed = parse_json(value)
            plain[key] = value if parsed is None and value != "null" else parsed
    if prompts := as_list(plain.get("mlflow.linkedPrompts")):
        plain["mlflow.linkedPrompts"] = as_object(prompts[-1])
    return plain


def indexed(attributes: Json, prefix: str) -> list[Json]:
    """The items of `prefix.0.name`, `prefix.1.name` and so on, or of a list under `prefix`."""
    items: dict[int, Json] = {}
    start = f"{prefix}."
    for key, value in attributes.items():
        if key.startswith(start):
            number, _, name = key.removeprefix(start).partition(".")
            if number.isdecimal() and len(number) < 10:
                items.setdefault(int(number), {})[name] = value
    if items:
        return [items[number] for number in sorted(items)]
    listed: Any = decoded(attributes.get(prefix))
    if not isinstance(listed, list):
        return []
    return [dotted(item) for item in listed if isinstance(item, dict)]


def first_name(attributes: Json, keys: tuple[str, ...]) -> str | None:
    return next(filter(None, (as_name(attributes.get(key)) for key in keys)), None)
