-- One metric's entry in a stored aggregate's list; null if it has none.
create macro sums_of(entries, wanted) as
list_filter(entries, lambda entry: entry['metric'] = wanted)[1]  -- noqa: RF02
