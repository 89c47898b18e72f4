import pytest
from hypothesis import given
from hypothesis import strategies as st

from quality_pipeline.config import RedactionSettings
from quality_pipeline.text.redaction import Redactor, split_names


def redacted(text, **settings):
    return Redactor(RedactionSettings(**settings)).redact(text)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Write to o'neil+shop@mail.example.co.uk.", "Write to EMAIL_1."),
        ("请联系kim@example.com谢谢", "请联系EMAIL_1谢谢"),
        ("Ring +44 20 7946 0958, or 020 7946 0958.", "Ring PHONE_1, or PHONE_1."),
        ("(415) 555-0132 or 415.555.0132 or call 555-0199", "PHONE_1 or PHONE_1 or call PHONE_2"),
        ("电话13800138000", "电话PHONE_1"),
        ("4111 1111 1111 1111, that is 4111-1111-1111-1111", "CARD_1, that is CARD_1"),
        (
            'card ending 4242; {"card_ending":"4242"}',
            'card ending CARD_1; {"card_ending":"CARD_1"}',
        ),
        ("to de89 3704 0044 0532 0130 00 please", "to ACCOUNT_1 please"),
        ("to BR15 0000 0000 0000 1093 2840 814 P 2.", "to ACCOUNT_1."),
        ("Ring +49 30/901820 or +683 4002.", "Ring PHONE_1 or PHONE_2."),
        ("Diners 3056 930902 5904", "Diners CARD_1"),
        ("IBAN DE89 3704 0044 0532 0130 00 please", "IBAN ACCOUNT_1 please"),
        ("My account number is 12345678.", "My account number is ACCOUNT_1."),
        ("key sk-proj-" + "a1B2" * 6, "key SECRET_1"),
        ("My password is hunter2.", "My password is SECRET_1."),
        ('{"api_key": "plainwords"}', '{"api_key": "SECRET_1"}'),
        ("postgres://app:s3cret@db/x", "postgres://app:SECRET_1@db/x"),
        ("Authorization: Bearer abc123def456ghi", "Authorization: Bearer SECRET_1"),
        ("PIN 4821", "PIN SECRET_1"),
        ("Order FH-85452 (fh85452), ticket #7731", "Order ID_1 (ID_1), ticket #ID_2"),
        ("123e4567-e89b-12d3-a456-426614174000 at 10.1.2.3", "ID_1 at ID_2"),
        ("SSN 078-05-1120", "SSN ID_1"),
        ("My reservation IDs are XEHM4B and 59XX6W.", "My reservation IDs are ID_1 and ID_2."),
        ("the booking for flight HAT136 is HXDUBJ", "the booking for flight HAT136 is ID_1"),
        ("USER_ID_123456", "ID_1"),
        ("Dear Mr Okonkwo-Hale, hello.", "Dear Mr PERSON_1, hello."),
        ("my name is tariq aziz, thanks", "my name is PERSON_1, thanks"),
        (
            "Ask Jane Doe. Jane's out, and JANE DOE too.",
            "Ask PERSON_1. PERSON_1's out, and PERSON_1 too.",
        ),
        ("Hi Jane. Jane Doe is not John Doe.", "Hi PERSON_1. PERSON_1 is not PERSON_2."),
        ("zorba.quill@example.com is Zorba's", "EMAIL_1 is PERSON_1's"),
        ("I'm Will Turner and I will wait.", "I'm PERSON_1 and I will wait."),
        ('{"note":"Regards,\\nZorba"}', '{"note":"Regards,\\nPERSON_1"}'),
    ],
)
def test_a_value_becomes_its_code_name(text, wanted):
    assert redacted(text) == wanted
    assert redacted(wanted) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "Revenue was $2,412,930.00, or 2 412 930 €, up 12.3456789012% in Q3 2024.",
        "Delivered 2026-12-23 10:30, ordered 21.05.2024 09:15; it takes 5-7 days.",
        "The password is wrong. Hello There. I'm Sorry. Thanks, Support Team",
        "Order 2 jackets in gpt-4o-mini; an order 150.00 or more ships free.",
    ],
)
def test_figures_dates_and_plain_words_stay(text):
    assert redacted(text) == text


def test_settings_add_names_and_patterns_and_keep_values():
    text = "zoë QUILL of 王小明 has K7/22; write to help@shop.example"
    settings = {
        "names": ("Zoe Quill", "王小明"),
        "patterns": (r"K\d/\d+",),
        "keep": ("help@shop.example",),
    }
    assert redacted(text, **settings) == "PERSON_1 of PERSON_2 has ID_1; write to help@shop.example"


def test_a_name_that_a_later_text_introduces_is_hidden_in_an_earlier_one():
    redactor, texts = Redactor(RedactionSettings()), ["Is Quill there?", "Dear Ms Quill"]
    redactor.learn(*texts)
    assert [*map(redactor.redact, texts)] == ["Is PERSON_1 there?", "Dear Ms PERSON_1"]
    later = Redactor(RedactionSettings(), redactor.originals)
    assert (later.left_in("QUILL!"), later.left_in("Quillon PERSON_1")) == (["PERSON_1"], [])


@pytest.mark.parametrize(
    "typed",
    ["Quill, Zed", "Quill,Zed", "Quill; Zed;", "Quill\r\nZed", "Quill and Zed", '"Quill" / "Zed"']
    + [f"Quill{mark}Zed" for mark in "\t|，、،"],
)
def test_a_typed_list_is_split_into_its_names(typed):
    assert split_names(typed) == ["Quill", "Zed"]


def test_a_comma_in_a_number_splits_nothing():
    assert split_names("1,000 Elm Street, 7731,7732") == ["1,000 Elm Street", "7731", "7732"]


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("Zorba Quill", "Ask Quill, or ZORBA.", "Ask PERSON_1, or PERSON_1."),
        ("zorba quill", "Ask Quill.", "Ask PERSON_1."),
        ("Okonkwo", "the okonkwos, @AdaOkonkwo", "the PERSON_1, @PERSON_1"),
        ("Mark", "mark the market", "PERSON_1 the market"),
        ("Quill/Zed", "Zed is here", "PERSON_1 is here"),
        ("김민수", "김민수는 고객입니다", "PERSON_1 고객입니다"),
        ("أحمد", "سارة وأحمد", "سارة PERSON_1"),
        ("Acme", "Acme and Jane Doe", "PERSON_1 and Jane Doe"),
    ],
)
def test_a_demanded_name_goes_wherever_it_stands_and_nothing_else_does(name, text, wanted):
    redactor = Redactor(RedactionSettings(keep=("Acme",)))
    redactor.demand(name)
    assert redactor.redact_demanded(text) == wanted
    assert (redactor.left_in(text), redactor.left_in(wanted)) == (["PERSON_1"], [])


VALUES = ["kim@example.com", "+1 415 555 0132", "4111 1111 1111 1111", "FH-85452", "Jane Doe"]


@given(st.lists(st.sampled_from(VALUES) | st.text(max_size=12), max_size=8))
def test_no_value_survives_whatever_surrounds_it(parts):
    redactor = Redactor(RedactionSettings())
    text = redactor.redact("; ".join(parts))
    assert not any(value in text for value in VALUES)
    assert not redactor.left_in(text)
