-- One row for each turn, planning calls included.
select
    *
    exclude (
        has_answer, context_logged, sources, has_one_score, tool_outcomes, own_scores,
        background_hash, evidence_hash, arrival, record_hash, content_hash, size, batch
    )
    replace (metadata::json as metadata)
from stored.extracted_turns
