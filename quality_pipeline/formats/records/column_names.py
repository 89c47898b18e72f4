"""Which of a row's columns holds which of our fields, told from the names alone."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from quality_pipeline.config import Field
from quality_pipeline.formats.records.fields import KNOWN_KEYS, letters

REQUEST_FIELDS = frozenset({"request", "request_zstd"})

# In order of preference. They apply where the row has no column of our own name.
SYNONYMS = {
    "time": (
        *("timestamp", "created_at", "event_time", "datetime", "start_time", "ts", "date"),
        "message_date",
    ),
    "question": ("user_input", "input", "query", "user_query", "user_question"),
    "answer": ("actual_output", "response", "generated_answer", "ai_response"),
    "reference": ("ground_truth", "ground_truths", "expected_output", "expected_answer"),
    "contexts": ("retrieved_contexts", "retrieval_context", "retrieved_context", "context"),
    "tool_calls": ("tools_called",),
    "history": ("chat_history",),
    "session_id": ("conversation_id",),
    "cost_usd": ("token_cost",),
}
_USUAL = {field: tuple(map(letters, names)) for field, names in SYNONYMS.items()}
_DEEPEVAL = frozenset({"actualoutput", "expectedoutput", "retrievalcontext", "toolscalled"})
_RAGAS = frozenset({"userinput", "retrievedcontexts", "groundtruth", "groundtruths"})
# What else the two libraries write. None of it can be an answer.
_DATASET_EXTRAS = frozenset(
    {
        *("referencecontexts", "retrievedcontextids", "referencecontextids", "rubrics"),
        *("evolutiontype", "episodedone", "synthesizername", "personaname", "querystyle"),
        *("querylength", "context", "name", "comments", "sourcefile", "expectedtools"),
        *("additionalmetadata", "customcolumnkeyvalues"),
    }
)
_OURS = {letters(key): key for key in KNOWN_KEYS}


class Naming(NamedTuple):
    sources: dict[str, str]  # our field, and the column that holds it
    configured: dict[str, str]  # those of them that [columns] names
    synonyms: dict[str, str]  # those of them that have another usual name
    paths: dict[str, tuple[str, ...]]  # our field, and a column with the keys inside it
    library: str | None  # whose dataset this is
    unknown: tuple[str, ...]

    @property
    def holds_turns(self) -> bool:
        fields = {*self.sources, *self.paths}
        return bool(self.library or fields & {"answer", *REQUEST_FIELDS})


def naming_of(names: tuple[str, ...], columns: Mapping[Field, str]) -> Naming:
    return _naming(names, tuple(columns.items()))


@lru_cache(maxsize=256)
def _naming(names: tuple[str, ...], columns: tuple[tuple[str, str], ...]) -> Naming:
    spelled = {letters(name): name for name in reversed(names)}
    configured: dict[str, str] = {}
    paths: dict[str, tuple[str, ...]] = {}
    for field, theirs in columns:
        if name := theirs if theirs in names else spelled.get(letters(theirs)):
            configured[field] = name
        elif path := _path(theirs, spelled):
            paths[field] = path
    free = {key: name for key, name in spelled.items() if name not in configured.values()}
    sources = {_OURS[key]: name for key, name in free.items() if key in _OURS} | configured
    synonyms = _synonyms(free, {*sources, *paths})
    sources = {f: name for f, name in sources.items() if name not in synonyms.values()} | synonyms
    library = None
    if "question" in sources and REQUEST_FIELDS.isdisjoint(sources):
        library = "DeepEval" if _DEEPEVAL & free.keys() else None
        library = library or ("Ragas" if _RAGAS & free.keys() else None)
    used = set(sources.values())
    unknown = (n for n in names if n not in used and letters(n) not in _DATASET_EXTRAS)
    return Naming(sources, configured, synonyms, paths, library, tuple(unknown))


def _path(dotted: str, spelled: dict[str, str]) -> tuple[str, ...]:
    """The column's own name may have dots in it too."""
    steps = dotted.split(".")
    for length in range(len(steps) - 1, 0, -1):
        if name := spelled.get(letters(".".join(steps[:length]))):
            return (name, *steps[length:])
    return ()


def _synonyms(free: dict[str, str], taken: set[str]) -> dict[str, str]:
    is_turn = "answer" in taken or REQUEST_FIELDS.isdisjoint(taken)
    usual = _USUAL if is_turn else {"time": _USUAL["time"]}
    ignored = {"context"} if _DEEPEVAL & free.keys() else set()  # there it is the ideal context
    if "question" not in taken and free.keys().isdisjoint({*_USUAL["question"], *_RAGAS}):
        ignored.add("response")  # more likely half of an event record
    return {
        field: free[found[0]]
        for field, keys in usual.items()
        if field not in taken and (found := [k for k in keys if k in free and k not in ignored])
    }
