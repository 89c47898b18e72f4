"""What an audit's labels show. People's and the LLM's are never mixed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

import numpy as np
import sqlalchemy as sa

from quality_pipeline.insights.audits import words
from quality_pipeline.insights.audits.estimate import Rate, estimate_rate
from quality_pipeline.insights.audits.records import (
    Audit,
    Drawn,
    Label,
    drawn_turns,
    labels_of,
    list_audits,
)
from quality_pipeline.records import Json
from quality_pipeline.scoring.calibration.statistics import kappa_of
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import AUDIT_LABELS

_COMPARED_REVIEWERS = 10


def audit_result(project: Project, audit: Audit) -> Json:
    """`estimate` and its interval come from people's labels alone, and are None without any."""
    drawn = drawn_turns(project, audit)
    numbers = {turn.number for turn in drawn}
    labels = [label for label in labels_of(project, audit) if label.number in numbers]
    of_people = [label for label in labels if not label.is_llm]
    llm = next((label.reviewer for label in reversed(labels) if label.is_llm), None)
    of_llm = [label for label in labels if label.is_llm and label.reviewer == llm]
    values, llm_values = _by_answer(of_people), _by_answer(of_llm)
    rate, llm_rate = _rate(audit, drawn, values), _rate(audit, drawn, llm_values)
    caveat, llm_caveat = _caveat(audit, drawn, values), _caveat(audit, drawn, llm_values)
    unlabelled = [turn for turn in drawn if turn.number not in values]
    expired = sum(not turn.has_text for turn in unlabelled)
    return {
        **(rate._asdict() if rate else dict.fromkeys(Rate._fields) | {"labels": 0}),
        "sentence": rate and words.true_rate(rate),
        "caveat": caveat,
        "llm_flag_rate": llm_rate and llm_rate.estimate,
        "llm_low": llm_rate and llm_rate.low,
        "llm_high": llm_rate and llm_rate.high,
        "llm_labels": len(llm_values),
        "llm_version": llm,
        "llm_sentence": llm_rate and words.llm_flag_rate(llm_rate),
        "llm_caveat": llm_caveat,
        **{name: value for name, value in audit._asdict().items() if name != "size"},
        "scope": words.scope(audit),
        "drawn": len(drawn),
        "unlabelled": len(unlabelled) - expired,
        "reviewers": [
            {"reviewer": name, "labels": count}
            for name, count in Counter(label.reviewer for label in of_people).most_common()
        ],
        "agreement": [*_agreement(of_people)],
        "notes": [*words.notes(audit, audit.size - len(drawn), expired)],
    }


def latest_audit(project: Project, app: str | None = None) -> Json | None:
    """The result of the newest audit that has labels. It reads only the state database.

    `name` says what `estimate`, `low`, `high`, `labels`, `sentence` and `caveat` are of: the true
    rate, or with `is_llm` the LLM's flag rate, which stands in where people have given no label.
    """
    if not (audits := list_audits(project, app=app)):
        return None
    labelled = {row[0] for row in project.state.read(sa.select(AUDIT_LABELS.c.audit_id).distinct())}
    if not (audit := next((audit for audit in audits if audit.audit_id in labelled), None)):
        return None
    found = audit_result(project, audit)
    if found["labels"] or not found["llm_labels"]:
        return found | {"name": words.TRUE_RATE, "is_llm": False} if found["labels"] else None
    figures = {n: found[f"llm_{n}"] for n in ("low", "high", "labels", "sentence", "caveat")}
    named = {"estimate": found["llm_flag_rate"], "name": words.LLM_RATE, "is_llm": True}
    return found | figures | named


def _by_answer(labels: Sequence[Label]) -> dict[int, float]:
    """An answer counts once, as the share of its reviewers who found an unsupported claim."""
    given = defaultdict(list)
    for label in labels:
        given[label.number].append(label.hallucinated)
    return {number: fmean(verdicts) for number, verdicts in given.items()}


def _rate(audit: Audit, drawn: Sequence[Drawn], values: Mapping[int, float]) -> Rate | None:
    labelled = [turn for turn in drawn if turn.number in values]
    labels, risks = [values[t.number] for t in labelled], [t.centred_risk for t in labelled]
    return estimate_rate(labels, risks, audit.answers) if labelled else None


def _caveat(audit: Audit, drawn: Sequence[Drawn], values: Mapping[int, float]) -> str | None:
    """Labels that stop early are a random sample. Those with gaps between them may not be."""
    last = max(values, default=0)
    gaps = [turn.number for turn in drawn if turn.number < last and turn.number not in values]
    if not gaps:
        return None
    best, worst = (_rate(audit, drawn, dict.fromkeys(gaps, v) | {**values}) for v in (0.0, 1.0))
    return best and worst and words.passed_over(len(gaps), best.low, worst.high)


def _agreement(labels: Sequence[Label]) -> Iterator[Json]:
    """For each two of the busiest reviewers who have labelled the same answers."""
    given: dict[str, dict[int, bool]] = defaultdict(dict)
    for label in labels:
        given[label.reviewer][label.number] = label.hallucinated
    busiest = sorted(given, key=lambda name: (-len(given[name]), name))[:_COMPARED_REVIEWERS]
    for one, other in combinations(sorted(busiest), 2):
        if shared := given[one].keys() & given[other].keys():
            first, second = np.array([(given[one][n], given[other][n]) for n in shared]).T
            agreed = int((first == second).sum())
            pair = {
                "reviewers": [one, other],
                "answers": len(shared),
                "agreed": agreed,
                "share": agreed / len(shared),
                "kappa": kappa_of(first, second)(np.ones(len(shared))),
            }
            yield pair | {"sentence": words.agreement(pair)}
