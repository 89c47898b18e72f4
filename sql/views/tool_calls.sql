-- One row for each call of a tool, however many records repeat it.
-- error is null if it succeeded, and number counts from 1 within its turn.
with made as (
    select
        members.conversation_id,
        members.conversation_key,
        turns.turn_id,
        turns.turn_key,
        turns.app,
        turns.day,
        turns.time,
        turns.surface,
        turns.model,
        turns.prompt_version,
        if(
            turns.tool_calls is null,
            list_transform(turns.tool_outcomes, lambda used: {  -- noqa: RF02
                name: used['name'],  -- noqa: RF02
                arguments: null::text,
                result: null::text,
                error: if(used['failed'], '(expired)', null)  -- noqa: RF02
            }),
            turns.tool_calls || if(members.keeps_plan, turns.planned_calls, [])
        ) as calls
    from stored.extracted_turns as turns
    inner join stored.conversations as members on turns.turn_key = members.turn_key
    where members.rank is not null
),

listed as (
    select
        * exclude (calls),
        unnest(calls) as made_call,
        generate_subscripts(calls, 1) as number
    from made
)

select
    conversation_id,
    turn_id,
    turn_key,
    app,
    day,
    made_call['name'] as tool,
    made_call['arguments'] as arguments,
    made_call['error'] as error,
    made_call['result'] as result,
    number,
    time,
    surface,
    model,
    prompt_version,
    conversation_key
from listed
