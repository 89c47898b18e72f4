"""The messages, tool calls and documents of one call, as they are found."""

from quality_pipeline.formats.retrieval import holds_evidence
from quality_pipeline.formats.tools import ToolLog
from quality_pipeline.records import Context, Message
from quality_pipeline.text.reasoning import without_reasoning

_SENTENCE_ENDS = (*".!?。！？",)


class Conversation:
    """A tool call belongs to the first reply that follows it."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.tools = ToolLog()
        self.documents: list[Context] | None = None
        self.earlier_tool_calls = 0  # how many of the calls an earlier reply has followed
        self._remarks: list[tuple[int, str]] = []  # each with the place of the call beside it
        self._calls_before_reply = 0
        self._before_last_reply = 0  # what `earlier_tool_calls` goes back to if it was no reply

    def say(self, role: str, text: str) -> None:
        """Adds a message that asks for no tool."""
        is_blank = not text or text.isspace()
        if role == "assistant":
            self._before_last_reply = self.earlier_tool_calls
            self._calls_before_reply = len(self.tools.calls)
            # A blank message, or one between a call and its result, counts once the user goes on.
            if not (is_blank or self.tools.awaits_result):
                self.earlier_tool_calls = self._calls_before_reply
        elif role == "user" and not is_blank:
            self.earlier_tool_calls = self._before_last_reply = self._calls_before_reply
            self.tools.end_round()
        if not is_blank:
            self.messages.append(Message(role, text))

    def remark(self, text: str, first_call: int) -> None:
        """Adds what the assistant said beside the tool call in that place."""
        if text := without_reasoning(text).strip():
            self._remarks.append((first_call, text))

    def remarks_from(self, first_call: int) -> list[str]:
        if not self._remarks:
            return []
        own = range(first_call, len(self.tools.calls))
        return [*dict.fromkeys(text for place, text in self._remarks if place in own)]

    def take_as_preamble(self) -> None:
        """Marks what the assistant has just said as leading up to something, and so as no reply."""
        if self._calls_before_reply == len(self.tools.calls):
            self.earlier_tool_calls = self._calls_before_reply = self._before_last_reply
            if self.messages and self.messages[-1].role == "assistant":
                self.remark(self.messages[-1].content, len(self.tools.calls))

    def end_request(self) -> None:
        """Takes a last, unfinished message of the assistant as the start of the coming reply."""
        role, text = self.messages[-1] if self.messages else ("", "")
        if role == "assistant" and not text.rstrip().endswith(_SENTENCE_ENDS):
            self.take_as_preamble()

    def add_documents(self, documents: list[Context]) -> None:
        """An empty list records a search that found nothing."""
        if self.documents is None:
            self.documents = []
        self.documents += (document for document in documents if holds_evidence(document.text))
