"""A suite of questions that the LLM writes about documents."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from quality_pipeline.config import SETTINGS_FILE
from quality_pipeline.digests import digest
from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.evals.cases import MODEL_WRITTEN
from quality_pipeline.generation import vetting
from quality_pipeline.generation.author import Task, write_questions
from quality_pipeline.generation.documents import Library, Passage
from quality_pipeline.generation.search import Search
from quality_pipeline.generation.suite_files import (
    NewCase,
    Order,
    Written,
    require_free,
    slug,
    write_suite,
)
from quality_pipeline.generation.targets import choose_target
from quality_pipeline.generation.vetting import Candidate, Ruling
from quality_pipeline.insights.topics.words import words_of
from quality_pipeline.records import Json, without_nulls
from quality_pipeline.scoring.backends.judges import Pending
from quality_pipeline.scoring.backends.providers import Backends

UNANSWERABLE = "unanswerable"

_TRIES_A_CASE = 2
_FROM_A_PASSAGE = 3


class FromDocuments(NamedTuple):
    suites: list[Written]  # none if no case was kept
    dropped: Counter[str]  # by reason
    documents: int  # those that an answerable case is about


def generate_from_documents(
    library: Library, order: Order, backends: Backends, unanswerable: float, app: str | None
) -> FromDocuments:
    """`unanswerable` is their share. Writes nothing unless every call has been answered."""
    project = backends.project
    _require_llm(backends)
    path = order.output.resolve() if order.output else project.evals / "documents.yaml"
    require_free([path], overwrite=order.overwrite)
    target = choose_target(project, order.target, app)
    writer = _Writer(backends := backends.without_batches())
    passages = _spread(library)
    wanted = order.size - round(order.size * unanswerable)
    kept = writer.write(passages, wanted, partial(vetting.judge_references, backends=backends))
    documents = len({candidate.passage.path for candidate in kept})
    # If the documents gave fewer than were wanted, the unanswerable ones keep to their share.
    if others := round((order.size - wanted) * (len(kept) / wanted if wanted else 1)):
        search = Search(library.passages)
        check = partial(vetting.check_unanswered, search=search, backends=backends)
        kept += writer.write(passages, others, check, is_answerable=False)
    if not kept:
        return FromDocuments([], writer.dropped, 0)
    kept.sort(key=lambda candidate: (candidate.reference is None, candidate.passage.path))
    cases = [_case(candidate, with_contexts=order.gives_contexts(target)) for candidate in kept]
    about = (
        f"These cases are model-written: {project.settings.judge.model} made them from documents, "
        "for `quality eval generate`. The judge found each reference supported, but no person has "
        "checked them. A gate does not read the references. With `kind: trend`, answers are also "
        "judged against them."
    )
    written = write_suite(path, about, target, cases, order)
    return FromDocuments([written], writer.dropped, documents)


def _require_llm(backends: Backends) -> None:
    judge = backends.project.settings.judge
    if not judge.model:
        raise UsageError(
            f"questions about documents are written by an LLM, so [judge] in {SETTINGS_FILE} needs "
            '`model`. For example: provider = "openai" and model = "gpt-4.1-mini".'
        )
    try:
        judge.check_llm()
    except ValueError as error:
        raise UsageError(f"{SETTINGS_FILE}: [judge] {error}") from None


def _spread(library: Library) -> list[Passage]:
    """A passage of each document before a second of any.

    The order is by hashes, so that a change to one document leaves most saved replies of use.
    """
    # What several documents say has no one source, and is mostly their margins.
    copies = Counter(passage.text for passage in library.passages)
    lists = [
        sorted((p for p in library.documents[path] if copies[p.text] == 1), key=digest)
        for path in sorted(library.documents, key=digest)
    ]
    return [passage for row in zip_longest(*lists) for passage in row if passage]


class _Writer:
    def __init__(self, backends: Backends) -> None:
        self.dropped = Counter[str]()
        self._backends = backends
        self._wordings: set[frozenset[str]] = set()

    def write(
        self,
        passages: Sequence[Passage],
        wanted: int,
        vet: Callable[[Sequence[Candidate]], list[Ruling]],
        *,
        is_answerable: bool = True,
    ) -> list[Candidate]:
        """Asks for more in place of those that are dropped, up to a limit."""
        kept, asked = list[Candidate](), defaultdict[Passage, list[str]](list)
        waiting, tries = [*passages], _TRIES_A_CASE * wanted
        while count := min(wanted - len(kept), tries, len(waiting)):
            tasks = [Task(p, is_answerable, tuple(asked[p])) for p in waiting[:count]]
            waiting, tries = waiting[count:], tries - count
            candidates = self._candidates(tasks)
            for candidate, ruling in zip(candidates, vet(candidates), strict=True):
                if self._is_kept(ruling):
                    kept.append(candidate)
                asked[candidate.passage].append(candidate.question)
                if len(asked[candidate.passage]) < _FROM_A_PASSAGE:
                    waiting.append(candidate.passage)
        return kept

    def _candidates(self, tasks: Sequence[Task]) -> list[Candidate]:
        found = []
        for task, reply in zip(tasks, write_questions(tasks, self._backends), strict=True):
            if not isinstance(reply, dict):
                self._is_kept(vetting.unheard("the LLM", reply))
                continue
            texts = {key: " ".join(text.split()) for key, text in reply.items()}
            candidate = Candidate(task.passage, texts["question"], texts.get("reference"))
            wording = frozenset(words_of(candidate.question))
            repeats = vetting.REPEATED if wording in self._wordings else None
            if self._is_kept(vetting.plain_fault(candidate) or repeats):
                found.append(candidate)
                self._wordings.add(wording)
        return found

    def _is_kept(self, ruling: Ruling) -> bool:
        if isinstance(ruling, Pending):
            raise QualityError(
                f"the suite is not finished, and no file was written: {ruling.reason}.\n"
                "The replies so far are saved. Run the same command again, and it goes on from "
                "there without paying for them twice."
            )
        self.dropped.update([ruling] if ruling else [])
        return not ruling


def _case(candidate: Candidate, *, with_contexts: bool) -> NewCase:
    passage, question, reference = candidate
    context = without_nulls({"source": passage.path, "title": passage.title, "text": passage.text})
    expect: Json
    if reference is None:
        expect, note = {"decision": "abstain"}, f"Near {passage.path}, but answered by no document."
    else:
        sources = {} if with_contexts else {"expected_sources": [passage.source]}
        expect = {"decision": "answer", "no_fabrication": True, "citations_resolve": True} | sources
        note = f"From {passage.path}."
    name = slug(passage.source) if reference else UNANSWERABLE
    fields = {
        "id": f"{MODEL_WRITTEN}-{name}-{digest(question)[:8]}",
        "question": question,
        "reference": reference,
        "contexts": [context] if with_contexts else None,
        "expect": expect,
        "tags": [MODEL_WRITTEN, *([] if reference else [UNANSWERABLE])],
    }
    return NewCase(fields, note)
