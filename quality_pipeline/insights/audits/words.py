"""An audit's sentences, which the terminal, the pages and the report share."""

from collections.abc import Iterator

from quality_pipeline.insights.audits.estimate import Rate
from quality_pipeline.insights.audits.records import Audit
from quality_pipeline.records import Json

TRUE_RATE, LLM_RATE = "True rate of unsupported answers", "The LLM's flag rate"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float, width: float = 1.0) -> str:
    """In whole points, unless they would hide an interval of this width, or a rare kind."""
    is_fine = 0 < width < 0.03 or 0 < min(share, 1 - share) < 0.01
    return f"{share:.{int(is_fine)}%}".replace(".0%", "%")


def true_rate(rate: Rate) -> str:
    figure, interval = _figures(rate)
    labels = counted(rate.labels, "label")
    return f"{figure} of answers had an unsupported claim ({interval}), from {labels}."


def llm_flag_rate(rate: Rate) -> str:
    figure, interval = _figures(rate)
    return (
        f"{LLM_RATE} is {figure} ({interval}), from {counted(rate.labels, 'answer')} that it read. "
        "It may be far from what people would find."
    )


def scope(audit: Audit) -> str:
    days = " to ".join(map(str, dict.fromkeys((audit.first_day, audit.last_day))))
    filters = (f"{name.replace('_', ' ')} {value}" for name, value in audit.filters.items())
    return ", ".join([counted(audit.answers, "answer"), days, *filters])


def passed_over(count: int, low: float, high: float) -> str:
    return (
        f"The labels pass over {counted(count, 'drawn answer')}. Skipping or choosing answers "
        f"biases the rate: depending on those, it may be anywhere from {percent(low)} to "
        f"{percent(high)}."
    )


def halving(result: Json) -> str | None:
    if not (more := result["more_to_halve"]):
        return None
    return f"About {counted(more, 'more label')} would halve the interval."


def agreement(pair: Json) -> str:
    kappa = (
        "Kappa needs labels of both kinds."
        if pair["kappa"] is None
        else f"Kappa is {pair['kappa']:.2f}, where 0 is chance and 1 is perfect."
    )
    return (
        f"{' and '.join(pair['reviewers'])} agree on {pair['agreed']:,} of "
        f"{counted(pair['answers'], 'answer')} ({percent(pair['share'])}). {kappa}"
    )


def notes(audit: Audit, erased: int, expired: int) -> Iterator[str]:
    """What a reader should know of the answers that the figure is about."""
    if audit.unscored:
        yield (
            f"The judge had given no risk to {counted(audit.unscored, 'answer')}, such as refusals "
            "and those that it failed on or had not reached. They had the same chance to be "
            "drawn, and only their labels speak for them."
        )
    if audit.judges > 1:
        yield (
            f"{audit.judges} versions of the judge scored these answers. Each risk is compared "
            "only with those of its own version."
        )
    if erased:
        yield f"Erasure has removed {counted(erased, 'drawn answer')}, with any labels."
    if expired:
        yield (
            f"The text of {counted(expired, 'drawn answer')} expired under [retention] before "
            "anyone labelled it."
        )


def _figures(rate: Rate) -> tuple[str, str]:
    estimate, low, high = (percent(share, rate.high - rate.low) for share in rate[:3])
    return estimate, f"{low} to {high}" if rate.more_to_halve else "every answer counted"
