-- One row for each turn and scorer, with what the checks and figures of judged_scores read.
select
    turn_key,
    scorer,
    day,
    judge_status,
    judge_version,
    metrics[1]['value'] as faithfulness,
    reason
from stored.current_scores
