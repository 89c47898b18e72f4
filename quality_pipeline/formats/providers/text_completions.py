"""Plain completions, as InvokeModel returns them: Claude 2, Titan, Llama, Mistral and Command.

The question is taken out of the prompt template. Token counts that came only as headers are lost.
"""

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.tokens import Tokens, count, invocation_tokens
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_object, first_present

_LISTS = ("results", "outputs", "generations")
_TEXT_KEYS = ("completion", "outputText", "generation")
_STOP_KEYS = ("stop_reason", "completionReason", "finish_reason")
_OUTPUT_COUNTS = ("tokenCount", "totalOutputTextTokenCount", "generation_token_count")


def recognises(chunk: Json) -> bool:
    if isinstance(first_present(chunk, _TEXT_KEYS), str):
        return True
    result = _first_result(chunk)
    return "outputText" in result or ("text" in result and "results" not in chunk)


def _first_result(chunk: Json) -> Json:
    results = first_present(chunk, _LISTS)
    return as_object(results[0]) if results and isinstance(results, list) else {}


def read(stream: EventStream, conversation: Conversation) -> Reply:
    reply = Reply()
    input_tokens = output_tokens = None
    for chunk in stream.events:
        result = chunk | _first_result(chunk)
        text = first_present(result, (*_TEXT_KEYS, "text"))
        if isinstance(text, str) and text != "<EOS_TOKEN>":
            reply.text.append(text)
        reply.stop(first_present(result, _STOP_KEYS))
        reply.model = result.get("model") or reply.model
        input_tokens = count(result, "inputTextTokenCount", "prompt_token_count") or input_tokens
        output_tokens = count(result, *_OUTPUT_COUNTS) or output_tokens
    reply.tokens = invocation_tokens(stream.events) or Tokens(input_tokens, output_tokens)
    return reply


DIALECT = Dialect("Bedrock InvokeModel", recognises, read)
