"""Fixtures that are renamed, removed and restored."""

import pytest

from quality_pipeline_tests.triage import shop

PROMOTE = ("promote", "bad", "--to", "regressions")


@pytest.fixture
def path(bench):
    shop.open_shop(bench)
    return shop.promote_bad_turn(bench)


def test_a_renamed_fixture_is_still_its_turns_only_one(bench, path):
    renamed = path.rename(path.with_name("long-return.yml"))
    assert "long-return.yml already" in bench.quality(*PROMOTE).err
    assert shop.only_fixture(bench) == renamed
    (row,) = bench.quality("fixtures", "--format", "jsonl").rows
    assert row["question"].endswith("How long can I return ID_1?")


def test_a_restored_fixture_is_as_it_was_and_can_be_activated(bench, path):
    path.write_text(text := shop.rebuilt(path.read_text()))
    before = bench.rows("from promotions")
    assert f"--restore {path.stem}" in bench.quality("fixtures", "--remove", "bad").err
    assert (path.exists(), bench.rows("from promotions")) == (False, [])
    assert bench.quality("fixtures", "--restore", path.stem).status == 0
    assert (path.read_text(), bench.rows("from promotions")) == (text, before)
    assert bench.quality("activate", "bad").status == 0
    assert bench.quality("fixtures", "--restore", path.stem).status == 2


def test_restoring_never_replaces_a_later_promotion(bench, path):
    bench.quality("fixtures", "--remove", "bad")
    assert bench.quality("promote", "bad", "--to", "golden").status == 0
    assert "has taken its place" in bench.quality("fixtures", "--restore", "bad").err
    assert shop.only_fixture(bench).parent.name == "golden"


def test_removing_a_copy_leaves_the_promotion(bench, path):
    path.with_name("copy.yaml").write_text(path.read_text())
    assert "name one of these" in bench.quality("fixtures", "--remove", "bad").err
    assert bench.quality("fixtures", "--remove", "copy").status == 0
    assert (shop.only_fixture(bench), len(bench.rows("from promotions"))) == (path, 1)


def test_no_copy_is_kept_of_an_erased_turns_fixture(bench, path):
    path.write_text(shop.rebuilt(path.read_text()))
    assert bench.quality("activate", "bad").status == 0
    assert bench.quality("erase", "--turn", "bad", "--yes").status == 0
    assert "no copy is kept" in bench.quality("fixtures", "--remove", path.stem).err
    assert bench.quality("fixtures", "--restore", path.stem).status == 2
