import re
from string import Formatter

import pytest

from quality_pipeline.languages import LANGUAGES, language
from quality_pipeline.monitor.firings import RULE_FAILED
from quality_pipeline.monitor.rules import RULE_NAMES


def placeholders(code):
    return {
        (table, key): {part[1:] for part in Formatter().parse(text) if part[1]}
        for table, texts in language(code).texts.items()
        for key, text in texts.items()
    }


@pytest.mark.parametrize("code", sorted({*LANGUAGES, "id"} - {"en"}))
def test_a_language_has_the_keys_and_placeholders_of_english_and_its_own_words(code):
    assert placeholders(code) == placeholders("en")
    for table in ("detail", "next_step"):
        assert not language(code).texts[table].items() & language("en").texts[table].items()


def test_every_rule_says_what_to_do_next():
    assert language("en").texts["next_step"].keys() == {*RULE_NAMES, RULE_FAILED}


def test_numbers_take_the_language_s_marks_and_labels_stay_as_they_are():
    filled = language("id").format("{} {:.2f} {:%} {}", 12345, 0.5, 0.025, "v1.2,\n{x}")
    assert filled == "12.345 0,50 2,5% v1.2, {x}"


def test_an_unknown_language_is_refused(bench):
    bench.configure('[rules]\nlanguage = "fr"')
    assert "language must be one of 'en', 'id'" in bench.quality("warnings").err


def test_nouns_and_verbs_agree_with_their_count():
    values = {"threshold": 1, "value": 1, "pending": 1, "oldest": "May"}
    say = language("en").say
    assert say("detail", "judge_backlog", values).startswith("1 turn waits for")
    assert say("detail", "judge_backlog", values | {"value": 2}).startswith("2 turns wait for")
    counted = r"\{\w+(:,\.0f)?\} (graded |tool )?(turn|call|case|verdict)s"
    assert not re.search(counted, str(language("en").texts))
