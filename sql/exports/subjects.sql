-- Each turn and conversation in a range of turn keys, with its place in its trace and our scores.
-- A score's stamp changes when it must be sent again.
with places as (
    select
        turn_key,
        turn_id,
        app,
        time,
        session_id,
        trace_id,
        span_id,
        response_id,
        environment,
        session_is_inferred
    from stored.extracted_turns
    where turn_key >= $first_key and turn_key < $end_key
),

subjects as (
    select
        * exclude (session_is_inferred),
        'turn' as level,
        turn_key as subject_key,
        turn_id as subject_id,
        false as is_of_session,
        false as is_open,
        false as has_logged_outcome
    from places
    union all by name
    select
        places.* exclude (session_is_inferred, span_id, response_id),  -- noqa: RF02
        'conversation' as level,
        wholes.conversation_key as subject_key,
        wholes.conversation_id as subject_id,
        coalesce(
            wholes.conversation_id = places.session_id and not places.session_is_inferred, false
        ) as is_of_session,
        coalesce(epoch(wholes.closes_at) >= $open_from::double, false) as is_open,  -- noqa: RF02
        wholes.logged_outcome is not null as has_logged_outcome
    from stored.conversations as wholes
    inner join places on wholes.turn_key = places.turn_key
    where wholes.content_hash is not null
),

ours as (
    select
        subjects.subject_key,
        scores.metric,
        scores.status,
        scores.value,
        scores.scorer,
        scores.version,
        if($with_text and scores.status = 'ok', nullif(scores.explanation, ''), null)
            as explanation,
        if(subjects.is_of_session, subjects.session_id, subjects.trace_id) as place
    from scores
    inner join subjects
        on
            scores.turn_key = subjects.turn_key
            and scores.level = subjects.level
            and scores.subject_id = subjects.subject_id
    where
        scores.turn_key >= $first_key and scores.turn_key < $end_key
        and not list_contains($reported, scores.scorer)
        and not (scores.scorer = 'outcome' and subjects.has_logged_outcome)
        and (len($metrics::text[]) = 0 or list_contains($metrics::text[], scores.metric))
),

stamped as (
    select
        *,
        left(md5(concat(round(value * 1e9)::bigint, ' ', place)), 8)
        || coalesce(left(md5(explanation), 8), '') as stamp
    from ours
),

listed as (
    select
        subject_key,
        count(*) filter (where status = 'ok') as scored,
        array_to_string(
            list_sort(list(metric || '=' || stamp) filter (where status = 'ok')), ' '
        ) as stamps,
        list(struct_pack(metric, status, value, scorer, version, explanation)) as outcomes
    from stamped
    group by subject_key
)

select
    subjects.* exclude (turn_key, turn_id, has_logged_outcome),  -- noqa: RF02
    coalesce(listed.scored, 0) as scored,
    coalesce(listed.stamps, '') as stamps,
    listed.outcomes
from subjects
left join listed on subjects.subject_key = listed.subject_key
