"""A request in any dialect, read into a conversation."""

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.bodies.encodings import Body
from quality_pipeline.formats.providers import cohere, gemini, openai_responses
from quality_pipeline.formats.providers.chat_templates import read_prompt
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.messages import read_messages
from quality_pipeline.text.values import content_text, first_present


def read_request(request: Body, conversation: Conversation) -> bool:
    """False for a request that is in no dialect. An empty one was simply not logged."""
    if not isinstance(request, dict):
        if isinstance(request, str) and request.lstrip().startswith("{"):
            raise RecordError("the request is not valid JSON; it may have been cut short")
        read_messages(request, conversation)
        return not request or isinstance(request, list)
    get = request.get
    if instructions := get("system") or get("instructions") or get("preamble"):
        conversation.say("system", content_text(instructions))
    if documents := get("documents"):
        cohere.read_documents(documents, conversation)

    if (messages := get("messages")) is not None:
        read_messages(messages, conversation)
    elif "contents" in request:
        gemini.read_request(request, conversation)
    elif isinstance(question := get("input"), dict):  # a Bedrock knowledge base
        conversation.say("user", content_text(question))
    elif question is not None:
        openai_responses.read_input(question, conversation)
    elif "message" in request:
        cohere.read_request(request, conversation)
    elif isinstance(prompt := first_present(request, ("prompt", "inputText")), (str, list)):
        # Of several prompts, the first goes with the first choice.
        first = prompt[0] if prompt and isinstance(prompt, list) else prompt
        if isinstance(first, str):
            read_prompt(first, conversation)
        elif isinstance(first, dict):
            read_messages(prompt, conversation)
    else:
        return "prompt" in request or request.keys() <= {"model", "modelId"}
    return True
