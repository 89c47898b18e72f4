-- One row for each run, case and repeat that got an answer.
-- turn is JSON, and holds a conversation's turns under parts.
select * replace (turn::json as turn)
from stored.eval_answers
