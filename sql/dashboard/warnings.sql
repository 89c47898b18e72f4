-- One row for each warning, newest first. One that is about no one app passes every filter.
select *
from warnings
where fits(app, $app) or (evidence ->> '$.scope.app') is null
order by day desc, severity asc, rule asc, subject asc
limit $size
