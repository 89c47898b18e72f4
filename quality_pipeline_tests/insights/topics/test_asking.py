import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quality_pipeline.insights.topics.asking import is_small_talk, kind_of
from quality_pipeline.insights.topics.words import piece_vectors, word_vectors


@pytest.mark.parametrize(
    "said",
    [
        *("Thank you!", "hi", "Hello there, how are you?", "OK. Thanks a lot for the quick answer"),
        *("Great, that's all for today. Bye!", "👍", "Muchas gracias", "谢谢", "Are you a bot?"),
        *(
            "Danke, das war alles",
            "好的，谢谢你",
            "Thanks a lot Sarah",
            "Thanks, that was really useful",
        ),
    ],
)
def test_small_talk(said):
    assert kind_of(said, None) == kind_of(said, "We open at nine.") == "small_talk"


@pytest.mark.parametrize(
    "said",
    [
        *("Thanks. My card is lost", "Hi, why do I need to show ID?", "refund", "Error 404"),
        *("Thanks for that. How do I pay?", "I'm ill, can I get sick pay?", "如何退款"),
        *("My card has not come, where is it?", "Is it possible to pay by cheque?"),
        *("My address is wrong", "Yes, and how do I reset my login password?", "My cat has fleas"),
        *("Confirm my vaccine appointment", "Thanks for the refund info. My card was stolen"),
    ],
)
def test_a_question_that_stands_alone(said):
    assert not is_small_talk(said)
    for reply in ("Anything else I can do?", "How can I help you?", "What else can I help with?"):
        assert kind_of(said, reply) == "question"


def test_a_short_code_is_a_subject():
    assert kind_of("401k?", None) == "question"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("We open at nine.", "And on Sundays?"),
        ("We open at nine.", "How much does it cost?"),
        *(
            ("We open at nine.", said)
            for said in ("Why?", "On Sundays?", "Sundays too?", "周日呢？")
        ),
        ("We open at nine.", "Tell me more"),
        ("Shall I cancel it?", "Yes please, thanks"),
        ("Which branch do you mean?", "The big one near Leeds station"),
        ("Let me look.", "My order number is ZX-99812."),
    ],
)
def test_a_follow_up(reply, said):
    assert kind_of(said, reply) == "follow_up"


@pytest.mark.parametrize(
    ("question", "like", "unlike"),
    [
        ("My parcel was not deliverd", "parcels' DELIVERY", "My card was not accepted"),
        ("¿Dónde está mi envío?", "donde esta el envio 8812345", "¿Cómo cambio la contraseña?"),
        ("如何申请退款", "我想申请退款", "营业时间是几点"),
        ("पासवर्ड कैसे बदलें", "मेरा पासवर्ड बदलें", "दुकान कब खुलती है"),
    ],
)
def test_like_questions_are_near(question, like, unlike):
    one, near, far = piece_vectors([question, like, unlike])
    assert one @ near > one @ far + 0.2


@settings(max_examples=30)
@given(st.lists(st.text(max_size=40), min_size=1, max_size=4), st.none() | st.text(max_size=20))
def test_any_text_has_a_kind_and_a_vector(texts, reply):
    assert kind_of(texts[0], reply) != "follow_up" or reply is not None
    lengths = np.linalg.norm(word_vectors(texts), axis=1)
    assert (np.isclose(lengths, 1, atol=1e-4) | (lengths == 0)).all()
