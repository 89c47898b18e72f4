"""The committed record of a search's results, which later runs must not fall below."""

from collections.abc import Collection, Iterable
from math import fsum
from pathlib import Path

import msgspec

from quality_pipeline.config import Count
from quality_pipeline.digests import digest
from quality_pipeline.errors import UsageError
from quality_pipeline.evals.ranking.queries import GoldenQuery
from quality_pipeline.evals.ranking.text_files import read_lines
from quality_pipeline.scoring.checks.outcome import CheckResult, Status

CHECK = "mrr_baseline"
HOW_TO_UPDATE = "run with --update-baseline and commit the file"
_ROUNDING = 1e-12
_NAMED_FALLS = 5

Ranks = dict[str, Count | None]  # of the first relevant result, by `key_of` its query


class Baseline(msgspec.Struct, frozen=True):
    k: Count
    mrr: float  # for whoever reads the diff; comparisons use the ranks
    first_relevant_rank: Ranks


def key_of(query: GoldenQuery) -> str:
    """A query whose words or answers were edited is another query."""
    return f"{query.case_id[:80]} #{digest([query.case_id, query.query, sorted(query.relevant)])}"


def read_baseline(path: Path) -> Baseline:
    try:
        return msgspec.json.decode("".join(read_lines(path)), type=Baseline)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is not a baseline ({error}): {HOW_TO_UPDATE}.") from None


def write_baseline(path: Path, k: int, ranks: Ranks, left_out: Collection[GoldenQuery]) -> None:
    """The queries that this run left out keep their ranks."""
    if left_out and path.exists():
        before = read_baseline(path)
        if before.k != k:
            raise UsageError(f"{path} was made at k = {before.k}: update it without --tag.")
        kept = before.first_relevant_rank.keys() & map(key_of, left_out)
        ranks = ranks | {key: before.first_relevant_rank[key] for key in kept}
    baseline = Baseline(k, round(_mrr(ranks.values()), 6), dict(sorted(ranks.items())))
    draft = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(baseline)) + b"\n")
        draft.replace(path)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}") from None


def compare(
    baseline: Baseline, k: int, ranks: Ranks, names: dict[str, str], tolerance: float
) -> tuple[CheckResult, dict[str, float]]:
    """The check and its figures, which are over the queries that both have."""
    before = baseline.first_relevant_rank
    common = [key for key in ranks if key in before]
    if baseline.k != k or not common:
        why = f"was made at k = {baseline.k}" if baseline.k != k else "has none of these queries"
        return CheckResult(CHECK, "failed", reason=f"the baseline {why}: {HOW_TO_UPDATE}"), {}
    was, now = _mrr(before[key] for key in common), _mrr(ranks[key] for key in common)
    has_fallen = now < was - tolerance - _ROUNDING
    reason = f"MRR {'fell' if has_fallen else 'went'} from {was:.4f} to {now:.4f}"
    reason += f" (queries compared: {len(common):,} of {len(ranks):,})"
    if has_fallen:
        changes = {key: _mrr([ranks[key]]) - _mrr([before[key]]) for key in common}
        worst = sorted((key for key in common if changes[key] < 0), key=changes.__getitem__)
        reason += "; largest falls: " + ", ".join(
            f"{names[key]} (rank {before[key]} to {ranks[key] or 'none'})"
            for key in worst[:_NAMED_FALLS]
        )
    expected = f"at least {was - tolerance:.4f}"
    status: Status = "failed" if has_fallen else "passed"
    check = CheckResult(CHECK, status, now, reason, expected, f"{now:.4f}")
    return check, {"baseline_mrr": was, "mrr_change": now - was}


def _mrr(ranks: Iterable[int | None]) -> float:
    reciprocals = [1 / rank if rank else 0.0 for rank in ranks]
    return fsum(reciprocals) / len(reciprocals)
