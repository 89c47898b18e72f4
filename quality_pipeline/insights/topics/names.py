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
from quality_pipeline.scoring.backends.builtin.languages import FUNCTION_WORDS, detect_language
from quality_pipeline.text import redaction
from quality_pipeline.text.wording.patterns import word_set
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, TURN_TOPICS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import TOPICS

FEWEST_PEOPLE = 3
_TRIES_A_PERSON = 4  # with no user id, this many of one question may all be one person's
_SHARE_OF_THE_QUESTIONS = 0.2  # which a word needs, or "Rome" would name the weather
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
_WEAK_CHARACTERS = frozenset("请问吗呢啊的了我你您怎么什何哪是はがをのにで")


def name_topics(project: Project, ids: Collection[int], days: Collection[date] | None) -> None:
    """From their turns on these days. One with too few people's gets no name, for now."""
    sample, settings = _sample(project, ids, days), project.settings.redaction
    parts = sample.partition_by("app", "topic_id", as_dict=True)
    usual = {app: _shares(part["question"]) for (app, key), part in parts.items() if key is None}
    stored = project.state.read(TOPICS.select().order_by(TOPICS.c.topic_id))
    taken = {(row.app, row.words_name) for row in stored if row.topic_id not in ids}
    changes, older = {}, set()
    for row in (row for row in stored if row.topic_id in ids):
        part = parts.get((row.app, row.topic_id), sample.clear())
        questions = _redacted(part, settings)
        words = telling_words(questions, usual.get(row.app, {}))
        names = [phrase(words[:n], questions) for n in (_WORDS_IN_A_NAME, _WORDS_IN_A_NAME + 1)]
        name = names[(row.app, names[0]) in taken] or None
        if row.words_name and not name:
            if days is not None:
                older.add(row.topic_id)
                continue
            if part.is_empty() and not redaction.Redactor(settings).spans(row.words_name):
                name = row.words_name  # its text has expired
        taken.add((row.app, name))
        llm_name = row.llm_name if name == row.words_name else None
        changes[row.topic_id] = {
            "words": ", ".join(words),
            "words_name": name,
            "llm_name": llm_name,
        }
    with project.state.transaction() as connection:
        for topic_id, values in changes.items():
            connection.execute(TOPICS.update().filter_by(topic_id=topic_id).values(values))
    if older:
        name_topics(project, older, None)


def _sample(project: Project, ids: Collection[int], days: Collection[date] | None) -> pl.DataFrame:
    """Different people's questions for each topic, and with a null topic, any of each app's."""
    rows = project.open(TURN_TOPICS).scan(days).filter(~pl.col("is_follow_up"))
    rows = rows.select("turn_key", "turn_id", "app", "day", "topic_id", "is_loose", "person")
    rows = rows.drop_nulls("topic_id").sort("is_loose", "turn_key")
    own = rows.filter(pl.col("topic_id").is_in([*ids]))
    own = own.unique(["topic_id", "person"], keep="first", maintain_order=True)
    others = rows.group_by("app", maintain_order=True).head(_OTHER_QUESTIONS).drop("topic_id")
    own = own.group_by("topic_id", maintain_order=True).head(_QUESTIONS_A_TOPIC)
    sample = pl.concat([own, others], how="diagonal").collect()
    turns = project.open(EXTRACTED_TURNS)
    sample = with_questions(project, turns, sample, "user_id", purpose="naming")
    repeats = pl.int_range(pl.len()).over("app", "topic_id", pl.col("question").str.to_lowercase())
    return (
        sample.drop_nulls("question")
        .filter(pl.col("user_id").is_not_null() | (repeats % _TRIES_A_PERSON == 0))
        .with_columns(pl.col("app").fill_null(""))
    )


def telling_words(questions: Sequence[list[str]], usual: dict[str, float]) -> list[str]:
    """The best first. Each question is another person's, and `usual` has each word's share."""
    counts = Counter(chain.from_iterable(map(dict.fromkeys, questions)))
    language = detect_language(" ".join(counts))
    weak = () if language == "english" else FUNCTION_WORDS[language]
    least = max(FEWEST_PEOPLE, _SHARE_OF_THE_QUESTIONS * len(questions))
    merits = {
        word: count * log(2 / usual.get(word, 1 / _OTHER_QUESTIONS))
        for word, count in counts.items()
        if count >= least and word not in weak and _may_name(word)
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
    redactor = redaction.Redactor(settings)
    for user_id in turns["user_id"].drop_nulls():
        redactor.hide(user_id)
    redactor.learn(*turns["question"])
    return [
        _words(redaction.CODE_NAME.sub(" ", redactor.redact(text))) for text in turns["question"]
    ]


def _words(text: str) -> list[str]:
    """With their accents, to be shown."""
    found = WORD.findall(without_apostrophes(text.lower()))
    return [*chain.from_iterable(map(pairs_in, found))]


def _may_name(word: str) -> bool:
    is_weak = plain(word) in _TOO_WEAK or not _WEAK_CHARACTERS.isdisjoint(word)
    return 1 < len(word) <= _LONGEST_WORD and not is_weak and not is_number(word)


def _shares(questions: Iterable[str]) -> dict[str, float]:
    sets = [{*_words(question)} for question in questions]
    return {word: n / len(sets) for word, n in Counter(chain.from_iterable(sets)).items()}
