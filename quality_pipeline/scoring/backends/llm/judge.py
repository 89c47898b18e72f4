"""Turns to calls, and their answers to judgements."""

from collections.abc import Sequence
from itertools import islice

from quality_pipeline.config import JudgeSettings, Settings
from quality_pipeline.digests import digest
from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.records import ClaimVerdict, Json, Judgement
from quality_pipeline.scoring.backends.judges import Case, CostEstimate, Failure, Outcome, Pending
from quality_pipeline.scoring.backends.llm import prompt
from quality_pipeline.scoring.backends.llm.backend import LlmBackend, Question
from quality_pipeline.scoring.backends.llm.budget import cost_of
from quality_pipeline.scoring.backends.llm.calls import (
    Call,
    sampling_parameters,
    too_long,
)
from quality_pipeline.scoring.backends.llm.disputes import Sources, quotable
from quality_pipeline.scoring.backends.llm.masking import Mask
from quality_pipeline.scoring.backends.llm.prompt import NOTE
from quality_pipeline.text.claims import split_claims
from quality_pipeline.warehouse.project import Project

_REVISION = 2  # raise it when claims are cut, or replies read, in another way
_REPLY_REVISION = 1  # raising it pays for every saved reply again
_USUAL_TOKENS_A_CLAIM = 70
_DOUBT = {"supported": 0.0, "unsupported": 0.8, "contradicted": 1.0}
_DISPUTED_DOUBT = 0.4


def llm_version(settings: JudgeSettings) -> str:
    """That of the scores."""
    identity = digest(
        _REVISION, reply_version(settings), prompt.EVIDENCE_NOTE, settings.send_instructions
    )
    return f"{settings.model}-{identity[:8]}"


def reply_version(settings: JudgeSettings) -> str:
    """A saved reply holds for the same call, however its claims came to be chosen."""
    identity = digest(
        *(_REPLY_REVISION, prompt.INSTRUCTIONS, prompt.RULING, settings.model),
        *(sampling_parameters(settings), settings.context_fields, settings.reask_disputed),
        *([NOTE] if settings.redact else []),
    )
    return f"{settings.model}-{identity[:8]}"


class _Masked:
    """A case and its claims as the judge is shown them. Disputes are checked in the same words."""

    def __init__(self, case: Case, settings: Settings) -> None:
        sent = case.exchange.other_evidence
        if not settings.judge.send_instructions:
            sent = tuple(item for item in sent if item.kind != "instructions")
        self._logged = case.exchange._replace(other_evidence=sent)
        self._said = split_claims(case.exchange.answer)
        self._mask = Mask(settings, self._logged, self._said)
        self.case = case._replace(exchange=self._mask.hide(self._logged))
        self.claims = self._mask.hide_claims(self._said, self._logged.answer)

    def revealed(self, outcome: Outcome) -> Outcome:
        if not isinstance(outcome, Judgement):
            return outcome
        pairs = zip(outcome.claims, self._said, strict=True)
        return outcome._replace(claims=[self._mask.revealed(*pair, self._logged) for pair in pairs])


