-- One row for each reply, with its labels, its topic as it was placed and its cause, and no text.
select
    diagnosed.turn_key,
    diagnosed.turn_id,
    diagnosed.day,
    diagnosed.cause,
    diagnosed.problem,
    diagnosed.useful_sources,
    diagnosed.contradicted_sources,
    placed.topic_id,
    placed.similarity,
    placed.is_small_talk,
    turns.app,
    turns.surface,
    turns.model,
    turns.prompt_version,
    turns.tags,
    turns.sources,
    coalesce(diagnosed.is_graded, false) as is_graded,
    coalesce(placed.is_follow_up, false) as is_follow_up,
    placed.turn_key is null as is_pending,
    coalesce(turns.decision = 'clarify', false) as asks_back,
    hash(coalesce(members.conversation_key, turns.turn_key)) as conversation,
    hash(coalesce(nullif(turns.user_id, ''), members.conversation_key, turns.turn_key)) as person
from stored.causes as diagnosed
inner join stored.extracted_turns as turns on diagnosed.turn_key = turns.turn_key
left join stored.conversations as members on diagnosed.turn_key = members.turn_key
left join stored.turn_topics as placed on diagnosed.turn_key = placed.turn_key
