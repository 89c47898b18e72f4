"""Where servers that imitate OpenAI depart from it."""

from quality_pipeline.formats.bodies.encodings import Bodies
from quality_pipeline.formats.providers import read_call

REQUEST = {"messages": [{"role": "user", "content": "When does the shop open?"}]}


def replied(content, reason="stop"):
    choice = {"message": {"content": content}, "finish_reason": reason}
    return read_call(Bodies(REQUEST, {"choices": [choice]}))


def test_a_reference_does_not_break_its_sentence():
    reference = {"type": "reference", "reference_ids": [1]}
    parts = [{"type": "text", "text": "At nine"}, reference, {"type": "text", "text": "."}]
    assert replied(parts).answer == "At nine."


def test_a_reply_that_the_server_gave_up_on_is_a_failure():
    assert replied("At", "insufficient_system_resource").failure == "provider_error"


def test_an_error_body_with_only_a_detail():
    call = read_call(Bodies(REQUEST, {"detail": "Model not found"}))
    assert (call.failure, call.provider_error) == ("provider_error", "Model not found")
