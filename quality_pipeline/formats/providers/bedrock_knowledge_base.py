"""Bedrock's RetrieveAndGenerate, which returns only the passages that the answer cites.

The bodies hold no token counts and no history.
"""

from quality_pipeline.formats.bodies.sse import EventStream
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.reply import Dialect, Reply
from quality_pipeline.records import Context, Json
from quality_pipeline.text.values import (
    as_json_text,
    as_list,
    as_name,
    as_object,
    content_text,
    first_present,
)


def recognises(chunk: Json) -> bool:
    return "text" in as_object(chunk.get("output"))


def read(stream: EventStream, conversation: Conversation) -> Reply:
    # Its stream has no closing event.
    reply = Reply(is_finished=not stream.ends_inside_event)
    for chunk in stream.events:
        if "output" in chunk:
            reply.text.append(content_text(chunk["output"]))
        action = chunk.get("guardrailAction") or as_object(chunk.get("guardrail")).get("action")
        if action == "INTERVENED":
            reply.stop_reason = "guardrail_intervened"
        for citation in map(as_object, as_list(first_present(chunk, ("citations", "citation")))):
            cited = as_object(citation.get("citation")) | citation
            if references := as_list(cited.get("retrievedReferences")):
                conversation.add_documents([_passage(as_object(each)) for each in references])
    return reply


def _passage(reference: Json) -> Context:
    content = as_object(reference.get("content"))
    places = map(as_object, as_object(reference.get("location")).values())
    sources = (as_name(first_present(place, ("uri", "url", "id"))) for place in places)
    text = content_text(content) or as_json_text(content.get("row")) or ""
    return Context(text, next(filter(None, sources), None))


DIALECT = Dialect("Bedrock RetrieveAndGenerate", recognises, read)
