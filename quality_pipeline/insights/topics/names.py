"""Names topics from the redacted words that several people's questions share."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from itertools import chain, pairwise
from math import log
from statistics import fmean

import polars as pl

from quality_pipeline.config import RedactionSettings
from quality_pipeline.insights.topics.questions import with_questions
from quality_pipeline.insights.topics.words import (
    EMPTY_WORDS,
    WORD,
    is_number,
    pairs_in,
    plain,
    without_apostrophes,
)
from quality_pipeline.text.redaction import CODE_NAME, Redactor
from quality_pipeline.text.wording.patterns import word_set
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, TURN_TOPICS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import TOPICS

FEWEST_PEOPLE = 3
_QUESTIONS_A_TOPIC = 30
_OTHER_QUESTIONS = 500
_WORDS_IN_A_NAME = 3
_WORDS_KEPT = 12
_SHARE_OF_THE_BEST = 0.22
_LONGEST_WORD = 24
_SAME_STEM = 4  # letters
_TOO_WEAK = EMPTY_WORDS | word_set(
    "all both only too also even ever yet through before after since within because "
    "while over out might must getting make made makes tried try trying keep keeps use used using "
    "come came see saw seen think take takes hasnt havent wasnt arent shouldnt couldnt wouldnt "
    "being having other same own thing things"
)


def name_topics(project: Project, ids: Collection[int], days: Collection[date] | None) -> None:
    """From their turns on these days. One with too few people's gets no name, for now."""
    rows = project.open(TURN_TOPICS).scan(days).filter(~pl.col("is_follow_up"))
    rows = rows.select("turn_key", "turn_id", "app", "day", "topic_id", "is_loose", "person")
    rows = rows.drop_nulls("topic_id").sort("is_loose", "turn_key")
    own = rows.filter(pl.col("topic_id").is_in([*ids])).unique(
        ["topic_id", "person"], keep="first", maintain_order=True
    )
    sample = pl.concat(
        [
            own.group_by("topic_id", maintain_order=True).head(_QUESTIONS_A_TOPIC),
            rows.group_by("app", maintain_order=True)
            .head(_OTHER_QUESTIONS)
            .with_columns(topic_id=pl.lit(None, pl.Int64)),
        ],
        how="diagonal",
    ).collect()
    sample = with_questions(
        project, project.open(EXTRACTED_TURNS), sample, "user_id", purpose="naming"
    )
    sample = sample.drop_nulls("question").with_columns(pl.col("app").fill_null(""))
    parts = sample.partition_by("app", "topic_id", as_dict=True)
    usual = {app: _shares(part["question"]) for (app, key), part in parts.items() if key is None}
    stored = project.state.read(TOPICS.select().order_by(TOPICS.c.topic_id))
    taken = {(row.app, row.words_name) for row in stored if row.topic_id not in ids}
    with project.state.transaction() as connection:
        for row in (row for row in stored if row.topic_id in ids):
            part = parts.get((row.app, row.topic_id), sample.clear())
            questions = _redacted(part, project.settings.redaction)
            words = telling_words(questions, usual.get(row.app, {}))
            names = [phrase(words[:n], questions) for n in (_WORDS_IN_A_NAME, _WORDS_IN_A_NAME + 1)]
            name = names[(row.app, names[0]) in taken] or row.words_name
            taken.add((row.app, name))
            values = {"words": ", ".join(words), "words_name": name}
            if name != row.words_name:
                values["llm_name"] = None
            connection.execute(TOPICS.update().filter_by(topic_id=row.topic_id).values(values))


def telling_words(questions: Sequence[list[str]], usual: dict[str, float]) -> list[str]:
    """The best first. Each question is another person's, and `usual` has each word's share."""
    counts = Counter(chain.from_iterable(map(dict.fromkeys, questions)))
    merits = {
        word: count * log(2 / usual.get(word, 1 / _OTHER_QUESTIONS))
        for word, count in counts.items()
        if count >= FEWEST_PEOPLE and _may_name(word)
    }
    chosen: dict[str, str] = {}
    for word in sorted(merits, key=lambda word: (-merits[word], word)):
        if merits[word] >= _SHARE_OF_THE_BEST * max(merits.values()):
            chosen.setdefault(word.removesuffix("s")[:_SAME_STEM], word)
    return [*chosen.values()][:_WORDS_KEPT]


def phrase(words: Sequence[str], questions: Sequence[list[str]]) -> str:
    """The words in their usual order, with a comma between those that are seldom neighbours."""
    pairs = Counter(chain.from_iterable({*pairwise(question)} for question in questions))

    def place(word: str) -> float:
        return fmean(q.index(word) / len(q) for q in questions if word in q)

    ordered = sorted(words, key=place)
    name = "".join(ordered[:1])
    for before, word in pairwise(ordered):
        if pairs[before, word] < FEWEST_PEOPLE:
            name += f", {word}"
        else:
            name += word[1:] if pairs_in(before + word[1:]) == [before, word] else f" {word}"
    return name


def _redacted(turns: pl.DataFrame, settings: RedactionSettings) -> list[list[str]]:
    redactor = Redactor(settings)
    for user_id in turns["user_id"].drop_nulls():
        redactor.hide(user_id)
    redactor.learn(*turns["question"])
    return [_words(CODE_NAME.sub(" ", redactor.redact(text))) for text in turns["question"]]


def _words(text: str) -> list[str]:
    """With their accents, to be shown."""
    found = WORD.findall(without_apostrophes(text.lower()))
    return [*chain.from_iterable(map(pairs_in, found))]


def _may_name(word: str) -> bool:
    return 1 < len(word) <= _LONGEST_WORD and plain(word) not in _TOO_WEAK and not is_number(word)


def _shares(questions: Iterable[str]) -> dict[str, float]:
    sets = [{*_words(question)} for question in questions]
    return {word: n / len(sets) for word, n in Counter(chain.from_iterable(sets)).items()}
