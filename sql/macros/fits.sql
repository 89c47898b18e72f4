-- Whether a label passes a filter. Null lets all pass, and '(none)' the rows without the label.
create macro fits(label, wanted) as
coalesce(coalesce(label, '(none)') = wanted, true)
