"""A team's own scores, as its records give them."""

import re
import unicodedata

from quality_pipeline.metric_names import is_usable_name
from quality_pipeline.records import MetricValue
from quality_pipeline.text.values import as_name, as_number, as_object, first_present, parse_cell

_FLAGS = {"true": 1.0, "false": 0.0}
_DECIMAL_COMMA = re.compile(r"^\s*(0|1(?=,0{1,2}$)),")
_COLUMN_START = "scores."  # as a data frame flattens the object


def own_score(name: object, value: object, explanation: object = None) -> MetricValue | None:
    """None without a free name and a number or boolean. One that is past 0 or 1 has no value."""
    metric = as_name(name)
    if isinstance(value, str):  # with a decimal comma, or a keyboard's wide digits
        value = _DECIMAL_COMMA.sub(r"\1.", unicodedata.normalize("NFKC", value))
    number = _FLAGS.get(value.strip().lower()) if isinstance(value, str) else None
    if number is None:
        number = float(value) if isinstance(value, bool) else as_number(value)
    if metric is None or number is None or not is_usable_name(metric):
        return None
    if not 0 <= number <= 1:
        return MetricValue(metric, None)
    return MetricValue(metric, number, as_name(explanation))


def last_of_each(scores: list[MetricValue | None]) -> list[MetricValue]:
    return [*{score.metric: score for score in scores if score}.values()]


def scores_in(metadata: dict[str, object]) -> list[MetricValue]:
    """Those under `scores`: an object of names and values, or a list of `{name, value}`."""
    columns = {key: value for key, value in metadata.items() if key[:6].lower() == "scores"}
    if not columns:
        return []
    given = next((value for key, value in columns.items() if key.lower() == "scores"), None)
    given = parse_cell(given) if isinstance(given, str) else given
    named = as_object(given) | {
        key[len(_COLUMN_START) :]: value
        for key, value in columns.items()
        if key.lower().startswith(_COLUMN_START)
    }
    found = [own_score(name, value) for name, value in named.items()]
    for item in map(as_object, given if isinstance(given, list) else ()):
        explanation = first_present(item, ("explanation", "comment"))
        found.append(own_score(item.get("name"), item.get("value"), explanation))
    return last_of_each(found)
