"""Every route of the API, from its OpenAPI description, and the gauges for Prometheus."""

from typing import Any

from fastapi import FastAPI

from quality_pipeline.web.api import add_api
from quality_pipeline.web.api.monitoring import GAUGES
from scripts.reference import markdown_table

HEADINGS = {
    "sending": "Sending",
    "reading": "Reading",
    "changing": "Changing topics and audits",
    "monitoring": "Monitoring",
}
FILTERS = ("from", "to", "app", "surface", "model", "prompt_version")


def page() -> str:
    add_api(app := FastAPI())
    described = app.openapi()
    routes: dict[str, list[str]] = {tag: [] for tag in HEADINGS}
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            paragraphs = [
                f"### `{method.upper()} {path}`",
                " ".join(route["description"].split()),
                parameters(route),
                body_fields(route, described["components"]["schemas"]),
            ]
            routes[route["tags"][0]] += filter(None, paragraphs)
    sections = [text for tag, title in HEADINGS.items() for text in (f"## {title}", *routes[tag])]
    gauges = [[f"`quality_{name}`", meaning] for name, meaning in GAUGES.items()]
    return "\n" + "\n\n".join([*sections, markdown_table(["Gauge", "Holds"], gauges)])


def parameters(route: dict[str, Any]) -> str:
    given = {one["name"]: one for one in route.get("parameters", ()) if one["in"] == "query"}
    has_filters = given.keys() >= {*FILTERS}
    listed = ["The filters."] if has_filters else []
    listed += (
        entry(name, one["schema"], is_required=one["required"])
        for name, one in given.items()
        if not (has_filters and name in FILTERS)
    )
    return bullets("Parameters:", listed)


def body_fields(route: dict[str, Any], schemas: dict[str, Any]) -> str:
    """Empty for a body that has no model, such as OTLP's."""
    content = route.get("requestBody", {}).get("content", {})
    body = content.get("application/json", {}).get("schema", {})
    if not (reference := body.get("items", body).get("$ref")):
        return ""
    model = schemas[reference.rpartition("/")[2]]
    listed = [
        entry(name, field, is_required=name in model.get("required", ()))
        for name, field in model["properties"].items()
    ]
    holder = "an array of objects" if "items" in body else "an object"
    return bullets(f"The JSON body is {holder} with:", listed)


def entry(name: str, schema: dict[str, Any], *, is_required: bool) -> str:
    """A parameter or a field, with its choices, default and description."""
    choices = [f"`{one}`" for kind in schema.get("anyOf", [schema]) for one in kind.get("enum", ())]
    default = schema.get("default")
    facts = [
        "Required." if is_required else "",
        f"One of {', '.join(choices)}." if choices else "",
        "" if default in (None, "", False) else f"The default is `{default}`.",
        schema.get("description", ""),
    ]
    return ": ".join(filter(None, [f"`{name}`", " ".join(filter(None, facts))]))


def bullets(title: str, items: list[str]) -> str:
    return "\n- ".join([f"{title}\n", *items]) if items else ""
