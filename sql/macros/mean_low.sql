-- The lower end of the interval of a metric's entry in a stored aggregate.
create macro mean_low(sums) as
plus_four_low(sums['n'], sums['mean'], sums['squares'])
