"""Tokens and cost, with each model call counted once."""

from typing import NamedTuple

from quality_pipeline.formats.traces.attributes import dotted, first_name
from quality_pipeline.formats.traces.payloads import decoded
from quality_pipeline.formats.traces.span import Span
from quality_pipeline.formats.traces.tree import Tree
from quality_pipeline.records import Json, Turn, Usage
from quality_pipeline.text.values import as_amount, as_count, as_object, first_present

_INPUT = (
    *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    *("ai.usage.inputTokens", "ai.usage.promptTokens", "llm.usage.prompt_tokens"),
    "mlflow.chat.tokenUsage.input_tokens",
)
_OUTPUT = (
    *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    *("ai.usage.outputTokens", "ai.usage.completionTokens", "llm.usage.completion_tokens"),
    "mlflow.chat.tokenUsage.output_tokens",
)
_CACHE_READ = (
    *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
    *("gen_ai.usage.details.cache_read_tokens", "llm.token_count.prompt_details.cache_read"),
    *("ai.usage.cachedInputTokens", "ai.usage.inputTokenDetails.cacheReadTokens"),
    "mlflow.chat.tokenUsage.cache_read_input_tokens",
)
_CACHE_WRITE = (
    *("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_creation_input_tokens"),
    *("gen_ai.usage.details.cache_write_tokens", "llm.token_count.prompt_details.cache_write"),
    *("gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_write_input_tokens"),
    "ai.usage.inputTokenDetails.cacheWriteTokens",
    "mlflow.chat.tokenUsage.cache_creation_input_tokens",
)
_COST = ("gen_ai.usage.cost", "llm.cost.total", "operation.cost", "mlflow.llm.cost.total_cost")
_RESPONSE_IDS = ("gen_ai.response.id", "ai.response.id")


class _Tokens(NamedTuple):
    input: int | None  # with the cached ones
    output: int | None
    cache_read: int
    cache_write: int


def fill_usage(turn: Turn, tree: Tree) -> None:
    """A total with an unknown part stays null, since a part must not pass for the whole."""
    counts = {span: _tokens(span.attributes) for span in tree.of_kind("model", "agent", "step")}
    metered = [span for span, tokens in counts.items() if tokens.input or tokens.output]
    # An agent's usage repeats that of its calls, so it counts only when they logged none.
    calls = tree.innermost([span for span in metered if span.kind == "model"] or metered)
    calls = _without_twins(calls, counts) + _unmetered(tree, calls)
    turn.input_tokens = _total([counts[span].input for span in calls])
    turn.output_tokens = _total([counts[span].output for span in calls])
    is_known = turn.input_tokens is not None and turn.output_tokens is not None
    for span in calls if is_known else ():
        given, made, read, written = counts[span]
        fresh = max((given or 0) - read - written, 0)
        turn.usage.append(Usage(span.model or turn.model, fresh, made or 0, read, written))
    costs = [_cost(span.attributes) for span in calls]
    if costs and None not in costs:
        turn.cost_usd = as_amount(sum(filter(None, costs)))


def output_tokens(span: Span) -> int | None:
    return _tokens(span.attributes).output


def _unmetered(tree: Tree, metered: list[Span]) -> list[Span]:
    """The calls whose tokens no span counts, such as a stream's. One that failed has none."""
    covered = {*metered} | tree.below(metered)
    scopes = {span.scope for span in metered}
    return [
        span
        for span in tree.innermost(tree.of_kind("model"))
        if span not in covered
        and (span.reply or not span.error)
        and not (scopes - {span.scope} and any(_is_beside(span, other) for other in metered))
    ]


def _is_beside(span: Span, other: Span) -> bool:
    """True if another instrumentation may have described the same call."""
    return span.scope != other.scope and span.start < other.end and other.start < span.end


def _without_twins(calls: list[Span], counts: dict[Span, _Tokens]) -> list[Span]:
    """Two instrumentations may describe one call side by side, at the same time."""
    kept: list[Span] = []
    latest: dict[tuple[int | None, int | None], Span] = {}
    for span in sorted(calls, key=lambda span: span.start):
        size = counts[span].input, counts[span].output
        twin = latest.get(size)
        if twin and span.start < twin.end:
            own, other = (first_name(s.attributes, _RESPONSE_IDS) for s in (span, twin))
            if own == other if own and other else span.scope != twin.scope:
                continue
        latest[size] = span
        kept.append(span)
    return kept


def _total(counts: list[int | None]) -> int | None:
    return as_count(sum(filter(None, counts))) if counts and None not in counts else None


def _tokens(attributes: Json) -> _Tokens:
    if details := as_object(decoded(attributes.get("langfuse.observation.usage_details"))):
        return _langfuse_tokens(dotted(details))
    given, made, read, written = (
        as_count(first_present(attributes, keys))
        for keys in (_INPUT, _OUTPUT, _CACHE_READ, _CACHE_WRITE)
    )
    cached = (read or 0) + (written or 0)
    if given is not None and cached > given:  # Anthropic's own count, which leaves the cache out
        given += cached
    return _Tokens(given, made, read or 0, written or 0)


def _langfuse_tokens(details: Json) -> _Tokens:
    """Langfuse's usage types should not overlap, but some do; the total tells which."""
    counts = {key: count for key, value in details.items() if (count := as_count(value))}
    given = as_count(first_present(details, ("input", "input_tokens", "prompt_tokens")))
    made = as_count(first_present(details, ("output", "output_tokens", "completion_tokens")))
    cached = {key: count for key, count in counts.items() if "cache" in key}
    written = max(
        (n for key, n in cached.items() if "creation" in key or "write" in key), default=0
    )
    read = max((n for key, n in cached.items() if "read" in key or "cached" in key), default=0)
    reasoning = max((n for key, n in counts.items() if key.startswith("output_reason")), default=0)
    total = first_present(counts, ("total", "total_tokens"))
    if total != (given or 0) + (made or 0) and "prompt_tokens" not in details:
        apart = not any(key.startswith("prompt_details") for key in cached)
        given = (given or 0) + read + written if apart and cached else given
        made = (made or 0) + reasoning if reasoning else made
    return _Tokens(given, made, read, written)


def _cost(attributes: Json) -> float | None:
    details = as_object(decoded(attributes.get("langfuse.observation.cost_details")))
    if not details:
        return as_amount(first_present(attributes, _COST))
    if "total" in details:
        return as_amount(details["total"])
    return sum(filter(None, map(as_amount, details.values())))
