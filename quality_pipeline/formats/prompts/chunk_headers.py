"""Where `markers.chunk` says that each chunk starts."""

import re

MAX_HEADER_CHARACTERS = 500


class ChunkHeaders:
    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern, re.MULTILINE)
        self._starts_lines = pattern.startswith("^") and "|" not in pattern

    def find(self, text: str) -> list[re.Match[str]]:
        if not self._starts_lines:
            return list(self._pattern.finditer(text))
        # Trying line starts only is faster than a search, and the limit on a header's length
        # keeps a pattern such as ^\[[^\]]+\] linear when no bracket is ever closed.
        headers = []
        line = 0
        while True:
            if header := self._pattern.match(text, line, line + MAX_HEADER_CHARACTERS):
                headers.append(header)
                line = max(line, header.end() - 1)
            line = text.find("\n", line) + 1
            if not line:
                return headers
