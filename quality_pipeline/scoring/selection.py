"""Which turns are not scored, and why."""

from __future__ import annotations

from quality_pipeline.config import ScorerSettings, SelectSettings
from quality_pipeline.extract.selection import is_selected
from quality_pipeline.lazy_polars import pl
from quality_pipeline.records import OWN_CALL_TAG

NO_CLAIMS = "no_claims"
NOT_LOGGED, NOT_RETRIEVED = "no_context_logged", "no_context_retrieved"
OTHER_LANGUAGE = "other_language"
TEXT_EXPIRED = "text_expired"
EARLIER_READING = (
    "This result is for an earlier reading of the record: an upgrade or an erasure has changed the "
    "turn's text since, so its claims and evidence may not match what is shown. "
    "`quality rejudge --from {day} --to {day}` judges the present text."
)

# How a verdict's `evidence_kind` reads after "from".
EVIDENCE_KINDS = {
    "context": "a context",
    "tool_result": "a tool's result",
    "instructions": "the instructions",
    "earlier_turn": "an earlier turn's evidence",
    "user": "the user's own words",
}
REASONS = {
    "own_call": "a call made by this tool, which a gateway logged",
    "planning_call": "not an answer to the user",
    "incomplete_trace": "the trace waits for its root span, its answer or a quiet period",
    "not_selected": "the select settings in quality.toml leave this turn out",
    "provider_error": "the model's provider returned an error",
    "incomplete_answer": "the stream was cut off",
    "no_final_answer": "the record ends before the bot has answered",
    "parse_failed": "the record could not be read as a turn",
    "blank_answer": "the answer is empty",
    "refusal": "the bot declined to answer",
    "clarifying_question": "the bot asked the user something back",
    "no_context_retrieved": "retrieval found nothing",
    "no_context_logged": "the log holds no contexts; the markers or columns settings in "
    "quality.toml say where to find them",
    "no_contexts": "it was graded on other evidence, and has no contexts to rank",
    OTHER_LANGUAGE: "the answer is in another language than its evidence, which only an LLM judge "
    "can compare",
    NO_CLAIMS: "the answer asserts nothing",
    "judge_disabled": "the judge is switched off in quality.toml",
    "not_sampled": "only a sample of the turns is scored (sample_rate in quality.toml)",
    TEXT_EXPIRED: "the text passed its retention period before the turn was judged",
    "invalid_reply": "the judge's reply did not fit the schema",
    "truncated": "the judge's reply was cut off; raise max_output_tokens in quality.toml",
    "judge_declined": "the judge or its filter refused the turn",
    "too_long": "the turn exceeds one of the judge's size limits",
    "server_error": "the judge's server kept failing",
    "request_rejected": "the judge's server turned the request down",
    "missing_from_batch": "the batch's results have no line for the turn",
    "no_question": "the log holds no question",
    "not_applicable": "the criterion does not apply to the turn",
    "cannot_evaluate": "the turn lacks what a check reads",
    "function_failed": "your function raised, hung, crashed or returned no score",
    "scorer_raised": "the scorer failed on the turn",
    "judge_raised": "an offline judge failed on the turn",
}


# Over `extracted_turns`: a condition, and its reason.
Rules = list[tuple["pl.Expr", "pl.Expr"]]


def first_reason(rules: Rules) -> pl.Expr:
    return pl.coalesce(pl.when(applies).then(reason) for applies, reason in rules)


def left_out(*filters: SelectSettings | ScorerSettings) -> pl.Expr:
    """Why a turn of live traffic is not one to score; null if it is."""
    return first_reason(
        [
            (pl.col("tags").list.contains(OWN_CALL_TAG), pl.lit("own_call")),
            (~pl.col("is_synthesis"), pl.lit("planning_call")),
            (~is_selected(*filters), pl.lit("not_selected")),
        ]
    )


def no_answer_rules() -> Rules:
    """The ways in which a turn has no whole answer."""
    unread = pl.concat_str(pl.lit("parse_failed"), "parse_error", separator=": ", ignore_nulls=True)
    return [
        (~pl.col("is_complete"), pl.lit("incomplete_trace")),
        (pl.col("failure").is_not_null(), pl.col("failure")),
        (~pl.col("parse_ok"), unread),
        (~pl.col("has_answer"), pl.lit("blank_answer")),
    ]


def unscored_skip_reason(*, is_enabled: bool, sample_rate: float) -> pl.Expr:
    """The reasons that take no score away, and so apply only to a turn that has none."""
    if not is_enabled:
        return pl.lit("judge_disabled")
    # By the key's hash, so that a higher rate only adds turns, and scorers' samples overlap.
    draw = pl.col("turn_key").str.slice(0, 8).str.to_integer(base=16) / 16**8
    return pl.when(draw >= sample_rate).then(pl.lit("not_sampled"))
