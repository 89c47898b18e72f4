-- One row for each UTC day on which an LLM judge was called.
-- cost_usd includes the answers of replays, and is 0 when no prices are set.
select *
from stored.judge_spend
