-- The upper end of the interval of a metric's entry in a stored aggregate.
create macro mean_high(sums) as
plus_four_high(sums['n'], sums['mean'], sums['squares'])
