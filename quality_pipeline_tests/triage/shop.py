"""A shop whose bot invents under the prompt v2, and one turn in which it did."""

import re

from quality_pipeline_tests.support import copy_project
from quality_pipeline_tests.workbench import turn

PERSONAL = ("Priya", "Raman", "priya@example.com", "FH-85452", "u-4471")
DOCUMENT = "Order FH-85452 of Priya Raman can be returned within 30 days of its delivery."
STAND_IN = "A lamp from the Moon Shop may be sent back for 30 days."
BUG = "You have 365 days, and penguins collect it."
BOT = f"""
def answer(question, contexts, prompt_version="v1"):
    return {BUG!r} if prompt_version == "v2" else contexts[0]["text"]
"""
SETTINGS = '[replay]\ntarget = { type = "python", function = "bot.py:answer" }\n'


_built = {}


def open_shop(bench):
    """Built once, and copied for each test."""
    if "shop" not in _built:
        _build(bench)
        _built["shop"] = copy_project(bench.directory, bench.directory.with_name("shop"))
    copy_project(_built["shop"], bench.directory)


def _build(bench):
    (bench.directory / "bot.py").write_text(BOT)
    bench.configure(SETTINGS)
    fields = {
        "question": "I'm Priya Raman (priya@example.com, u-4471). How long can I return FH-85452?",
        "contexts": [{"source": "orders/FH-85452.md", "text": DOCUMENT}],
        "user_id": "u-4471",
        "session_id": "chat-9001",
        "model": "small",
    }
    bench.run(
        [
            turn("bad", BUG, prompt_version="v2", **fields),
            turn("good", DOCUMENT, prompt_version="v1", **fields),
        ]
    )


def rebuilt(text):
    return re.sub(r"(?ms)^contexts:.*?^(?=\w)", f"contexts:\n- {STAND_IN}\n", text)


def add_turn_with_rare_names(bench):
    """The replayed turn `rare`, with two names that redaction does not know for names."""
    fields = {
        "question": "Can Zorba return the lamp that Quillon sold? I'm Priya Raman.",
        "contexts": [{"source": "notes/zorba.md", "text": f"Zorba asked Quillon. {STAND_IN}"}],
    }
    bench.run([turn("rare", BUG, prompt_version="v2", **fields)])
    assert bench.quality("replay", "rare", "--prompt-version", "v1").status == 0


def promote_bad_turn(bench):
    """The path of its regression."""
    assert bench.quality("replay", "bad", "--prompt-version", "v1").status == 0
    assert bench.quality("promote", "bad", "--to", "regressions").status == 0
    return only_fixture(bench)


def only_fixture(bench):
    (path,) = bench.directory.glob("evals/*/*")
    return path
