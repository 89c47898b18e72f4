"""The LLM's labels. It is asked as the LLM judge is, and shares that judge's saved replies."""

from collections import Counter
from datetime import UTC, datetime

from quality_pipeline.errors import UsageError
from quality_pipeline.insights.audits.records import Audit, Label, drawn_turns, save_labels
from quality_pipeline.insights.audits.texts import read_drawn
from quality_pipeline.progress import Progress
from quality_pipeline.records import Judgement
from quality_pipeline.scoring.backends.judges import Case, Failure
from quality_pipeline.scoring.backends.llm.judge import LlmJudge
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.evidence import exchange_of
from quality_pipeline.scoring.selection import NOT_LOGGED
from quality_pipeline.text.claims import split_claims
from quality_pipeline.warehouse.project import Project


def label_by_llm(project: Project, audit: Audit, actor: str, progress: Progress) -> Counter[str]:
    """Counts the answers that got no label, by the reason's code. Pending ones go to `progress`."""
    _check_settings(project)
    backends = Backends(project, progress).without_batches()
    judge = LlmJudge(backends.project, progress, backends.llm_state)
    drawn, now = drawn_turns(project, audit), datetime.now(UTC)
    turns = read_drawn(project, drawn, actor, "audit by the LLM", for_llm=True)
    unlabelled, cases = Counter[str](), {}
    for number, key in ((turn.number, turn.turn_key) for turn in drawn):
        if not (key and (turn := turns.get(number))):
            continue
        exchange = exchange_of(turn)
        # With no evidence in the log every claim would be flagged, whatever the bot was given.
        if turn.contexts is None and not exchange.evidence and split_claims(exchange.answer):
            unlabelled[NOT_LOGGED] += 1
        else:
            cases[number] = Case(key, exchange, retry_failed_before=now)
    progress.start("Labelling", len(cases))
    labels = []
    for number, outcome in zip(cases, judge.judge_all([*cases.values()]), strict=True):
        if isinstance(outcome, Judgement):
            is_flagged = any(claim.verdict != "supported" for claim in outcome.claims)
            labels.append(Label(number, judge.version, is_flagged, is_llm=True))
        elif isinstance(outcome, Failure):
            unlabelled[outcome.reason.partition(":")[0]] += 1
        else:
            progress.deferred[outcome.reason] += 1
    save_labels(project, drawn, labels)
    return unlabelled


def _check_settings(project: Project) -> None:
    settings = project.settings.judge
    if not settings.model:
        raise UsageError("name an LLM first: set `model` under [judge] in quality.toml.")
    try:
        settings.check_llm()
    except ValueError as error:
        raise UsageError(f"[judge] {error}") from None
