-- One row for each judge version, and for each with a subject, day, or model and prompt version.
with pooled as (
    select
        case
            when grouping(day) = 0 then 'trend'
            when grouping(surface) = 0 then 'coverage'
            when grouping(model) = 0 then 'versions'
            else 'judge'
        end as section,
        day,
        app,
        surface,
        model,
        prompt_version,
        judge_version,
        sum(turns)::bigint as turns,
        sum(graded)::bigint as graded,
        sum(skipped)::bigint as skipped,
        sum(errors)::bigint as errors,
        sum(pending)::bigint as pending,
        sum(graded) / nullif(sum(synthesis_turns), 0) as coverage,
        weighted_avg(faithfulness_mean, faithfulness_n) as faithfulness,
        sum(faithfulness_squares) as faithfulness_squares,
        weighted_avg(context_precision_mean, context_precision_n) as context_precision,
        sum(context_precision_n)::bigint as context_precision_n,
        sum(context_precision_squares) as context_precision_squares,
        weighted_avg(answer_relevancy_mean, answer_relevancy_n) as answer_relevancy,
        sum(answer_relevancy_n)::bigint as answer_relevancy_n,
        sum(answer_relevancy_squares) as answer_relevancy_squares,
        weighted_avg(ungrounded_share, graded) as ungrounded_share,
        weighted_avg(refusal_rate, synthesis_turns) as refusal_rate,
        weighted_avg(no_context_rate, synthesis_turns) as no_context_rate,
        sum(cost_usd) as cost_usd,
        max(day) filter (where graded > 0) as last_day
    from daily_aggregates
    where
        fits(app, $app) and fits(surface, $surface)
        and fits(model, $model) and fits(prompt_version, $prompt_version)
    group by grouping sets (
        (judge_version),
        (judge_version, day),
        (judge_version, app, surface),
        (judge_version, app, model, prompt_version)
    )
)

select
    * exclude (faithfulness_squares, context_precision_squares, answer_relevancy_squares),
    plus_four_low(graded, faithfulness, faithfulness_squares) as faithfulness_low,
    plus_four_high(graded, faithfulness, faithfulness_squares) as faithfulness_high,
    plus_four_low(context_precision_n, context_precision, context_precision_squares)
        as context_precision_low,
    plus_four_high(context_precision_n, context_precision, context_precision_squares)
        as context_precision_high,
    plus_four_low(answer_relevancy_n, answer_relevancy, answer_relevancy_squares)
        as answer_relevancy_low,
    plus_four_high(answer_relevancy_n, answer_relevancy, answer_relevancy_squares)
        as answer_relevancy_high
from pooled
order by day, app, surface, model, prompt_version, judge_version
