-- One row for each run, case, repeat and check. passed is null when there is no bar or no score.
-- status is passed, failed, scored, skipped or error. check_name is target if there was no answer.
-- turn counts from 1, and is null unless the check is on one turn of a conversation.
select
    * exclude (position),
    case status when 'passed' then true when 'failed' then false end as passed
from stored.eval_results
