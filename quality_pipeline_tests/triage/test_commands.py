import pytest

from quality_pipeline.progress import Progress
from quality_pipeline.triage.corrected_labels import corrected_turns
from quality_pipeline.triage.corrections import correct
from quality_pipeline.triage.turns import find_turn
from quality_pipeline_tests.evals.suites import section
from quality_pipeline_tests.support import write_jsonl
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

BOTH = f"{GROUNDED} {INVENTED}"


def inbox(bench, *options):
    rows = bench.quality("inbox", *options, "--format", "jsonl").rows
    return [(row["turn_id"], *row["why"]) for row in rows]


def test_the_inbox_says_why_and_a_dismissal_lasts_until_the_next_rating(bench):
    assert "empty" in bench.quality("inbox").err
    bench.run(
        [
            turn("fine"),
            turn("liked", rating="up"),
            turn("low", INVENTED),
            turn("guarded", guard_flags=["pii"]),
            turn("hated", INVENTED, rating="down"),
        ]
    )
    everything = [
        ("hated", "rated_down", "low_score"),
        ("guarded", "guard"),
        ("low", "low_score"),
        ("liked", "rated_up"),
    ]
    assert inbox(bench) == everything
    printed = bench.quality("inbox", "--limit", 2)
    assert "guard: pii" in printed.out
    assert "When does the shop open?" in printed.out
    assert "2 of 4 turns" in printed.err

    assert bench.quality("dismiss", "guarded", "unknown").status == 2
    assert bench.quality("dismiss", "hated", "low", "liked").status == 0
    assert inbox(bench) == [("guarded", "guard")]
    assert inbox(bench, "--dismissed", "--why", "rated_up") == [("liked", "rated_up")]
    bench.quality("dismiss", "liked", "--undo")
    bench.quality("rate", "low", "down")
    assert [item[0] for item in inbox(bench)] == ["low", "guarded", "liked"]


def test_a_rating_waits_for_its_turn_and_only_the_last_counts(bench):
    assert "is kept" in bench.quality("rate", "late", "up").err
    bench.quality("rate", "twin", "down", "--app", "desk")
    assert inbox(bench) == []
    bench.run([turn("late"), turn("twin"), turn("twin", app="desk")])
    assert inbox(bench, "--app", "shop") == [("late", "rated_up")]
    assert inbox(bench, "--app", "desk") == [("twin", "rated_down")]
    assert "is rated down" in bench.quality("rate", "late", "down", "--reason", "=Wrong").err
    attached = "select rating, reason, source from ratings where turn_id = 'late'"
    assert bench.values(attached) == [("down", "=Wrong", "command")]
    assert "--app" in bench.quality("rate", "twin", "up").err


@pytest.mark.parametrize(
    "arguments",
    [(" ", "up"), ("t", "meh"), ("t", "up", "--reason", "x" * 10_001), ("\udcff", "up")],
)
def test_a_bad_rating_is_refused(bench, arguments):
    assert bench.quality("rate", *arguments).status == 2
    assert bench.value("select count(*) from ratings") == 0


@pytest.mark.slow
def test_a_correction_changes_no_score_and_lapses_with_its_claim(bench):
    bench.run([turn("t", BOTH)])
    assert bench.quality("correct", "t", 2, "supported").status == 0
    assert "says supported" in bench.quality("explain", "t").out
    assert bench.values("select verdict, judge_verdict from corrections") == [
        ("supported", "unsupported")
    ]
    assert bench.value("select faithfulness from judged_scores") == 0.5
    for claim in (0, 3):
        assert f"no claim {claim}" in bench.quality("correct", "t", claim, "supported").err
    bench.run([turn("t", f"{GROUNDED} Otters wrap every gift in seaweed.")])
    assert "says supported" not in bench.quality("explain", "t").out
    bench.quality("correct", "t", 2, "withdraw")
    assert bench.value("select count(*) from corrections") == 0


@pytest.mark.slow
def test_corrections_are_labels_for_calibration(bench):
    assert "quality correct" in bench.quality("calibrate").err
    doubtful = f"{INVENTED} Otters wrap every gift in seaweed."
    answers = {"missed": GROUNDED, "cleared": BOTH, "caught": INVENTED, "undecided": doubtful}
    bench.run([*(turn(*pair) for pair in answers.items()), turn("untouched")])
    bench.quality("correct", "missed", 1, "contradicted")
    bench.quality("correct", "cleared", 2, "supported")
    bench.quality("correct", "caught", 1, "unsupported")
    bench.quality("correct", "undecided", 1, "supported")

    def counts(*arguments):
        printed = bench.quality("calibrate", *arguments, "--format", "jsonl")
        (overall,) = section(printed, "overall")
        wrong = [(row["kind"], row["turn_id"]) for row in section(printed, "disagreements")]
        return overall["turns"], overall["hallucinated"], overall["unlabelled"], wrong

    wrong = [("false_alarm", "cleared"), ("missed", "missed")]
    assert counts() == (3, 2, 1, wrong)
    labelled = [turn("filed", hallucinated=False), turn("cleared", BOTH, hallucinated=True)]
    path = write_jsonl(bench.directory / "labelled.jsonl", labelled)
    assert counts(path) == (2, 1, 0, [])
    assert counts(path, "--corrections") == (4, 2, 1, wrong)
    assert bench.value("select count(*) from body_access where purpose = 'calibration'") == 8


def test_a_claim_on_which_reviewers_disagree_gives_no_label(bench):
    bench.run([turn(name, INVENTED) for name in ("agreed", "contested")])
    for name, second in (("agreed", "contradicted"), ("contested", "supported")):
        place = find_turn(bench.project, name, None)
        correct(bench.project, place, 0, "unsupported", "first")
        correct(bench.project, place, 0, second, "second")
    labels = corrected_turns(bench.project, Progress()).select("turn_id", "hallucinated")
    assert dict(labels.iter_rows()) == {"agreed": True, "contested": None}
