-- One row for each turn, with what the list shows, filters and sorts by.
select
    turns.turn_key,
    turns.turn_id,
    turns.day,
    members.conversation_id,
    turns.app,
    turns.surface,
    turns.model,
    turns.prompt_version,
    turns.time,
    turns.rating,
    turns.latency_ms,
    turns.cost_usd,
    turns.tags,
    turns.sources,
    judged.reason,
    judged.faithfulness,
    judged.answer_relevancy,
    judged.context_precision,
    judged.risk,
    judged.claim_risk,
    judged.has_dispute,
    diagnosed.cause,
    placed.topic_id,
    diagnosed.turn_key is not null as is_diagnosed,
    coalesce(judged.judge_status, 'pending') as judge_status,
    if(length(turns.question) > 200, left(turns.question, 199) || '…', turns.question)
        as question_preview,
    list_transform(turns.tool_outcomes, lambda used: used.name) as tools,  -- noqa: RF01
    turns.is_synthesis and turns.is_complete and turns.refusal as is_refused,
    turns.is_synthesis and turns.is_complete and turns.parse_ok
    and turns.failure is null and not turns.had_context as lacks_context
from stored.extracted_turns as turns
left join judged_scores as judged on turns.turn_key = judged.turn_key
left join stored.conversations as members on turns.turn_key = members.turn_key
left join stored.causes as diagnosed on turns.turn_key = diagnosed.turn_key
left join stored.turn_topics as placed on turns.turn_key = placed.turn_key
