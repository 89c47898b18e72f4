"""Content blocks that are streamed by index, as Anthropic and Bedrock do."""

from collections import defaultdict

from quality_pipeline.records import Json
from quality_pipeline.text.values import as_count, content_text, parse_json


class StreamedBlocks:
    def __init__(self) -> None:
        self._blocks: dict[int | None, Json] = {}
        self._text: dict[int | None, list[str]] = defaultdict(list)
        self._input: dict[int | None, list[str]] = defaultdict(list)

    def start(self, index: object, block: Json) -> None:
        self._blocks[as_count(index)] = block

    def add_text(self, index: object, text: object) -> None:
        self._blocks.setdefault(as_count(index), {})
        self._text[as_count(index)].append(content_text(text))

    def add_input(self, index: object, fragment: object) -> None:
        self._input[as_count(index)].append(content_text(fragment))

    def content(self) -> list[Json]:
        """The blocks as a whole response would hold them."""
        content = []
        for index, block in self._blocks.items():
            if index in self._text:
                block = block | {"text": content_text(block) + "".join(self._text[index])}
            if arguments := "".join(self._input[index]):
                parsed = parse_json(arguments)
                block = block | {"input": arguments if parsed is None else parsed}
            content.append(block)
        return content
