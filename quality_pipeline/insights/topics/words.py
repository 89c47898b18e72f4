"""Questions as vectors of their words' three-letter pieces, which forgive endings and typos."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from quality_pipeline.text.wording.patterns import word_set
from quality_pipeline.text.wording.questions import FILLERS

Vectors = NDArray[np.float32]

# They say that something is asked, and not what about.
EMPTY_WORDS = FILLERS | word_set(
    "question questions detail details info information problem problems issue issues wondering "
    "wonder curious regarding concerning quick find get got give show understand assist advise "
    "im ive dont doesnt didnt cant wont isnt thats theres hows not no on someone anyone "
    "dear morning afternoon evening good much many"
)
DIMENSIONS = 1024  # pieces are hashed into these; twice as many group no better
_WHOLE_WEIGHT = 0.8
# What a handful of questions share is their subject. What nearly all of many do is a template.
_UNSEEN = 50
_NEARLY_ALL, _FEWEST_WITH_A_TEMPLATE, _OF_A_TEMPLATE = 0.95, 25, 0.1
_LONGEST_WORD = 24
_LONGEST_CODE = 4  # "404" and "401k" name a subject, and an order's number does not
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# The second range keeps the vowel signs of Indian scripts, which are no letters, in their words.
WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")  # which unrelated words share
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_APOSTROPHE = re.compile(r"['’](?:(?:d|ll)\b)?")


def plain(text: str) -> str:
    """In lower case, with no apostrophes, and no accents on Latin, Greek or Cyrillic letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return without_apostrophes(text.lower())


def without_apostrophes(text: str) -> str:
    """So that "dont" is "don't". But "I'd" is no ID."""
    return _APOSTROPHE.sub("", text)


def words_of(text: str) -> list[str]:
    """A script without spaces gives each pair of neighbouring characters."""
    words = WORD.findall(plain(text))
    return words if text.isascii() else [*chain.from_iterable(map(pairs_in, words))]


def pairs_in(word: str) -> list[str]:
    if len(word) < 3 or not _IS_UNSPACED.match(word):
        return [word]
    return [word[at : at + 2] for at in range(len(word) - 1)]


def is_code(word: str) -> bool:
    return any(map(str.isdigit, word))


def is_number(word: str) -> bool:
    """Whether it tells one order or account from another, and no subject."""
    return len(word) > _LONGEST_CODE and is_code(word)


def piece_vectors(texts: Sequence[str]) -> Vectors:
    """A unit row for each text. It depends on no other text."""
    found = np.zeros((len(texts), DIMENSIONS), np.float32)
    for row, text in zip(found, texts, strict=True):
        pieces: dict[int, float] = {}
        for word in sorted({*words_of(text)}):
            pieces.update(_pieces(word))
        row[[*pieces]] = [*pieces.values()]
    return unit(found)


def rarity(vectors: Vectors) -> Vectors:
    """A weight for each dimension, by which wording that all questions share counts little."""
    counts = np.count_nonzero(vectors, axis=0)
    share = (counts + 1) / (len(vectors) + _UNSEEN)
    weights: Vectors = np.sqrt(0.1 - np.log(share.clip(0.02)), dtype=np.float32)
    weights[counts >= max(_NEARLY_ALL * len(vectors), _FEWEST_WITH_A_TEMPLATE)] = _OF_A_TEMPLATE
    return weights


def word_vectors(texts: Sequence[str]) -> Vectors:
    """Unit rows whose dot products say how alike two of these texts are."""
    vectors = piece_vectors(texts)
    return unit(vectors * rarity(vectors))


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-9))
    return scaled


@lru_cache(maxsize=50_000)
def _pieces(word: str) -> dict[int, float]:
    if is_number(word):
        return {}
    padded = f" {_ENDING.sub('', word[:_LONGEST_WORD])} "
    is_whole = word in EMPTY_WORDS or is_code(word)
    pieces = [f"#{word}"] if is_whole else [padded[at : at + 3] for at in range(len(padded) - 2)]
    weight = _WHOLE_WEIGHT if is_whole else (5 / len(pieces)) ** 0.25  # a long word says no more
    hashes = (crc32(piece.encode(errors="replace")) for piece in pieces)
    # Signs make the pieces that share a dimension cancel out, on average.
    return {h % DIMENSIONS: weight if h >> 31 else -weight for h in hashes}
