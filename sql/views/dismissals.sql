-- One row for each turn that was dismissed from the inbox.
select * exclude (logged_rating)
from stored.dismissals
