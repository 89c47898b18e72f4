import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quality_pipeline.text.claims import read_answer
from quality_pipeline.text.clauses import Act
from quality_pipeline.web.markdown import LONGEST_MARKDOWN, markdown_html, plain_html

TAGS = {"p", "br", "em", "strong", "s", "a", "code", "pre", "ul", "ol", "li", "blockquote", "hr"}
TAGS |= {"h4", "table", "thead", "tbody", "tr", "th", "td", "span", "mark", "sup", "b"}
PARTS = [
    *("**", "*", "`", "```\n", "\n", "\r\n", "\n\n", "- ", "1. ", "> ", "# ", "|", "|-|-|\n", "\\"),
    *("[", "](", ")", "![", "<", ">", '"', "&amp;", "<script>", "javascript:x", "https://a.test/"),
    *("The shop opens at nine. ", "Parcels cost 5 euros", " ", "\0", "~~"),
]


def claims_of(text, verdict="unsupported"):
    said = read_answer(text)
    return [{"claim": s.text, "verdict": verdict} for s in said if s.act is Act.ASSERTS]


def marked(text):
    drawn = re.sub(
        r"<(a|sup)[^>]*aria-label[^>]*>[^<]*</\1>", "", markdown_html(text, claims_of(text))
    )
    return [html.unescape(words) for words in re.findall(r"<mark[^>]*>(.*?)</mark>", drawn)]


def without_marks(drawn):
    return re.sub(r"<(a|sup)[^>]*aria-label[^>]*>[^<]*</\1>|</?mark[^>]*>", "", drawn)


class Checker(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        assert tag in TAGS
        assert not (tag == "a" and "a" in self.open and "aria-label" in given)
        assert given.keys() <= {
            "href",
            "rel",
            "title",
            "class",
            "dir",
            "aria-label",
            "style",
            "start",
        }
        assert given.get("href", "#").startswith(("https://", "#"))
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
def test_any_text_gives_safe_and_whole_html_that_marks_do_not_change(text):
    drawn, checker = markdown_html(text, claims_of(text)), Checker()
    checker.feed(drawn)
    assert checker.open == []
    assert without_marks(drawn) == markdown_html(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hello! **The shop** opens at nine.", ["The shop", " opens at nine."]),
        ("1. It costs 5 euros.\r\n2. It costs 5 euros.", ["It costs 5 euros."] * 2),
        ("[Parcels](https://a.test/cost) cost `5` euros.", ["Parcels", " cost ", "5", " euros."]),
        ("| Item | Price |\n|-|-|\n| Tent | $80 |", ["Tent", "$80"]),
        ("Tents \\* poles cost 5 euros.", ["Tents ", "*", " poles cost 5 euros."]),
    ],
)
def test_a_claim_is_marked_where_it_stands(text, words):
    assert marked(text) == words


def test_nothing_is_loaded_or_run_and_nothing_vanishes():
    drawn = markdown_html(
        "![logo](https://a.test/x.png) [a](javascript:x) [b](/sign-out) <b>c</b>\n\n[1]: https://d.test"
    )
    assert ("<img" in drawn, "<a" in drawn, "<b>" in drawn) == (False, False, False)
    assert all(part in drawn for part in ("[image: logo]", "javascript:x", "[1]: https://d.test"))


@pytest.mark.parametrize("start", ["> " * 30, "**a** " * LONGEST_MARKDOWN], ids=["deep", "long"])
def test_what_the_parser_cannot_take_is_shown_as_logged(start):
    assert html.unescape(markdown_html(f"{start}end")) == f'<p class="text">{start}end</p>'


def test_a_users_words_are_no_markdown_and_show_their_signal():
    drawn = plain_html("*No*, <that> is wrong", [{"start": 6, "end": 12}])
    assert drawn == '<p class="text">*No*, <b class="shows">&lt;that&gt;</b> is wrong</p>'
