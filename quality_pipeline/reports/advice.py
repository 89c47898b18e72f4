"""The sentences that say what is wrong and what to do, for the commands and the pages alike."""

from quality_pipeline.records import Json

UNGRADED = "The judge is switched off, so ungrounded answers are not counted."

_TROUBLES = {
    "retrieval": "Retrieval often finds no answer",
    "generation": "Answers often ignore or bend what was retrieved",
    "tool": "Tool calls often fail",
    "provider": "The model's provider often fails",
    "unclear": "Turns often go wrong for no clear cause",
}
_NEXT_STEPS = {
    "retrieval": "See whether a document answers the examples. If one does, check the index and "
    "the search query; if none does, write it.",
    "generation": "The answer was in the contexts. Read the examples' claims, then check the "
    "prompt and the model.",
    "tool": "`quality tools` lists the errors. Fix the tool, or the arguments that the bot sends.",
    "provider": "Read the examples' errors, then check the provider's status, your rate limits "
    "and the limit on tokens.",
    "unclear": "Read the examples. To get a cause, log each turn's contexts (an empty list if "
    "none was found), its tools' errors and the reason for a rating.",
}


def title(line: Json) -> str:
    if line["kind"] == "source":
        return f"Answers that use {line['source']} go wrong"
    if line["kind"] == "cause":
        return f"{_TROUBLES[line['cause']]}, across the app"
    topic = f"“{line['topic']}”" if line["topic"] else f"topic {line['topic_id']}"
    if line["is_gap"]:
        return f"No document answers {topic}"
    if _blames_source(line):
        return f"Answers on {topic} go wrong when they use {line['source']}"
    if line["cause"] == "retrieval" and line["answered_by"]:
        return f"Retrieval misses {line['answered_by']} for {topic}"
    return f"{_TROUBLES[line['cause']]} on {topic}"


def next_step(line: Json) -> str | None:
    """For a row with `cause`, `is_gap`, `answered_by` and `source`. None if nothing is bad."""
    step = _NEXT_STEPS.get(line["cause"])
    if line["is_gap"]:
        step = "Write a document that answers these questions, or index the one that does."
    elif line["cause"] == "retrieval" and line["answered_by"]:
        step = (
            f"Like questions find their answer in {line['answered_by']}. If it answers these too, "
            "add their words to it or tune the search; if not, extend it."
        )
    if not line["source"]:
        return step
    check = (
        f"Read {line['source']} beside the examples. If it is wrong, out of date or easy to "
        "misread, correct it or take it out of the index."
    )
    return check if _blames_source(line) else f"{step} {check}"


def _blames_source(line: Json) -> bool:
    return (
        bool(line["source"]) and not line["is_gap"] and line["cause"] in ("generation", "unclear")
    )
