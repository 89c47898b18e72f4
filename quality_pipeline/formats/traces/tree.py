"""A trace's spans in one order, whatever order they came in."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from quality_pipeline.formats.traces.span import Span


class Tree:
    """Tolerates missing parents and cycles. Every walk is linear and none recurses."""

    def __init__(self, spans: Iterable[Span]) -> None:
        ordered = sorted(spans, key=lambda s: (s.kind != "trace", s.start, -s.end, s.id))
        self.scores = [span for span in ordered if span.kind == "score"]
        ordered = [span for span in ordered if span.kind != "score"]
        by_id = {span.id: span for span in ordered}
        trace = ordered[0] if ordered and ordered[0].kind == "trace" else None
        children: dict[Span | None, list[Span]] = defaultdict(list)
        for span in ordered:
            parent = None if span is trace else by_id.get(span.parent_id or "", trace)
            children[parent].append(span)
        self.parents: dict[Span, Span | None] = {}
        for top in (*sorted(children[None], key=lambda s: s.parent_id is not None), *ordered):
            waiting: list[tuple[Span, Span | None]] = [(top, None)]
            while waiting:
                span, parent = waiting.pop()
                if span not in self.parents:
                    self.parents[span] = parent
                    waiting += [(child, span) for child in reversed(children[span])]
        self.spans = list(self.parents)  # each before its children, and siblings by start
        self.roots = [span for span in self.spans if span.parent_id is None]

    def of_kind(self, *kinds: str) -> list[Span]:
        return [span for span in self.spans if span.kind in kinds]

    def lineage(self, span: Span) -> list[Span]:
        """From the outermost ancestor to the span itself."""
        line = [span]
        while parent := self.parents[line[-1]]:
            line.append(parent)
        return line[::-1]

    def below(self, spans: Iterable[Span]) -> set[Span]:
        tops, found = set(spans), set[Span]()
        for span, parent in self.parents.items():
            if parent in tops or parent in found:
                found.add(span)
        return found

    def above(self, spans: Iterable[Span], stop: Callable[[Span], bool] | None = None) -> set[Span]:
        """Their ancestors, short of the first for which `stop` holds."""
        found: set[Span] = set()
        for span in spans:
            parent = self.parents[span]
            while parent and parent not in found and not (stop and stop(parent)):
                found.add(parent)
                parent = self.parents[parent]
        return found

    def innermost(self, spans: list[Span]) -> list[Span]:
        """Without those that wrap another. What a tool does inside a span is not that span."""
        wrappers = self.above(spans, stop=lambda span: span.kind == "tool")
        return [span for span in spans if span not in wrappers]
