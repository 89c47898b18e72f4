-- One row for each row of judged_scores, with what that table's checks and figures read.
select
    turn_key,
    day,
    judge_status,
    judge_version,
    faithfulness,
    reason
from judged_scores
