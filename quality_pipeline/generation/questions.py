"""Each topic's typical questions that stand alone, with the good answers that they got."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from quality_pipeline.generation.traffic import Subject, Traffic
from quality_pipeline.insights.topics.asking import wording_of
from quality_pipeline.insights.topics.words import word_vectors
from quality_pipeline.records import Json
from quality_pipeline.text.redaction import CODE_NAME, Redactor

LONGEST_QUESTION = 600  # characters; a longer one has something pasted in it
MOST_EARLIER_EXCHANGES = 4

NO_GOOD_ANSWER = "no good answer"
ONLY_FOLLOW_UPS = "no question that stands alone"
ASKS_BACK = "the bot only asks back"
MOSTLY_BAD = "its questions are mostly answered badly"
UNREADABLE = "its text has expired, or its questions are too long"

_SAMPLE = 120  # turns of a topic
_MOST_ANSWERS = 24  # of a question
_ALIKE = 0.8  # the cosine from which two questions count as one
_BY = "app", "topic_id"


class Typical(NamedTuple):
    subject: Subject
    turn_keys: list[str]  # of the good answers to it and to questions like it, its own first
    has_hidden_values: bool


def typical_questions(
    traffic: Traffic, subjects: Sequence[Subject]
) -> dict[Subject, list[Typical] | str]:
    """For each subject its questions, the most typical first, or else why it has none."""
    # History has no tools' results, so an agent could not take a conversation up in its middle.
    has_tools = pl.col("app").is_in([app for app, names in traffic.tools.items() if names])
    deepest = pl.when(has_tools).then(0).otherwise(MOST_EARLIER_EXCHANGES)
    wanted = pl.DataFrame([s[:2] for s in subjects], traffic.turns[_BY].schema, orient="row")
    turns = traffic.turns.join(wanted, _BY, "semi", nulls_equal=True, maintain_order="left")
    turns = turns.with_columns(is_alone=~pl.col("is_follow_up") & (pl.col("depth") <= deepest))
    # An answer that has no score and no fault says nothing against its question.
    is_telling = pl.any_horizontal("is_good", "is_bad", "is_faulted", "is_graded")
    sample = (
        turns.filter("is_alone", is_telling)
        .filter(pl.col("is_good").any().over(_BY))
        .filter(pl.int_range(pl.len()).over(_BY) < _SAMPLE)
    )
    read = traffic.with_questions(sample)
    read = read.filter(pl.col("question").str.len_chars() <= LONGEST_QUESTION)
    own, asked = (rows.partition_by(_BY, as_dict=True) for rows in (turns, read))
    found: dict[Subject, list[Typical] | str] = {}
    for subject in subjects:
        if (rows := asked.get(subject[:2])) is None:
            found[subject] = _why_none(own[subject[:2]])
        else:
            found[subject] = _typical(traffic, subject, rows.to_dicts()) or MOSTLY_BAD
    return found


def _why_none(turns: pl.DataFrame) -> str:
    alone = turns.filter("is_alone")
    if alone.is_empty():
        return ONLY_FOLLOW_UPS
    if alone["is_good"].any():
        return UNREADABLE
    return ASKS_BACK if alone["asks_back"].all() else NO_GOOD_ANSWER


def _typical(traffic: Traffic, subject: Subject, rows: list[Json]) -> list[Typical]:
    wordings = defaultdict[str, list[Json]](list)
    for row in sorted(rows, key=lambda row: (row["depth"], -(row["similarity"] or 0))):
        wordings[wording_of(row["question"]) or row["question"]].append(row)
    ranked = sorted(wordings, key=lambda words: -len({row["person"] for row in wordings[words]}))
    vectors, groups = word_vectors(ranked), dict[int, list[Json]]()
    for place, words in enumerate(ranked):
        alike = (first for first in groups if vectors[first] @ vectors[place] >= _ALIKE)
        groups.setdefault(next(alike, place), []).extend(wordings[words])
    found = []
    for group in groups.values():
        good = [row for row in group if row["is_good"]]
        # A gate is to pass today, so a question that often goes wrong is no case for it.
        if 2 * len(good) > len(group):
            good = good[:_MOST_ANSWERS]
            clean = next((row for row in good if not _hides(traffic, row["question"])), None)
            keys = dict.fromkeys(row["turn_key"] for row in (clean or good[0], *good))
            found.append(Typical(subject, [*keys], clean is None))
    return sorted(found, key=lambda question: question.has_hidden_values)


def _hides(traffic: Traffic, question: str) -> bool:
    return bool(CODE_NAME.search(Redactor(traffic.project.settings.redaction).redact(question)))
