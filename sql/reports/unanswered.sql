-- One row for each question that was refused or left without context, however it was typed.
with unanswered as (
    select
        turn_id,
        app,
        turn_key,
        refusal,
        left(question, 200) as question,
        trim(regexp_replace(lower(question), '[^\pL\pM\pN]+', ' ', 'g')) as wording,
        coalesce(len(contexts) = 0, false) as retrieved_nothing
    from extracted_turns
    where
        parse_ok
        and failure is null
        and (refusal or len(contexts) = 0)
        and ($app is null or app = $app)
)

select
    arg_min(question, turn_key) as question,
    app,
    count(*) as turns,
    count(*) filter (where refusal) as refused,
    count(*) filter (where retrieved_nothing) as no_context,
    arg_min(turn_id, turn_key) as turn_id
from unanswered
where wording != ''
group by app, wording
order by turns desc, wording asc, app asc
