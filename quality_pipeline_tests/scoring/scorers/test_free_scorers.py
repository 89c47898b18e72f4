"""Checks, Python functions, the built-in scorer, and the settings of all scorers."""

from datetime import date

import pytest

from quality_pipeline.progress import Progress
from quality_pipeline.scoring.scorers import python as python_scorer
from quality_pipeline.scoring.stage import SCORING
from quality_pipeline_tests.scoring.scorers.common import (
    DISCREET,
    PROMISE,
    distinct,
    outcomes,
    python,
)
from quality_pipeline_tests.workbench import GROUNDED, turn

UNRULY = """
import os, re, time
import numpy as np

def mine(answer, turn):
    print("noise")
    return {
        "raises": lambda: 1 / 0,
        "sleeps": lambda: time.sleep(600),
        "holds_the_lock": lambda: re.match(r"(a+)+$", "a" * 60 + "!"),
        "exits": lambda: os._exit(3),
        "nan": lambda: float("nan"),
        "seven": lambda: 7,
        "none": lambda: None,
        "text": lambda: "0.5",
        "skips": lambda: {"skip": "not mine"},
        "numpy": lambda: np.bool_(True),
        "reasoned": lambda: (0.25, "why"),
        "as_a_check": lambda: {"passed": False, "score": 0.5, "skip": None},
    }[turn.turn_id]()
"""
SHORT = "LIMIT = 30\n\ndef mine(answer):\n    return len(answer) < LIMIT\n"


def test_checks_give_one_if_all_pass_and_skip_what_they_cannot_read(bench):
    bench.configure(DISCREET.replace("] }", "], max_latency_ms = 500 }"))
    bench.run(
        [
            turn("good", latency_ms=1),
            turn("slow", latency_ms=900),
            turn("promised", PROMISE, contexts=None),
            turn("untimed"),
        ]
    )
    assert outcomes(bench, "discreet") == {
        **{"good": 1, "slow": 0, "promised": 0},
        "untimed": "cannot_evaluate",
    }
    bench.run([turn("slow", latency_ms=2)])  # the judge's text is the same, and the record is not
    assert outcomes(bench, "discreet")["slow"] == 1


@pytest.mark.slow
def test_a_function_that_fails_is_an_error_for_that_turn_alone(bench):
    failing = ("raises", "sleeps", "holds_the_lock", "exits", "nan", "seven", "none", "text")
    expected = dict.fromkeys(failing, "function_failed")
    expected |= {"skips": "not_applicable", "numpy": 1, "reasoned": 0.25, "as_a_check": 0.5}
    bench.configure(python(bench, UNRULY, extra="timeout_seconds = 0.5"))
    bench.drop([*map(turn, expected)])
    run = bench.quality("run")
    assert (run.status, run.out, outcomes(bench, "mine")) == (0, "", expected)
    assert "Your scorers: 3 scores, 1 skipped, 8 errors." in run.err


def test_a_function_that_always_hangs_leaves_the_rest_pending(bench, monkeypatch):
    monkeypatch.setattr(python_scorer, "STOPS_IN_A_ROW", 2)
    body = "import time\ndef mine(answer):\n    time.sleep(60)\n"
    bench.configure(python(bench, body, extra="timeout_seconds = 0.1"))
    assert bench.run(distinct(9)).deferred.total() == 7
    assert [*outcomes(bench, "mine").values()] == ["function_failed"] * 2


def test_only_an_edit_that_can_change_its_scores_gives_a_function_a_new_version(bench):
    bench.configure(python(bench, SHORT))
    bench.run([turn("t")])
    first = bench.rows("from scores where metric = 'mine'")
    python(bench, f"# A comment.\nimport re\n{SHORT}\ndef other(answer):\n    return re\n")
    bench.run()
    assert bench.rows("from scores where metric = 'mine'") == first
    python(bench, SHORT.replace("30", "300"))
    bench.run()
    assert (first[0]["value"], outcomes(bench, "mine")) == (0, {"t": 1})


@pytest.mark.slow
def test_force_asks_a_function_again_and_pays_for_nothing(bench, server):
    body = "import os\ndef mine(answer):\n    return os.path.exists('flag')\n"
    bench.configure(server.settings(python(bench, body)))
    bench.drop([turn("t")])
    bench.quality("run")
    (bench.directory / "flag").touch()
    assert (bench.quality("run").status, outcomes(bench, "mine")) == (0, {"t": 0})
    assert (bench.quality("run", "--force").status, outcomes(bench, "mine")) == (0, {"t": 1})
    assert len(server.seen) == 1


def test_a_looping_answer_is_found(bench):
    bench.configure("[scorers]\nno_repetition = true")
    looped = "Please check the settings page and then try to sign in once again. " * 9
    steps = " ".join(f"Step {n}: open drawer {n} and count its screws." for n in range(20))
    bench.run([turn("loop", looped), turn("steps", steps), turn("short", GROUNDED)])
    found = outcomes(bench, "no_repetition")
    assert (found["loop"] < 0.2, found["steps"], found["short"]) == (True, 1, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[scorers]\ntoen = true", "name a ready scorer: completeness, tone"),
        ("[scorers]\ntone = true", "[judge] needs `model`"),
        ("[scorers]\ntone = 1", "scorers.tone"),
        ('[scorers.x]\ncriterion = "Be kind."', 'criterion needs type = "rubric"'),
        ('[scorers.x]\ntype = "rubric"\ncriteria = "x"', "Did you mean criterion?"),
        ('[scorers.risk]\ntype = "own"', "the name is one of ours"),
        (DISCREET.replace("discreet", '"a b"'), "a name is a letter"),
        (DISCREET.replace("must_not_say", "must_not_sya"), "Did you mean must_not_say?"),
        (DISCREET.replace('["refund"]', "true"), "must_not_say: needs a list"),
        (DISCREET.replace('["refund"]', "false"), "could not fail"),
        (DISCREET + "warn_above = 0.5", "warn_above needs higher_is_better = false"),
        ('[scorers.x]\ntype = "python"\nfunction = "no.py:x"', "there is no file"),
    ],
)
def test_a_mistake_is_named_before_anything_is_stored(bench, settings, message):
    bench.configure(settings)
    bench.drop([turn("t")])
    run = bench.quality("run")
    assert (run.status, message in run.err) == (2, True), run.err
    assert not (bench.directory / ".quality/warehouse").exists()


def test_a_checks_function_is_kept_apart_too_and_no_note_quotes_a_turn(bench, capsys):
    body = """
import os
def mine(answer, turn):
    print(answer)
    if turn.turn_id == "aborts":
        os.abort()
    if os.path.exists(turn.metadata["flag"]):
        raise ValueError(answer)
    return {"passed": turn.turn_id == "passes", "score": 0.5}
"""
    python(bench, body)
    bench.configure(DISCREET.replace("] }", '], python = "scorers.py:mine" }'))
    flag = bench.directory / "flag"
    bench.run([turn(name, flag=str(flag)) for name in ("aborts", "passes", "fails")])
    expected = {"aborts": "function_failed", "passes": 1, "fails": 0}
    assert outcomes(bench, "discreet") == expected
    flag.touch()
    SCORING.advance(bench.project, [date(2026, 3, 2)], progress := Progress(), force=True)
    assert progress.notes == ["2 turns keep their old score, since judging failed: function_failed"]
    assert GROUNDED not in "".join(capsys.readouterr())
