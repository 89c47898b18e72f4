"""Names that a person hides, and the edits that must outlast hiding them."""

import pytest
import yaml
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from quality_pipeline.triage.yaml_edits import reworded
from quality_pipeline.web.app import create_app
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.triage import shop

PROMOTE = ("promote", "rare", "--to", "regressions")
OWN = "question: Is {} in?\nexpect: {{must_not_say: [penguins]}}\n"

pytestmark = pytest.mark.slow


@pytest.fixture
def rare(bench):
    shop.open_shop(bench)
    shop.add_turn_with_rare_names(bench)


@pytest.fixture
def post(bench, rare):
    """Sends the promotion form as a program would, and gives the draft's text afterwards."""
    client = TestClient(create_app(bench.directory), "http://127.0.0.1")

    def post(**fields):
        key = {"turn_id": "rare", "app": "shop", "to": "regressions"}
        reply = client.post("/actions/promote", data=key | fields)
        assert reply.status_code == 200, reply.text
        return bench.quality(*PROMOTE, "--preview").out

    return post


@pytest.mark.parametrize(
    "spelled",
    [
        "ZORBA",
        '"Zor\\x62a"',
        ">\n  Li\n     Wu",
        "'it''s zorba'",
        "x # ask Zorba",
        "|\n  a\n  Zorba",
    ],
)
def test_a_hidden_name_leaves_an_edited_text_however_it_is_spelled(bench, rare, tmp_path, spelled):
    (draft := tmp_path / "draft.yaml").write_text(f"description: {spelled}\n{OWN.format('Jo Doe')}")
    assert bench.quality(*PROMOTE, "--edited", draft, "--hide", "Zorba; Li Wu").status == 0
    text = shop.only_fixture(bench).read_text()
    assert OWN.format("Jo Doe") in text
    assert "PERSON_" in text
    assert not [part for part in ("zor", "wu") if part in text.lower()]


def test_a_name_that_is_like_a_key_or_is_the_apps_is_hidden_too(bench, rare):
    assert bench.quality(*PROMOTE, "--hide", "Quest, Shop").status == 0
    path = shop.only_fixture(bench)
    path.write_text(shop.rebuilt(path.read_text()).replace(shop.STAND_IN, "All is final."))
    assert bench.quality("activate", "rare").status == 0
    assert "shop" not in path.read_text().lower()
    assert yaml.safe_load(path.read_text())["question"].startswith("Can Zorba")


def test_hiding_after_the_promotion_is_refused_and_not_ignored(bench, rare):
    assert bench.quality(*PROMOTE).status == 0
    printed = bench.quality(*PROMOTE, "--hide", "Zorba")
    assert (printed.status, "yours was not written" in printed.err) == (2, True)


def test_a_name_is_released_only_by_someone_who_saw_it_hidden(post):
    text = post(text=f"# mine\n{post()}", hide="Zorba\nQuillon")
    assert "Can PERSON_2 return the lamp that PERSON_3 sold" in text
    assert post(text=text, hide="Quillon") == text
    text = post(text=text, hide="Quillon", shown="Zorba\nQuillon", keep="Priya Raman")
    assert text.startswith("# mine")
    assert "Can Zorba return the lamp that PERSON_3 sold? I'm Priya Raman." in text


def test_a_text_that_is_no_yaml_is_saved_with_its_names_hidden(post):
    assert post(text='question: "Zorba', hide="Zorba") == 'question: "PERSON_2\n'


def test_a_previewed_draft_runs_no_code(bench, post):
    (bench.directory / "mark.py").write_text("open('ran', 'w')\ndef check(answer): return True")
    post(text="question: Why?\nexpect: {python: 'mark.py:check'}")
    assert not (bench.directory / "ran").exists()


def test_erasure_reaches_drafts_and_removed_fixtures(bench, post):
    post(text=OWN.format("Xanthippe"), hide="Wellingborough")
    assert bench.quality(*PROMOTE).status == 0
    assert bench.quality("fixtures", "--remove", "rare").status == 0
    assert places_with(bench, "Xanthippe")
    assert bench.quality("erase", "--turn", "rare", "--yes").status == 0
    assert places_with(bench, "Xanthippe", "Wellingborough", "Zorba") == []


@given(
    st.lists(st.lists(st.sampled_from(["Li Wu", "a", " ", "\n", ": ", "#", "'", "x" * 9]))),
    st.sampled_from([None, '"', "'", "|", ">"]),
    st.sampled_from(["PERSON_1", "O'Neil: #1"]),
)
def test_rewording_changes_the_values_and_nothing_else(parts, style, new):
    values = [*map("".join, parts)]
    source = yaml.safe_dump({"Li Wu": values, "z": "end"}, default_style=style, width=12)
    changed = reworded(source, lambda text: text.replace("Li Wu", new), {"Li Wu"})
    assert yaml.safe_load(changed) == {
        "Li Wu": [value.replace("Li Wu", new) for value in values],
        "z": "end",
    }
