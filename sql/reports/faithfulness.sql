-- One row for each turn that its app's latest judge graded, since versions do not compare.
select
    turn_key,
    faithfulness
from judged_scores
where faithfulness is not null
qualify judge_version = arg_max(judge_version, (day, judged_at)) over (partition by app)
