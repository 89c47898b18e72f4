"""OpenAI chat and legacy completions, whole or streamed, and the servers that imitate them.

Tool calls, refusals and Azure's "on your data" citations are read. Only the first choice counts,
and a stream has no token counts unless its request sets `include_usage`.
"""

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.documents import read_contexts
from quality_pipeline.formats.providers.content_blocks import read_content
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.messages import tool_calls_in
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.formats.providers.tokens import invocation_tokens, openai_tokens
from quality_pipeline.formats.providers.tool_fragments import ToolFragments
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_amount, as_list, as_object, content_text


def recognises(chunk: Json) -> bool:
    return "choices" in chunk


def read(stream: EventStream, conversation: Conversation) -> Reply:
    reply = Reply(is_finished=stream.saw_done)
    fragments = ToolFragments()
    usage = None
    for chunk in stream.events:
        reply.model = chunk.get("model") or reply.model
        usage = chunk.get("usage") or as_object(chunk.get("x_groq")).get("usage") or usage
        for choice in as_list(chunk.get("choices")):
            if isinstance(choice, dict) and not choice.get("index"):
                _add_choice(choice, reply, fragments, conversation)
                break
    if isinstance(usage, dict):
        reply.tokens = openai_tokens(usage)
        reply.cost_usd = as_amount(usage.get("cost"))
    else:
        reply.tokens = invocation_tokens(stream.events)
    if requested := fragments.calls():
        reply.asks_for_tools = True
        conversation.tools.add_calls(requested)
    return reply


def _add_choice(
    choice: Json, reply: Reply, fragments: ToolFragments, conversation: Conversation
) -> None:
    # Mistral on Bedrock streams its deltas under `message`, with a `stop_reason`.
    is_mistral = "stop_reason" in choice and "finish_reason" not in choice
    part = choice.get("delta")
    is_whole = not isinstance(part, dict) and "message" in choice and not is_mistral
    if not isinstance(part, dict):
        part = as_object(choice.get("message")) or {"content": choice.get("text")}
    if is_whole:
        reply.is_finished = True
        reply.text.clear()
    _add_part(part, reply, conversation)
    for fragment in tool_calls_in(part):
        fragments.add(as_object(fragment), is_whole=is_whole)
    reply.error = choice.get("error") or reply.error
    reply.stop(choice.get("stop_reason" if is_mistral else "finish_reason"))


def _add_part(part: Json, reply: Reply, conversation: Conversation) -> None:
    """A delta, or a whole message."""
    content = part.get("content")
    if isinstance(content, str):
        reply.text.append(content)
    elif content is not None:
        said = Reply()
        read_content(content, conversation, said)
        # Mistral cuts a sentence where it puts a reference.
        is_cited = any(as_object(block).get("type") == "reference" for block in as_list(content))
        reply.text.append(("" if is_cited else "\n").join(said.text))
        reply.refusal += () if part.get("refusal") else said.refusal
        reply.has_reasoning |= said.has_reasoning
    elif audio := part.get("audio"):
        reply.text.append(content_text(as_object(audio).get("transcript")))
    if refusal := part.get("refusal"):
        reply.refusal.append(content_text(refusal))
    if part.get("reasoning") or part.get("reasoning_content"):
        reply.has_reasoning = True
    # Azure's "on your data".
    if isinstance(citations := as_object(part.get("context")).get("citations"), list):
        conversation.add_documents(read_contexts(list(map(_cited_document, citations))))


def _cited_document(citation: object) -> Json:
    get = as_object(citation).get
    source = get("url") or get("filepath")
    return {"text": content_text(get("content")), "source": source, "title": get("title")}


DIALECT = Dialect("OpenAI chat", recognises, read)
