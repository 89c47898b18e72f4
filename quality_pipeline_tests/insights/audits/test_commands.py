"""Drawing, labelling and reading an audit, and what later happens to its turns."""

from datetime import date

import pytest

from quality_pipeline.insights.audits import latest_audit
from quality_pipeline.privacy.upkeep.expiry import expire
from quality_pipeline.progress import Progress
from quality_pipeline_tests.insights.audits.shop import RECORDS, draw, label, result
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.workbench import INVENTED, turn, turns

pytestmark = pytest.mark.slow

EVERY_ID = [record["id"] for record in RECORDS]
FIGURES = ("estimate", "low", "high", "labels")


def figures(bench, *options):
    row = result(bench, *options)
    return [row[name] for name in FIGURES]


def test_only_drawn_turns_count_and_corrections_never_do(shop):
    assert "no audit yet" in shop.quality("audit").err
    assert label(shop, ["bad0"]).status == 2
    drawn = draw(shop, 20, "--seed", 1)
    assert shop.quality("correct", next(n for n in drawn if "bad" in n), 1, "supported").status == 0
    assert figures(shop) == [None, None, None, 0]
    assert latest_audit(shop.project) is None

    printed = label(shop, EVERY_ID)

    assert (printed.status, "Left out 21 labels" in printed.err) == (0, True)
    estimate, low, high, labels = figures(shop)
    assert (estimate, labels) == (pytest.approx(0.25, abs=0.03), 20)
    assert 0.1 < low < 0.25 < high < 0.45
    assert latest_audit(shop.project, "shop")["sentence"] in shop.quality("audit").out
    assert latest_audit(shop.project, "other") is None


def test_a_seed_repeats_a_draw_which_shows_no_verdict(shop):
    assert draw(shop, 15, "--seed", 7) == draw(shop, 15, "--seed", 7) != draw(shop, 15)
    assert draw(shop, 15) != draw(shop, 15)
    (row,) = shop.quality("audit", "draw", "--size", 1, "--format", "jsonl").rows
    assert [*row] == ["turn_id", "app", "day", "audit_id", "number"]
    assert shop.value("select count(*) from audit_turns where audit_id = 1") == 15


def test_a_size_above_the_population_draws_every_answer_judged_or_not(shop):
    assert {*draw(shop, 10**12)} == {*EVERY_ID} - {"blank"}
    label(shop, EVERY_ID)
    row = result(shop)
    assert [row[name] for name in FIGURES] == [0.25, 0.25, 0.25, 40]
    assert (row["unscored"], row["judge_flag_rate"]) == (1, pytest.approx(10 / 39))
    assert "has drawn all" in shop.quality("audit", "draw", "--more").err


def test_more_answers_come_from_the_first_draws_population_and_risks(shop):
    first = draw(shop, 10, "--seed", 3)
    label(shop, first)
    before = figures(shop)
    shop.run([*turns("late", 30, INVENTED), turn("good0", INVENTED, model="a")])
    assert figures(shop) == before
    more = draw(shop, 100, "--more")
    assert sorted(first + more) == sorted({*EVERY_ID} - {"blank"})
    assert (result(shop)["audit_id"], figures(shop)) == (1, before)


def test_each_draw_is_a_new_audit_which_filters_and_ids_choose_among(shop):
    of_model = draw(shop, 5, "--model", "a")
    assert all(name.startswith("bad") for name in draw(shop, 5, "--from", "2026-03-03"))
    assert "add --audit ID" in label(shop, of_model).err
    assert label(shop, of_model, "--model", "a").status == 0
    assert [result(shop, *o)["labels"] for o in ([], ["--audit", 1], ["--model", "a"])] == [0, 5, 5]
    assert result(shop, "--app", "shop", "--to", "2026-03-02")["answers"] == 29
    assert latest_audit(shop.project)["audit_id"] == 1
    assert "no audit was drawn" in shop.quality("audit", "--tag", "x").err.lower()
    assert shop.quality("audit", "draw", "--app", "none").status == 2
    assert "0% (0% to" in shop.quality("audit", "list").out

    assert "Add --yes" in shop.quality("audit", "remove", 1).err
    shop.quality("audit", "remove", 1, "--yes")
    assert shop.values("select distinct audit_id from audit_turns") == [(2,)]
    assert shop.values("from audit_labels") == []


def test_stopping_early_is_fine_but_passing_answers_over_is_called_biased(shop):
    drawn = draw(shop, 30, "--seed", 1)
    label(shop, drawn[:5])
    assert result(shop)["caveat"] is None
    picked = [name for name in drawn[5:] if name.startswith("bad")]
    printed = label(shop, picked)
    gaps = drawn.index(picked[-1]) + 1 - 5 - len(picked)
    assert f"pass over {gaps} drawn answers" in printed.out
    assert "biases the rate" in latest_audit(shop.project)["caveat"]


def test_a_relabelling_replaces_and_a_second_reviewer_is_compared(shop):
    drawn = draw(shop, 40)
    label(shop, drawn, "--reviewer", "first", wrong=["good1"])
    assert "1 of them replaced" in label(shop, drawn, "--reviewer", "first").err
    assert result(shop)["estimate"] == 0.25

    label(shop, ["bad0", "bad1", "good0", "good1"], "--reviewer", "second", wrong=["bad1"])

    row = result(shop)
    assert (row["estimate"], row["labels"]) == (9.5 / 40, 40)
    (pair,) = row["agreement"]
    assert [pair[name] for name in ("answers", "agreed", "share", "kappa")] == [4, 3, 0.75, 0.5]
    assert "first and second agree on 3 of 4 answers (75%)" in shop.quality("audit").out


@pytest.fixture(params=["sqlite", "postgres"])
def storage(request):
    is_hosted = request.param == "postgres"
    return f"[storage]\n{request.getfixturevalue('hosted_state')}" if is_hosted else ""


def test_erasure_takes_a_turn_out_of_every_audit(bench, storage):
    bench.configure(storage)
    bench.run([turn("bad-Zanzibar", INVENTED), *turns("good", 3)])
    label(bench, draw(bench, 4))
    draw(bench, 1)

    assert bench.quality("erase", "--turn", "bad-Zanzibar", "--yes").status == 0

    assert places_with(bench, "bad-Zanzibar") == []
    row = result(bench, "--audit", 1)
    assert (row["estimate"], row["labels"], row["drawn"]) == (0, 3, 3)
    assert row["notes"] == ["Erasure has removed 1 drawn answer, with any labels."]


def test_the_figure_outlives_its_turns_but_names_none(shop):
    label(shop, draw(shop, 20, "--seed", 1)[:10])
    before = figures(shop)
    shop.configure("[retention]\ntext_days = 1\nscores_days = 30\n")
    expire(shop.project, date(2026, 3, 4), Progress())
    assert "no random sample" in shop.quality("audit", "draw", "--more").err
    assert "expired under [retention]" in result(shop)["notes"][-1]
    assert all(name.startswith("bad") for name in draw(shop, 100))

    expire(shop.project, date(2026, 6, 1), Progress())

    assert figures(shop, "--audit", 1) == before
    for view in ("audit_turns", "audit_labels"):
        assert shop.values(f"select distinct turn_id, turn_key from {view}") == [(None, None)]
