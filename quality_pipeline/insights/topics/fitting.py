"""Makes topics: all of an app's at once, and later those of subjects that are new."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from quality_pipeline.insights.topics.asking import wording_of
from quality_pipeline.insights.topics.centres import NO_TOPIC, Centres
from quality_pipeline.insights.topics.clusters import Labels, cluster, sums_of
from quality_pipeline.insights.topics.spaces import Space
from quality_pipeline.insights.topics.words import Vectors, unit

MOST_TOPICS = 500
FEWEST_TURNS = 3
_FEWEST_OF_A_NEW_SUBJECT = 5
_NEW_SUBJECTS_SHARE = 0.008  # of the loose questions, among which some are alike by chance

NewIds = Callable[[int], Sequence[int]]  # gives this many


def fit(space: Space, texts: Sequence[str], known: Sequence[int], new_ids: NewIds) -> Centres:
    """Groups the texts afresh. `known` is each one's present topic, whose id is handed on.

    A topic that no group stands for keeps a centre too, so that its id goes on meaning the same.
    """
    vectors, weights, places = _read(space, texts)
    labels = cluster(vectors, space.limits, len(texts))[places]
    sizes, before = np.bincount(labels), np.array(known)
    ids = _handed_on(labels, before, sizes >= FEWEST_TURNS)
    room = max(MOST_TOPICS - len({*known} - {NO_TOPIC}), 0)
    unnamed = [
        n for n in (-sizes).argsort(kind="stable") if sizes[n] >= FEWEST_TURNS and not ids[n]
    ]
    ids[unnamed[:room]] = new_ids(len(unnamed[:room]))
    found = _centres(vectors, places, ids[labels], weights)
    left = np.where(np.isin(before, found.ids), NO_TOPIC, before)
    return found.beside(_centres(vectors, places, left, weights))


def recentre(space: Space, texts: Sequence[str], known: Sequence[int]) -> Centres:
    """The same topics, from these texts alone."""
    vectors, weights, places = _read(space, texts)
    return _centres(vectors, places, np.array(known), weights)


def new_subjects(
    space: Space, centres: Centres, texts: Sequence[str], may_move: Sequence[bool], new_ids: NewIds
) -> Centres:
    """Topics for the groups of these texts that are much more like each other than any known."""
    distinct, places = _distinct(texts)
    vectors = centres.read(space, distinct)
    labels, turns = (
        cluster(vectors, space.limits, len(texts)),
        np.bincount(places).astype(np.float32),
    )
    # Against the other wordings of its group, since any vector is like a centre that it is part of.
    others = unit(sums_of(vectors, labels)[labels] - vectors)
    known, limits = (vectors @ centres.vectors.T).max(axis=1, initial=0), space.limits
    # A question that is asked again and again is like itself, but is new only if far from the rest.
    least = np.where(turns > 1, (limits.placed + limits.firm) / 2 + limits.gain, 0)
    gains = np.maximum(np.einsum("ij,ij->i", vectors, others), least) - known
    sizes = np.bincount(labels, turns)
    is_new = np.bincount(labels, gains * turns) >= limits.gain * sizes
    is_new &= sizes >= max(_FEWEST_OF_A_NEW_SUBJECT, _NEW_SUBJECTS_SHARE * len(texts))
    is_new &= np.bincount(labels[places], may_move) >= FEWEST_TURNS
    chosen = [n for n in (-sizes).argsort(kind="stable") if is_new[n]]
    chosen = chosen[: max(MOST_TOPICS - len(centres.ids), 0)]
    ids = np.full(len(sizes), NO_TOPIC)
    ids[chosen] = new_ids(len(chosen))
    return Centres.of(vectors, ids[labels], centres.weights)


def _read(space: Space, texts: Sequence[str]) -> tuple[Vectors, Vectors, Labels]:
    """The distinct texts' weighted vectors, the weights, and each text's place among the first."""
    distinct, places = _distinct(texts)
    vectors = space.vectors(distinct)
    weights = space.weights(vectors)
    return unit(vectors * weights), weights, places


def _distinct(texts: Sequence[str]) -> tuple[list[str], Labels]:
    """One for each wording. They are sorted, so that their order has no effect."""
    wordings = {text: wording_of(text) for text in {*texts}}
    chosen = {
        wordings[text]: text for text in sorted(wordings, key=lambda text: (-len(text), text))
    }
    places = {wording: place for place, wording in enumerate(chosen)}
    return [*chosen.values()], np.array([places[wordings[text]] for text in texts])


def _centres(vectors: Vectors, places: Labels, ids: Labels, weights: Vectors) -> Centres:
    """A question counts once in a topic, however often it is asked."""
    pairs = np.unique(np.stack([places, ids]), axis=1)
    return Centres.of(vectors[pairs[0]], pairs[1], weights)


def _handed_on(labels: Labels, before: Labels, may_have: np.ndarray) -> Labels:
    """For each group, the known topic with which it shares most turns, unless another has it."""
    ids, taken = np.full(len(may_have), NO_TOPIC), {NO_TOPIC}
    for (label, known), _ in Counter(
        zip(labels.tolist(), before.tolist(), strict=True)
    ).most_common():
        if may_have[label] and not ids[label] and known not in taken:
            ids[label] = known
            taken.add(known)
    return ids
