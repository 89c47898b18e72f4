-- One row for each turn, with what makes it bad. A record that could not be read is no fault of
-- the bot's, and neither is a judge's error.
with rated_down as (
    select distinct turn_key
    from ratings
    where rating = 'down'
),

judged as (
    select
        turn_key,
        batch,
        judge_version,
        judge_status,
        of_earlier_reading,
        metrics[1]['value'] as faithfulness,
        metrics[5]['value'] as claim_risk
    from stored.current_scores
    where scorer = 'groundedness'
)

select
    turns.turn_key,
    judged.batch as score_batch,
    judged.judge_version,
    judged.of_earlier_reading,
    coalesce(judged.judge_status = 'ok', false) as is_graded,
    case
        when turns.failure is not null or (turns.parse_ok and not turns.has_answer) then 'failed'
        when turns.refusal then 'refused'
        when judged.judge_status = 'ok' and judged.faithfulness < $ungrounded_floor
            then 'ungrounded'
        when
            judged.judge_status = 'skipped' and turns.context_logged and not turns.had_context
            and judged.claim_risk >= $doubtful_from then 'ungrounded'
        when rated_down.turn_key is not null then 'rated_down'
    end as problem
from stored.extracted_turns as turns
left join judged on turns.turn_key = judged.turn_key
left join rated_down on turns.turn_key = rated_down.turn_key
