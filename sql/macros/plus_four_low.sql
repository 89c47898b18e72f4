-- The lower end of the plus-four interval; null without judged.
create macro plus_four_low(n, mean, squares) as
case
    when n > 0
        then least(mean, greatest(0, (mean * n + 2) / (n + 4) - plus_four_margin(n, mean, squares)))
end
