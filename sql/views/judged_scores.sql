-- One row for each turn: its newest score for groundedness, with a column for each metric.
select
    turn_id,
    day,
    app,
    judge_version,
    judge_status,
    reason,
    metrics[1]['value'] as faithfulness,
    metrics[2]['value'] as context_precision,
    metrics[3]['value'] as answer_relevancy,
    metrics[4]['value'] as risk,
    metrics[5]['value'] as claim_risk,
    question_preview,
    claims,
    evidence_kinds,
    has_dispute,
    if(of_earlier_reading, null, useful_contexts) as useful_contexts,
    judged_at,
    turn_key,
    of_earlier_reading
from stored.current_scores
where scorer = 'groundedness'
