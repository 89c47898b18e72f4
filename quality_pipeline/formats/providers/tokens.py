"""Token counts as a provider reports them, and as it bills them."""

from typing import NamedTuple

from quality_pipeline.records import Json, Usage
from quality_pipeline.text.values import as_count, as_object, first_present


class Tokens(NamedTuple):
    input: int | None  # the provider's own two fields
    output: int | None
    cache_read: int = 0
    cache_write: int = 0
    input_holds_cache: bool = False
    extra_input: int = 0  # billed, but outside the provider's own fields
    extra_output: int = 0
    reasoning: int = 0

    def billed(self, model: str | None) -> Usage | None:
        if self.input is None and self.output is None:
            return None
        fresh = self.input or 0
        if self.input_holds_cache:
            fresh = max(fresh - self.cache_read - self.cache_write, 0)
        output = (self.output or 0) + self.extra_output
        return Usage(model, fresh + self.extra_input, output, self.cache_read, self.cache_write)


def count(fields: Json, *keys: str) -> int | None:
    return as_count(first_present(fields, keys))


def openai_tokens(usage: Json) -> Tokens:
    """Of chat and of Responses, with the cache fields that gateways add."""
    get = usage.get
    prompt = count(usage, "prompt_tokens", "input_tokens")
    output = count(usage, "completion_tokens", "output_tokens")
    cache = as_object(get("prompt_tokens_details") or get("input_tokens_details"))
    details = as_object(get("completion_tokens_details") or get("output_tokens_details"))
    reasoning = as_count(details.get("reasoning_tokens") or 0) or 0
    read = (
        cache.get("cached_tokens")
        or get("cache_read_input_tokens")
        or get("prompt_cache_hit_tokens")
    )
    written = cache.get("cache_write_tokens") or get("cache_creation_input_tokens")
    # xAI leaves reasoning out of the output count, which shows in the total.
    is_apart = get("total_tokens") == (prompt or 0) + (output or 0) + reasoning
    return Tokens(
        prompt,
        output,
        as_count(read or 0) or 0,
        as_count(written or 0) or 0,
        input_holds_cache=True,
        extra_output=reasoning if is_apart else 0,
        reasoning=reasoning,
    )


def bedrock_tokens(usage: Json) -> Tokens:
    """Of Converse, of Nova, and of the metrics that close an InvokeModel stream."""
    return Tokens(
        count(usage, "inputTokens", "inputTokenCount"),
        count(usage, "outputTokens", "outputTokenCount"),
        count(usage, "cacheReadInputTokens", "cacheReadInputTokenCount") or 0,
        count(usage, "cacheWriteInputTokens", "cacheWriteInputTokenCount") or 0,
    )


def invocation_tokens(chunks: list[Json]) -> Tokens | None:
    metrics = chunks[-1].get("amazon-bedrock-invocationMetrics")
    return bedrock_tokens(metrics) if isinstance(metrics, dict) else None
