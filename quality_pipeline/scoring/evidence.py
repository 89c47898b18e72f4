"""All that a bot was given for an answer, in the turn's own record and in earlier ones."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

import polars as pl

from quality_pipeline.config import SelectSettings
from quality_pipeline.extract.readings import reading
from quality_pipeline.extract.rows import JUDGED_HISTORY, turns_of
from quality_pipeline.records import SYSTEM_ROLES, Context, Exchange, Instructions, Turn, UserWords
from quality_pipeline.scoring.selection import left_out
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project

EARLIER_TURNS = 10  # of a session, how many lend their contexts and results
MOST_EARLIER_PASSAGES = 5
MOST_USER_MESSAGES = 20

_LINKS = pl.Schema(
    {"turn_key": pl.String(), "earlier": pl.List(pl.String), "earlier_hash": pl.Int64()}
)
_SESSION = ("app", "session_id", "user_id")
_WORD = re.compile(r"\d[\d,.:]*\d|[\u3040-\u9fff]{2}|\w{4,}")
_STEM_LENGTH = 5


def exchange_of(turn: Turn) -> Exchange:
    """All that the judge of groundedness sees."""
    answer, contexts = turn.answer or "", turn.contexts or []
    dialogue = [message for message in turn.history if message.role not in SYSTEM_ROLES]
    before = [UserWords(text) for role, text in dialogue[:-JUDGED_HISTORY] if role == "user"]
    own = [item for item in turn.other_evidence if item.kind not in ("earlier_turn", "user")]
    own += [Instructions(turn.instructions)] if turn.instructions else []
    earlier = [item for item in turn.other_evidence if item.kind == "earlier_turn"]
    users = dict.fromkeys([*(item for item in turn.other_evidence if item.kind == "user"), *before])
    others = (*own, *_drawn_on(earlier, answer, [*contexts, *own]), *[*users][-MOST_USER_MESSAGES:])
    return Exchange(turn.question, answer, contexts, tuple(dialogue[-JUDGED_HISTORY:]), others)


def _drawn_on(earlier: Sequence[Context], answer: str, own: Sequence[Context]) -> list[Context]:
    """The few passages that have most of the answer's words that the turn's own evidence lacks.

    All of a long conversation would cost much, and would have some word for any invention.
    """
    if not earlier:
        return []
    known = " ".join(context.text for context in own).lower()
    stems = {word[:_STEM_LENGTH] for word in _WORD.findall(answer.lower())}
    missing = {stem for stem in stems if stem not in known}
    texts = {context: context.text.lower() for context in reversed(earlier)}
    holds = {context: {s for s in missing if s in text} for context, text in texts.items()}
    chosen: list[Context] = []
    while holds and len(chosen) < MOST_EARLIER_PASSAGES:
        best = max(holds, key=lambda context: len(holds[context] & missing))
        found = holds.pop(best) & missing
        if not found or (len(found) == 1 and len(missing) > 4 and min(found).isalpha()):
            break
        chosen.append(best)
        missing -= found
    return chosen


def with_days_before(days: Sequence[date]) -> set[date]:
    """A session may cross midnight."""
    return {day - timedelta(back) for day in days for back in (0, 1)}


def earlier_turns(turns: pl.LazyFrame, select: SelectSettings) -> pl.DataFrame:
    """For each turn that follows others in its session: their keys, and a hash of them.

    A turn that the settings leave out lends nothing, since no judge may see it.
    """
    spoken = turns.filter(pl.col("session_id").is_not_null(), left_out(select).is_null())
    number = reading().str.head(14).str.to_integer(base=16)
    keys = spoken.select(*_SESSION, "turn_key", "day", "time", "arrival", number=number)
    ordered = keys.sort(*_SESSION, "time", "arrival", "turn_key").collect()
    if ordered.is_empty():  # making the expressions below takes longer than a small run's judging
        return pl.DataFrame(schema=_LINKS)

    def of_each(column: str) -> Iterator[pl.Expr]:
        for back in range(EARLIER_TURNS, 0, -1):
            is_recent = pl.col("day") - pl.col("day").shift(back) <= timedelta(1)
            yield pl.when(pl.col("place") >= back, is_recent).then(pl.col(column).shift(back))

    return (
        ordered.with_columns(place=pl.int_range(pl.len()).over(_SESSION))
        .select(
            "turn_key",
            earlier=pl.concat_list(of_each("turn_key")).list.drop_nulls(),
            earlier_hash=pl.sum_horizontal(of_each("number")),
        )
        .filter(pl.col("earlier").list.len() > 0)
    )


def with_its_session(project: Project, turn_key: str, day: date) -> list[Context]:
    """A stored turn's `other_evidence`, as the judge had it."""
    rows = with_their_sessions(project, [turn_key], [day])
    return [item for turn in turns_of(rows) for item in turn.other_evidence]


def with_their_sessions(
    project: Project, turn_keys: Sequence[str], days: Sequence[date]
) -> pl.DataFrame:
    """These turns' rows, with the evidence that their sessions lend them."""
    turns = project.open(EXTRACTED_TURNS).scan(with_days_before(days))
    own = turns.filter(pl.col("turn_key").is_in(turn_keys)).collect()
    turns = turns.filter(pl.col("session_id").is_in(own["session_id"].implode()))
    linked = own.join(earlier_turns(turns, project.settings.select), "turn_key", "left")
    return with_earlier_evidence(linked.with_columns(skip_reason=None), turns)


def with_earlier_evidence(planned: pl.DataFrame, turns: pl.LazyFrame) -> pl.DataFrame:
    """Adds to `other_evidence` what each row's `earlier` turns were given, and were asked."""
    links = planned.filter(pl.col("skip_reason").is_null(), pl.col("earlier").is_not_null())
    links = links.select("turn_key", "earlier").explode("earlier").drop_nulls()
    if links.is_empty():
        return planned
    lent = pl.element().struct
    passage = pl.struct(kind=pl.lit("earlier_turn"), source=lent["source"], text=lent["text"])
    asked = pl.struct(kind=pl.lit("user"), source=pl.lit(None, pl.String), text="question")
    given = turns.filter(pl.col("turn_key").is_in(links["earlier"].unique().implode())).select(
        earlier="turn_key",
        lent=pl.concat_list(
            pl.col("contexts").list.eval(passage).fill_null([]),
            pl.col("other_evidence").list.eval(passage).fill_null([]),
            asked,
        ).list.filter(lent["text"].is_not_null()),
    )
    gathered = links.join(given.collect(), "earlier", maintain_order="left").explode("lent")
    gathered = gathered.drop_nulls("lent").group_by("turn_key").agg("lent")
    both = pl.concat_list(pl.col("lent").fill_null([]), pl.col("other_evidence").fill_null([]))
    joined = planned.join(gathered, "turn_key", "left", maintain_order="left")
    return joined.with_columns(other_evidence=both).drop("lent")
