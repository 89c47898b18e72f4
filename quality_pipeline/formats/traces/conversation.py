"""Which spans hold the user's question and the final answer."""

from typing import NamedTuple

from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.prompts.splitting import PromptReader
from quality_pipeline.formats.traces.dialogue import final_text, plain_answer, plain_question
from quality_pipeline.formats.traces.payloads import decoded
from quality_pipeline.formats.traces.side_calls import side_calls
from quality_pipeline.formats.traces.span import Span
from quality_pipeline.formats.traces.tree import Tree
from quality_pipeline.records import OWN_CALL_MARK, Message
from quality_pipeline.text.values import as_object

_SPOKEN = {"role", "type", "lc", "message"}
_BODY_KEYS = frozenset(
    {"role", "choices", "candidates", "generations", "output", "content", "message", "error"}
    | {"usage", "usage_metadata", "finish_reason", "model", "lc"}
    | {"prompt_feedback", "promptFeedback"}
)


class Asked(NamedTuple):
    question: str | None
    history: list[Message]


def messages_of(span: Span) -> list[Message]:
    return [Message(m.role, m.text) for m in span.request if m.text and m.role != "tool"]


class Conversation:
    """The app's own input and output come first; the model's stand in where it logged none."""

    def __init__(self, tree: Tree, prompts: PromptReader) -> None:
        self._tree, self._prompts = tree, prompts
        models = tree.of_kind("model")
        self.speakers = [span for span in models if not _is_our_own(span)] or models
        calls = tree.innermost(self.speakers)
        # Sub-agents and guardrails have questions and answers of their own.
        aside = tree.below(
            [s for s in tree.of_kind("tool", "check", "retriever") if tree.parents[s]]
        )
        direct = sorted((span for span in calls if span not in aside), key=lambda span: span.start)
        marked = [span for span in direct if self._has_marker(span)]
        side = side_calls(tree, direct, set(marked), self._has_contexts)
        self.calls = [span for span in direct if span not in side]
        self.speakers = [span for span in self.speakers if span not in side]
        self.last = (marked or self.calls)[-1] if self.calls else None
        agents = [span for span in tree.of_kind("agent") if span not in aside]
        around = tree.lineage(self.last)[:-1] if self.last else agents
        roots = [span for span in tree.roots if span.kind != "trace"]
        # One of several steps without a parent does not speak for the whole trace.
        outer = dict.fromkeys(
            [*tree.of_kind("trace"), *(roots if len(roots) == 1 else ()), *around]
        )
        leaves = set(calls)
        self.wrappers = [
            span
            for span in outer
            if span.kind in ("trace", "agent", "step")
            or (span.kind == "model" and span not in leaves)
        ]
        self.answer = self._answer()
        is_logged = any(_output_text(span) == self.answer for span in self.wrappers)
        self.is_answer_in_doubt = not all(side.values()) and not marked and not is_logged

    def _has_marker(self, span: Span) -> bool:
        marker = self._prompts.markers.synthesis
        return bool(marker and any(marker in message.text for message in span.request))

    def _has_contexts(self, span: Span) -> bool:
        """True if the call was shown passages or a tool's results."""
        has_results = any(message.results for message in span.request)
        return has_results or bool(
            self._prompts.read(ModelCall(messages=messages_of(span))).contexts
        )

    def _answer(self) -> str | None:
        last = self.last
        if self.calls and all(span.error for span in self.calls):
            return None  # whatever the app said then, no model wrote it
        beside_calls = {m.text.strip() for m in last.reply if m.calls} if last else set()
        for span in self.wrappers:
            text = None if span.error else _output_text(span)
            is_flag = bool(last and last.reply) and text in ("true", "false", "True", "False")
            if text and text not in beside_calls and not is_flag:
                return text
        if last is None or last.error or (self._tree.roots and self._tree.roots[0].error):
            return None
        if any(span.start > last.end for span in self._tree.of_kind("retriever")):
            return None  # the call only wrote the query
        return final_text(last.reply) if last.reply else _structured_reply(last)

    def answering_call(self) -> Span | None:
        """A title or a summary may be written after the answer."""
        if self.answer and not self._prompts.markers.synthesis:
            for span in reversed(self.calls):
                if final_text(span.reply) == self.answer:
                    return span
        return self.last

    def is_planning_call(self) -> bool:
        """True if the whole trace is one call that asks for tools.

        An application with no span of its own sends a trace for each step of a turn.
        """
        if not self._tree.roots or len(self.calls) != 1:
            return False
        is_bare = all(span.kind == "model" and not span.error for span in self._tree.spans)
        return is_bare and any(said.calls for said in self.calls[0].reply)

    def prompt(self, call: Span | None) -> list[Message]:
        """The call's messages, or the nearest that were logged."""
        around = self._tree.lineage(call)[::-1] if call else []
        for span in (*(s for s in around if s.kind == "model"), *reversed(self.calls)):
            if any(message.role == "user" for message in span.request):
                return messages_of(span)
        return messages_of(call) if call else []

    def asked(self, answering: Asked) -> Asked:
        found = self._asked_of_app() or self._asked_of_model(answering)
        history = found.history or (
            answering.history if answering.question == found.question else []
        )
        return Asked(plain_question(found.question or ""), history)

    def _asked_of_app(self) -> Asked | None:
        first = self._tree.lineage(self.calls[0])[:-1] if self.calls else []
        prompted = {message.text for span in self.calls for message in span.request}
        # A later step's input may be an earlier one's output.
        early = set(first) | set(self._tree.roots)
        for span in (s for s in self.wrappers if s in early or not self.calls):
            dialogue = [message for message in messages_of(span) if message.role != "system"]
            at = max((i for i, said in enumerate(dialogue) if said.role == "user"), default=None)
            if at is not None:
                text = dialogue[at].content
                return self._read(span) if text in prompted else Asked(text, dialogue[:at])
        return None

    def _asked_of_model(self, answering: Asked) -> Asked:
        found = next((a for a in map(self._read, self.calls) if a.question), answering)
        if answering.question and answering.question in (found.question or ""):
            found = answering  # the first call wrapped it in a template of its own
        for span in self._tree.of_kind("retriever")[:1]:
            query = next((said.text.strip() for said in span.request), None)
            template = found.question
            if query and (not template or ("\n" in template and query in template)):
                return Asked(query, found.history)
        return found

    def _read(self, span: Span) -> Asked:
        prompt = self._prompts.read(ModelCall(messages=messages_of(span)))
        return Asked(prompt.question, prompt.history)


def _output_text(span: Span) -> str | None:
    if "final_result" in span.attributes:
        return plain_answer(span.attributes["final_result"])
    output = decoded(span.output)
    if isinstance(output, list) and not any(as_object(item).keys() & _SPOKEN for item in output):
        return None  # search results, not messages
    return final_text(span.reply)


def _structured_reply(call: Span) -> str | None:
    """A structured reply, as opposed to a provider's body that holds no text."""
    value = decoded(call.output)
    if not isinstance(value, dict) or not _BODY_KEYS.isdisjoint(value):
        return None
    return plain_answer(value)


def _is_our_own(span: Span) -> bool:
    return any(
        said.role == "system" and said.text.lstrip().startswith(OWN_CALL_MARK)
        for said in span.request
    )
