-- One row for each turn that is rated, flagged by a guard, disputed, scored low or unbacked.
with rated as (
    select
        turn_key,
        bool_or(rating = 'down') as is_down,
        bool_or(rating = 'up') as is_up,
        list(reason order by time) filter (where reason is not null) as rating_reasons,
        max(time) filter (where source != 'log') as rated_at
    from ratings
    group by turn_key
),

reasoned as (
    select
        turns.turn_key,
        turns.turn_id,
        turns.app,
        turns.time,
        turns.guard_flags,
        rated.rating_reasons,
        judged.faithfulness,
        judged.claim_risk,
        rated.rated_at,
        turns.rating as logged_rating,
        list_filter([
            if(rated.is_down, 'rated_down', null),
            if(len(turns.guard_flags) > 0, 'guard', null),
            if(judged.has_dispute, 'disputed', null),
            if(judged.faithfulness < $ungrounded_floor, 'low_score', null),
            if(judged.risk is null and judged.claim_risk >= $doubtful_from, 'no_evidence', null),
            if(rated.is_up, 'rated_up', null)
        ], lambda why: why is not null) as why  -- noqa: RF02
    from extracted_turns as turns
    left join judged_scores as judged on turns.turn_key = judged.turn_key
    left join rated on turns.turn_key = rated.turn_key
    where fits(turns.app, $app) and fits(turns.turn_key, $turn_key)
),

-- A rating brings a dismissed turn back: one given later, or one that the log did not hold then.
marked as (
    select
        reasoned.* exclude (logged_rating),  -- noqa: RF02
        dismissals.time is not null
        and coalesce(reasoned.rated_at <= dismissals.time, true)
        and coalesce(reasoned.logged_rating = dismissals.logged_rating, true) as is_dismissed
    from reasoned
    left join stored.dismissals on reasoned.turn_key = dismissals.turn_key
    where len(reasoned.why) > 0
)

select *
from marked
where coalesce(is_dismissed = $dismissed, true)
