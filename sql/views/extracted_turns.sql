-- One row for each turn, planning calls included.
select
    *
    exclude (
        has_answer, context_logged, sources, has_one_score, tool_outcomes, own_scores,
        background_hash, evidence_hash, arrival, record_hash, content_hash, size, batch,
        planned_calls, earlier_tool_calls, call_count, is_undated, is_closing,
        is_of_transcript, trail, depth, exchange_hash, step_hash,
        span_id, response_id, environment, session_is_inferred
    )
    replace (metadata::json as metadata)
from stored.extracted_turns