class LlmJudge:
    def __init__(self, project: Project, progress: Progress, state: LlmState) -> None:
        self._settings, self._progress = project.settings.judge, progress
        self.version = llm_version(self._settings)
        self._backend = LlmBackend(project, reply_version(self._settings), progress, state)
        self._project = project

    def judge_all(self, cases: Sequence[Case]) -> list[Outcome]:
        masked = [_Masked(case, self._project.settings) for case in cases]
        outcomes = self._judge([m.case for m in masked], [m.claims for m in masked])
        return [*map(_Masked.revealed, masked, outcomes)]

    def _judge(self, cases: Sequence[Case], claims: Sequence[list[str]]) -> list[Outcome]:
        plans = [*map(self._plan, cases, claims)]
        answers = self._ask(cases, plans, counts_turns=True)
        outcomes: list[Outcome] = [
            self._judgement(case, said, answer) if isinstance(answer, dict) else answer
            for case, said, answer in zip(cases, claims, answers, strict=True)
        ]
        return self._reconsidered(cases, outcomes) if self._settings.reask_disputed else outcomes

    def estimate(self, cases: Sequence[Case]) -> CostEstimate:
        masked = (_Masked(case, self._project.settings) for case in cases)
        plans = [self._plan(m.case, m.claims) for m in masked]
        calls = [job.call for job in self._backend.unpaid(_questions(cases, plans))]
        claims = sum(
            len(c.schema["properties"].get("claims", {}).get("required", ())) for c in calls
        )
        return cost_of(calls, claims * _USUAL_TOKENS_A_CLAIM, self._settings)

    def _plan(self, case: Case, claims: list[str]) -> list[Call] | Failure:
        calls = prompt.first_calls(case.exchange, claims, self._settings) if claims else []
        if len(calls) > prompt.MOST_CALLS_A_TURN:
            return Failure(
                f"too_long: {len(claims):,} claims and {len(case.exchange.contexts):,} contexts "
                f"need more than {prompt.MOST_CALLS_A_TURN} calls at [judge] "
                f"max_schema_properties = {self._settings.max_schema_properties}"
            )
        return too_long(calls, self._settings) or calls

    def _ask(
        self, cases: Sequence[Case], plans: Sequence[list[Call] | Failure], *, counts_turns: bool
    ) -> list[Json | Failure | Pending]:
        """For each turn, the answers of its calls as one."""
        left = len(cases) if counts_turns else 0

        def advance(units: int = 1) -> None:
            nonlocal left
            self._progress.advance(min(units, left))
            left -= min(units, left)

        results = iter(self._backend.ask(_questions(cases, plans), advance))
        advance(left)
        return [p if isinstance(p, Failure) else _merged([*islice(results, len(p))]) for p in plans]

    def _judgement(self, case: Case, claims: list[str], answer: Json) -> Judgement:
        sources = Sources(quotable(case.exchange), self._settings.context_fields)
        verdicts = [
            sources.ruled(claim, answer["claims"][prompt.claim_key(index)])
            for index, claim in enumerate(claims)
        ]
        numbered = map(prompt.context_key, range(len(case.exchange.contexts) if claims else 0))
        relevancy = answer.get("relevancy")
        return Judgement(
            verdicts,
            [answer["contexts"][key] for key in numbered],
            None if relevancy is None else relevancy / prompt.TOP_RELEVANCY,
            *_risks(verdicts),
        )

    def _reconsidered(self, cases: Sequence[Case], outcomes: list[Outcome]) -> list[Outcome]:
        """A second verdict replaces a disputed one. If that call fails, the first stands."""
        plans = []
        for case, outcome in zip(cases, outcomes, strict=True):
            claims = enumerate(outcome.claims if isinstance(outcome, Judgement) else [])
            disputed = {prompt.claim_key(n): ruled.claim for n, ruled in claims if ruled.disputed}
            plans.append(prompt.second_calls(case.exchange, disputed, self._settings))
        for index, answer in enumerate(self._ask(cases, plans, counts_turns=False)):
            first = outcomes[index]
            if isinstance(answer, Pending):
                outcomes[index] = answer
            elif isinstance(first, Judgement) and isinstance(answer, dict):
                sources = Sources(quotable(cases[index].exchange), self._settings.context_fields)
                verdicts = [
                    sources.ruled(old.claim, ruling)
                    if (ruling := answer["claims"].get(prompt.claim_key(number)))
                    else old
                    for number, old in enumerate(first.claims)
                ]
                risk, claim_risk = _risks(verdicts)
                outcomes[index] = first._replace(claims=verdicts, risk=risk, claim_risk=claim_risk)
        return outcomes


def _questions(cases: Sequence[Case], plans: Sequence[list[Call] | Failure]) -> list[Question]:
    return [
        Question(call, case.turn_key, case.may_pay, case.retry_failed_before, case.repeat)
        for case, plan in zip(cases, plans, strict=True)
        if not isinstance(plan, Failure)
        for call in plan
    ]


def _merged(results: list[Json | Failure | Pending]) -> Json | Failure | Pending:
    merged: Json = {"claims": {}, "contexts": {}}
    for result in sorted(results, key=lambda result: not isinstance(result, Failure)):
        if not isinstance(result, dict):
            return result
        merged = (
            result
            | merged
            | {part: merged[part] | result.get(part, {}) for part in ("claims", "contexts")}
        )
    return merged


def _risks(verdicts: Sequence[ClaimVerdict]) -> tuple[float, float]:
    """The turn's risk, which is mostly the worst claim's, and the mean of the claims' risks."""
    doubts = [_DISPUTED_DOUBT if v.disputed else _DOUBT[v.verdict] for v in verdicts] or [0.0]
    mean = sum(doubts) / len(doubts)
    return round(0.75 * max(doubts) + 0.25 * mean, 6), round(mean, 6)
