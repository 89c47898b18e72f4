-- One row for each day, app, surface, model, prompt version and judge version.
with outcomes as (
    select
        turns.*,
        judged.judge_status,
        judged.faithfulness,
        turns.is_synthesis and turns.is_complete as is_answer,
        turns.parse_ok and turns.failure is null and not turns.had_context as lacks_context,
        if(judged.judge_status = 'ok', judged.judge_version, $judge_version) as judge_version
    from stored.extracted_turns as turns
    left join judged_scores as judged on turns.turn_key = judged.turn_key
),

grouped as (
    select
        day,
        app,
        surface,
        model,
        prompt_version,
        judge_version,
        count(*) as turns,
        count(*) filter (where judge_status = 'ok') as graded,
        count(*) filter (where judge_status = 'skipped') as skipped,
        count(*) filter (where judge_status = 'error') as errors,
        count(*) filter (where judge_status is null) as pending,
        count(*) filter (where is_answer) as synthesis_turns,
        avg((faithfulness < $ungrounded_floor)::int) as ungrounded_share,
        avg(parse_ok::int) filter (where is_answer) as parse_ok_rate,
        avg(refusal::int) filter (where is_answer) as refusal_rate,
        avg(lacks_context::int) filter (where is_answer) as no_context_rate,
        avg((lacks_context and has_answer and decision is not distinct from 'answer')::int)
        filter (where is_answer) as answered_without_context_rate,
        avg((failure is not null)::int) filter (where is_answer) as failed_generation_rate,
        sum(cost_usd) as cost_usd,
        count(cost_usd) as costed_turns,
        quantile_cont(latency_ms, 0.5) filter (where is_answer) as latency_p50_ms,
        quantile_cont(latency_ms, 0.95) filter (where is_answer) as latency_p95_ms,
        max(time) as last_turn_time,
        max(time) filter (where judge_status = 'ok') as last_graded_time
    from outcomes
    group by all
),

listed as (
    select
        outcomes.day,
        outcomes.app,
        outcomes.surface,
        outcomes.model,
        outcomes.prompt_version,
        outcomes.judge_version,
        outcomes.time,
        judged.scorer,
        judged.judge_status,
        unnest(judged.metrics) as given,
        if(judged.scorer = 'groundedness', outcomes.judge_version, judged.judge_version) as version
    from stored.current_scores as judged
    inner join outcomes on judged.turn_key = outcomes.turn_key
),

summed as (
    select
        row(day, app, surface, model, prompt_version, judge_version) as slice,
        {
            scorer: scorer,
            metric: given['metric'],
            version: version,
            n: count(given['value']),
            mean: avg(given['value']),
            squares: sum(given['value'] * given['value']),
            skipped: count(*) filter (where given['value'] is null and judge_status != 'error'),
            errors: count(*) filter (where judge_status = 'error'),
            last_time: max(time) filter (where given['value'] is not null)
        } as sums
    from listed
    group by slice, scorer, given['metric'], version
),

by_slice as (
    select
        slice,
        list(sums order by sums) as metrics
    from summed
    group by slice
)

select
    grouped.*,
    by_slice.metrics
from grouped
left join by_slice
    on
        by_slice.slice is not distinct from row(
            grouped.day, grouped.app, grouped.surface, grouped.model, grouped.prompt_version,
            grouped.judge_version
        )
