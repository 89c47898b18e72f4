-- One row for each time that the rule judge_drift judged its fixed set of turns again.
select * exclude (turn_keys) replace (changed_turn_ids::json as changed_turn_ids)
from stored.drift_checks
