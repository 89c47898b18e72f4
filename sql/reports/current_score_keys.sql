-- One row for each turn and scorer: the commit that wrote its present outcome.
select
    turn_key,
    scorer,
    batch
from stored.current_scores
