import csv
import io

import numpy as np
import pytest
from sklearn import metrics

from quality_pipeline.scoring.calibration import statistics
from quality_pipeline.scoring.calibration.intervals import Bootstrap
from quality_pipeline.scoring.calibration.thresholds import best_threshold, held_out_calls
from quality_pipeline_tests.judge_server import completion, failure
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn, turns


def noisy(size=300, signal=1.0, seed=1):
    random = np.random.default_rng(seed)
    labels = random.random(size) < 0.4
    return (random.normal(size=size) + signal * labels).round(1), labels


def labelled(count=3, **fields):
    good = turns("good", count, hallucinated=False, **fields)
    return good + turns("bad", count, INVENTED, hallucinated=True, **fields)


def calibrate(bench, records, *options):
    return bench.quality("calibrate", bench.drop(records), "--format", "jsonl", *options)


def section(printed, name):
    return [row for row in printed.rows if row["section"] == name]


@pytest.mark.parametrize("seed", range(3))
def test_weighted_statistics_match_scikit_learn(seed):
    values, labels = noisy(seed=seed)
    calls, weights = values > 0.5, np.random.default_rng(seed).integers(4, size=300).astype(float)
    for ours, theirs, given in [
        (statistics.auroc_of, metrics.roc_auc_score, values),
        (statistics.balanced_accuracy_of, metrics.balanced_accuracy_score, calls),
        (statistics.kappa_of, metrics.cohen_kappa_score, calls),
    ]:
        expected = theirs(labels, given, sample_weight=weights)
        assert ours(given, labels)(weights) == pytest.approx(expected)


def test_the_threshold_is_the_best_point_of_the_roc_curve():
    values, labels = noisy()
    false_alarms, caught, _ = metrics.roc_curve(labels, values)
    found = metrics.balanced_accuracy_score(labels, values >= best_threshold(values, labels))
    assert found == pytest.approx((1 + max(caught - false_alarms)) / 2)


def test_cross_validation_finds_no_skill_in_noise():
    scores = []
    for seed in range(100):
        values, labels = noisy(40, signal=0, seed=seed)
        calls = held_out_calls(values, labels, np.arange(40))
        scores.append(metrics.balanced_accuracy_score(labels, calls))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.03)


def test_copies_within_a_group_do_not_narrow_the_interval():
    values, labels = noisy()
    once = Bootstrap(np.arange(300), labels).estimate("x", statistics.auroc_of(values, labels))
    values, labels, groups = (np.repeat(part, 5) for part in (values, labels, np.arange(300)))
    copied = Bootstrap(groups, labels).estimate("x", statistics.auroc_of(values, labels))
    assert copied == pytest.approx(once)
    assert 0.07 < once["x_high"] - once["x_low"] < 0.14


@pytest.mark.parametrize(("count", "highest_low"), [(1, 0.3), (3, 0.5), (30, 0.95)])
def test_a_perfect_score_is_not_certain(bench, count, highest_low):
    (row,) = section(calibrate(bench, labelled(count)), "overall")
    assert row["auroc"] == row["balanced_accuracy"] == row["kappa"] == row["auroc_high"] == 1
    assert 0 < row["auroc_low"] < highest_low
    assert (row["faithfulness_of_faithful"], row["faithfulness_of_hallucinated"]) == (1, 0)


def test_only_readable_labels_are_judged(bench, server):
    values = ["YES", 1, "True", " no", 0, False, "maybe", None]
    records = [turn(f"t{n}", f"It costs {n} euros.", hallucinated=v) for n, v in enumerate(values)]
    printed = calibrate(bench, records)
    (row,) = section(printed, "overall")
    assert (row["turns"], row["hallucinated"], row["unreadable"], row["unlabelled"]) == (6, 3, 1, 1)
    assert "t6 is left out: `hallucinated` is 'maybe'" in printed.err
    assert len(server.seen) == 6


