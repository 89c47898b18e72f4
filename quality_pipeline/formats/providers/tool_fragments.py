"""Tool calls whose arguments are streamed in pieces, in OpenAI's shape."""

from quality_pipeline.records import Json
from quality_pipeline.text.values import as_count, as_json_text, as_object


class ToolFragments:
    def __init__(self) -> None:
        self._calls: list[list[Json]] = []
        self._open: dict[int | None, list[Json]] = {}

    def add(self, fragment: Json, *, is_whole: bool = False) -> None:
        index = as_count(fragment.get("index"))
        fragments = self._open.get(index)
        # Some servers give every call the same index, or none; a new id then starts a new call.
        if (
            is_whole
            or not fragments
            or fragment.get("id") not in (None, "", fragments[0].get("id"))
        ):
            fragments = self._open[index] = []
            self._calls.append(fragments)
        fragments.append(fragment)

    def calls(self) -> list[Json]:
        return [_joined(fragments) for fragments in self._calls]


def _joined(fragments: list[Json]) -> Json:
    if len(fragments) == 1:
        return fragments[0]
    functions = [as_object(fragment.get("function")) or fragment for fragment in fragments]
    return {
        "id": fragments[0].get("id"),
        "name": next(filter(None, (function.get("name") for function in functions)), None),
        "arguments": "".join(as_json_text(f.get("arguments")) or "" for f in functions),
    }
