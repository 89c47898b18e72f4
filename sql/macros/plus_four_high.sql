-- The upper end of the plus-four interval; null without judged.
create macro plus_four_high(n, mean, squares) as
case
    when n > 0
        then greatest(mean, least(1, (mean * n + 2) / (n + 4) + plus_four_margin(n, mean, squares)))
end
