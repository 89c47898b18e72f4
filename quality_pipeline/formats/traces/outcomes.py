"""How a model call ended, and what a provider's own bodies add when a span holds them."""

from quality_pipeline.errors import RecordError
from quality_pipeline.formats.bodies.encodings import Bodies
from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.providers import read_call
from quality_pipeline.formats.providers.reply import BROKEN, DECLINED, FILTERED, INTERRUPTED
from quality_pipeline.formats.traces.attributes import first_name
from quality_pipeline.formats.traces.content import payloads_of
from quality_pipeline.formats.traces.payloads import decoded
from quality_pipeline.formats.traces.span import Span
from quality_pipeline.records import Context
from quality_pipeline.text.values import as_list, as_name, as_object, first_present

_REASON_ATTRIBUTES = (
    *("gen_ai.response.finish_reasons", "gen_ai.completion.0.finish_reason"),
    *("gen_ai.response.finish_reason", "llm.finish_reason", "ai.response.finishReason"),
)
_REASON_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason")
# Some SDKs say "other" for any reason that they do not know.
_BAD_ENDINGS = (BROKEN | FILTERED | INTERRUPTED) - DECLINED - {"other"}


def finish_reason(span: Span) -> str | None:
    """Of the first choice, in lower case and without an enum's class."""
    logged = decoded(first_present(span.attributes, _REASON_ATTRIBUTES))
    reason = as_name(logged[0] if isinstance(logged, list) and logged else logged)
    for output in (span.output, payloads_of(span.attributes, span.events)[1]):
        value = decoded(output)
        choices = first_present(as_object(value), ("choices", "candidates")) or value
        choice = as_object(choices) or as_object(next(iter(as_list(choices)), None))
        reason = reason or first_name(choice, _REASON_KEYS)
    return reason and reason.rpartition(".")[2].lower().replace("-", "_")


def bad_ending(span: Span) -> str | None:
    """Why the provider stopped or refused, though the span's status may report no error."""
    if (reason := finish_reason(span)) in _BAD_ENDINGS:
        return reason
    call = _read(Bodies({}, _bodies(span).response))
    return call.provider_error if call and not call.answer else None


def provider_documents(span: Span) -> list[Context] | None:
    """Document blocks, file search results and grounding passages."""
    bodies = _bodies(span)
    call = _read(bodies) or _read(Bodies(bodies.request, {}))
    return call.documents if call else None


def _bodies(span: Span) -> Bodies:
    request, response = map(decoded, payloads_of(span.attributes, span.events))
    return Bodies(request if isinstance(request, list) else as_object(request), as_object(response))


def _read(bodies: Bodies) -> ModelCall | None:
    try:
        return read_call(bodies)
    except RecordError:  # a framework's own object
        return None
