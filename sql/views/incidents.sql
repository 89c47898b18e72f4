-- One row for each problem that a rule has found, from when it opened until it resolved.
-- status is open, acknowledged or resolved, and severity is the worst that it has had.
select * exclude (token) replace (evidence::json as evidence)
from stored.incidents
