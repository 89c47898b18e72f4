-- One row for each metric in metric_values that may have moved. One that has had only one value,
-- such as a signal that never shows, cannot have.
select metric
from metric_values
group by metric
having min(value) < max(value)
order by metric
