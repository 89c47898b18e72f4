"""json_schema."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quality_pipeline.records import Json, Turn
from quality_pipeline.scoring.checks.outcome import Outcome, listed
from quality_pipeline.scoring.checks.structured import MISSING, json_answer, not_json

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

MAX_FAULTS_SHOWN = 5


def prepare(schema: str | Json, folder: Path) -> "Validator":
    if isinstance(schema, dict):
        return _validator(json.dumps(schema))
    try:
        return _validator((folder / schema).read_bytes())
    except OSError as error:
        raise ValueError(f"{folder / schema} cannot be read: {error.strerror}") from None


def check(validator: "Validator", turn: Turn) -> Outcome:
    if (document := json_answer(turn)) is MISSING:
        return not_json(turn)
    errors = islice(validator.iter_errors(document), MAX_FAULTS_SHOWN)
    faults = [f"{error.json_path}: {error.message}" for error in errors]
    reason = listed(faults) if faults else "valid"
    return Outcome(not faults, float(not faults), reason, "valid by the schema", turn.answer or "")


@lru_cache(maxsize=256)
def _validator(source: str | bytes) -> "Validator":
    import jsonschema  # slow to import, and most commands never need it
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012

    try:
        schema = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the file is not JSON: {error}") from None
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise ValueError("is not a JSON Schema")
    draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        draft.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"is not a JSON Schema: {error.json_path}: {error.message}") from None
    if draft.VALIDATORS.keys().isdisjoint(schema):
        raise ValueError("has no keyword such as `type` or `required`, so any JSON would pass")
    registry: Registry[Any] = Registry()  # an empty one fetches nothing
    root = Resource.from_contents(schema, DRAFT202012)
    if broken := next(_broken_references(root, registry.resolver_with_root(root)), None):
        raise ValueError(f"$ref {broken} is not within the schema, and nothing is fetched")
    return draft(schema, registry=registry, format_checker=draft.FORMAT_CHECKER)


def _broken_references(resource: Any, resolver: Any) -> Iterator[str]:
    from referencing.exceptions import Unresolvable

    for key in ("$ref", "$dynamicRef"):
        if isinstance(resource.contents, dict) and (reference := resource.contents.get(key)):
            try:
                resolver.lookup(reference)
            except Unresolvable:
                yield reference
    for inner in resource.subresources():
        yield from _broken_references(inner, resolver.in_subresource(inner))