def test_an_inverted_label(bench):
    records = [turn("a", faithful=True), turn("b", INVENTED, faithful=False)]
    assert calibrate(bench, records, "--label", "faithful", "--inverted").rows[0]["auroc"] == 1


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (turns("t", 2), [], "No turn has a readable `hallucinated`"),
        (turns("t", 2, hallucinated=False), [], "Every labelled turn is faithful"),
        (labelled(), ["--against", "absent.toml"], "absent.toml"),
        (labelled(), ["--against", "builtin"], "is the built-in one"),
    ],
)
def test_what_cannot_be_measured_is_bad_usage(bench, records, options, message):
    printed = calibrate(bench, records, *options)
    assert (printed.status, printed.out) == (2, "")
    assert message in printed.err


def test_disagreements_skips_and_an_app_of_one_class(bench):
    odd = [
        turn("alarm", INVENTED, hallucinated=False),
        turn("miss", hallucinated=True),
        turn("blank", "", hallucinated=True, app=None),
    ]
    printed = calibrate(bench, labelled() + odd)
    listed = section(printed, "disagreements")
    assert [row["turn_id"] for row in listed] == ["alarm", "miss", "blank"]
    assert (listed[0]["claim"], listed[0]["label"], listed[2]["risk"]) == (INVENTED, "faithful", 0)
    apps = [(row["app"], row["turns"], row["auroc"]) for row in section(printed, "apps")]
    assert apps == [("shop", 8, 0.75), (None, 1, None)]


def test_errors_are_left_out_for_both_judges(bench, server):
    server.script = lambda seen: completion("nonsense") if "Owls" in seen.text else None
    records = [*labelled(), turn("broken", "Owls run the till.", hallucinated=True)]
    printed = calibrate(bench, records, "--against", "builtin")
    rows = [(row["judge"], row["turns"], row["errors"]) for row in section(printed, "overall")]
    assert (printed.status, rows) == (0, [("m", 6, 1), ("builtin", 6, 0)])
    (row,) = section(printed, "comparison")
    assert (row["auroc_difference"], row["agreement"], row["winner"]) == (0, 1, None)


@pytest.mark.parametrize("form", ["table", "jsonl"])
def test_pending_turns_are_no_scores_and_exit_3(bench, server, form):
    server.script = lambda seen: failure(401)
    printed = calibrate(bench, labelled(), "--against", "builtin", "--format", form)
    assert printed.status == 3
    assert "6 turns left pending" in printed.err
    if form == "jsonl":
        assert [printed.rows[0][key] for key in ("turns", "pending", "auroc")] == [0, 6, None]


@pytest.mark.parametrize(("count", "winner"), [(4, None), (30, "builtin")])
def test_a_winner_needs_enough_turns(bench, server, count, winner):
    def backwards(seen):
        reply = seen.fair()
        for ruling in reply["claims"].values():
            verdict = "contradicted" if ruling["verdict"] == "supported" else "supported"
            ruling.update(verdict=verdict, evidence=GROUNDED)
        return completion(reply)

    server.script = backwards
    (bench.directory / "other.toml").write_text(server.settings())
    bench.configure("")
    (row,) = section(calibrate(bench, labelled(count), "--against", "other.toml"), "comparison")
    assert (row["against"], row["auroc_difference"], row["winner"]) == ("m", 1, winner)


def test_a_sample_is_stable_and_paid_for_once(bench, server):
    bench.configure(server.settings("sample_rate = 0.0"))
    records = [turn(f"t{n}", f"It costs {n} euros.", hallucinated=n % 2) for n in range(40)]
    first = calibrate(bench, records, "--sample", 12)
    assert calibrate(bench, records[::-1], "--sample", 12).out == first.out
    assert (first.rows[0]["graded"], first.rows[0]["not_sampled"], len(server.seen)) == (12, 28, 12)


def test_the_table_fits_80_columns_and_csv_is_flat(bench, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    path = bench.drop(labelled() + labelled(app="the_help_centre_bot"))
    lines = bench.quality("calibrate", path).out.splitlines()
    assert max(map(len, lines)) <= 80
    assert any(line.startswith("shop") and "1.00 (0.44, 1.00)" in line for line in lines)
    rows = csv.DictReader(io.StringIO(bench.quality("calibrate", path, "--format", "csv").out))
    assert next(rows)["auroc"] == "1.0"
