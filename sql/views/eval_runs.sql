-- One row for each run of a suite on one variant.
-- experiment is the suite's name. status is passed or failed for a gate, and done for a trend.
-- cost_usd is that of the answers, and metrics is JSON.
select * replace (metrics::json as metrics)
from stored.eval_runs
