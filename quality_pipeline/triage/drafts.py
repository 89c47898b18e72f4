"""A fixture's first text: the turn, redacted, with checks that its replay suggests."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import yaml
from msgspec.structs import replace

from quality_pipeline.evals.fixtures import Shelf
from quality_pipeline.extract.rows import turn_of
from quality_pipeline.records import Context, Json, Message, ToolCall, Turn, without_nulls
from quality_pipeline.text.redaction import Original, Redactor, split_names
from quality_pipeline.triage.assertions import inventions, unsupported
from quality_pipeline.triage.corrections import corrected_claims
from quality_pipeline.triage.replay import case_of, find_replay
from quality_pipeline.triage.suggestions import suggested_behaviour, suggested_values
from quality_pipeline.triage.turns import Explanation, Place, read_turn
from quality_pipeline.warehouse.project import Project


class Draft(NamedTuple):
    place: Place
    shelf: Shelf
    replay_id: str
    text: str  # YAML, without the keys that promotion adds
    redactor: Redactor
    original: Turn  # both redacted
    replayed: Turn | None  # a conversation may have no replay
    original_claims: list[Json]  # with people's corrections
    replay_claims: list[Json]
    hide: list[str]
    keep: list[str]
    documents: list[str]  # the redacted contexts, which a person must replace
    turn_keys: Sequence[str] = ()  # a conversation's


def draft_fixture(
    project: Project,
    place: Place,
    shelf: Shelf,
    actor: str,
    *,
    replay_id: str | None = None,
    hide: Sequence[str] = (),
    keep: Sequence[str] = (),
    known: Sequence[Original] = (),
) -> Draft:
    """Redacts the turn and suggests its checks. Writes nothing, and refuses a turn with no replay.

    The values in `known` keep the code names that an earlier draft gave them.
    """
    replay = find_replay(project, place, replay_id)
    turn, *_ = explanation = read_turn(project, place, actor, "promotion")
    hide, keep = split_names(*hide), [*filter(None, map(str.strip, keep))]
    claims = judged_claims(project, explanation)
    answers = [_as_turn(turn, answered) for answered in (turn, replay)]
    ids = [turn[name] for name in ("user_id", "session_id", "trace_id", "turn_id")]
    redactor = redactor_for(project, answers, ids, hide, keep, known)
    original, replayed = (msgspec.convert(redacted(given, redactor), Turn) for given in answers)
    claims, replay_claims = (
        [claim | {"claim": redactor.redact(claim["claim"])} for claim in judged]
        for judged in (claims, replay["claims"])
    )
    if shelf == "regressions":
        kept, expect = original, suggested_behaviour(original, claims, replayed)
    else:
        sides = [(original, claims), (replayed, replay_claims)]
        (kept, kept_claims), other = sorted(sides, key=lambda side: _doubt(side[1]))
        is_good_too = other[0].decision == kept.decision and not inventions(*other)
        expect = suggested_values(kept, kept_claims, other[0] if is_good_too else None)
    case = redacted(msgspec.to_builtins(case_of(turn)), redactor)
    contexts = case["contexts"] and [without_nulls(context) for context in case["contexts"]]
    fields = {
        "question": kept.question or replayed.question,
        "history": case["history"] or None,
        "contexts": contexts,
        "reference": kept.answer if shelf == "golden" else None,
        "expect": msgspec.to_builtins(expect),
    }
    judged = original, replayed, claims, replay_claims
    documents = [context.text for context in original.contexts or ()]
    text = as_yaml(fields)
    return Draft(place, shelf, replay["replay_id"], text, redactor, *judged, hide, keep, documents)


def judged_claims(project: Project, explanation: Explanation) -> list[Json]:
    """With people's verdicts in place of the judge's."""
    return [
        claim | {"verdict": (claim["correction"] or claim)["verdict"]}
        for claim in corrected_claims(project, explanation)
    ]


def redactor_for(
    project: Project,
    logged: Any,
    ids: Sequence[str | None],
    hide: Sequence[str],
    keep: Sequence[str],
    known: Sequence[Original],
) -> Redactor:
    """One that has met every text in `logged`."""
    settings = project.settings.redaction
    redactor = Redactor(replace(settings, keep=(*settings.keep, *keep, *split_names(*keep))), known)
    redactor.learn(*texts_in(logged))
    for name in ids:
        redactor.hide(name or "")
    for name in hide:  # last, so that they change no other value's code name
        redactor.demand(name)
    return redactor


def as_yaml(fields: Json, *, short_lists: bool = False) -> str:
    """With `short_lists`, a list of a few words goes on one line."""
    given = msgspec.to_builtins(without_nulls(fields))
    dumper = _ShortListDumper if short_lists else _Dumper
    return yaml.dump(given, Dumper=dumper, sort_keys=False, allow_unicode=True, width=64)


def texts_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [*value.values()]
    if isinstance(value, list | tuple):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


def _doubt(claims: list[Json]) -> float:
    """The share of an answer's claims that lack support. All do, if it was not judged."""
    return len(unsupported(claims)) / len(claims) if claims else 1.0


def _as_turn(turn: Json, answered: Json) -> Json:
    """The turn's contexts and history with this answer, as the checks read them."""
    contexts = [Context(c.text, c.source, c.title) for c in turn_of(turn).contexts or ()]
    return {
        **{name: answered[name] for name in ("question", "answer", "decision")},
        **{name: answered[name] for name in ("latency_ms", "cost_usd")},
        "contexts": None if turn["contexts"] is None else contexts,
        "history": [Message(**said) for said in turn["history"] or ()],
        "tool_calls": [ToolCall(**call) for call in answered["tool_calls"] or ()],
    }


def redacted(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, dict):
        return {
            key: item if key in ("id", "role", "decision") else redacted(item, redactor)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [redacted(item, redactor) for item in value]
    return redactor.redact(value) if isinstance(value, str) else value


class _Dumper(yaml.SafeDumper):
    def write_double_quoted(self, text: str, split: bool = True) -> None:
        super().write_double_quoted(text, split=False)  # a split needs backslashes

    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Long text goes in a block, which is easier to edit than quoted text."""
        style = "|" if "\n" in data else ">" if len(data) > 70 else None
        # A block would change YAML's other line breaks, keep its folds if it starts indented,
        # or take in the blank lines after it.
        if {*"\x85\u2028\u2029"} & {*data} or data[:1].isspace() or data.endswith("\n\n"):
            style = None
        is_plain = data.replace("_", "").isalpha() or style
        return self.represent_scalar("tag:yaml.org,2002:str", data, style if is_plain else '"')


_Dumper.add_representer(str, _Dumper.represent_str)


class _ShortListDumper(_Dumper):
    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        is_short = all(isinstance(item, str) for item in sequence) and len(str(sequence)) < 50
        return super().represent_sequence(tag, sequence, is_short)
