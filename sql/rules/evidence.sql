-- One row for each wanted window or baseline and each cause in it, and one for all its turns:
-- how much of its metric's badness those turns hold, and of a window the worst of them.
with wanted as (
    select unnest($wanted, recursive := true)  -- noqa: AL03
),

wanted_days as (
    select
        * exclude (days),
        unnest(days) as day
    from wanted
),

marked as (
    select *
    from conversation_signals
    where $has_scores  -- else this is not read at all
),

-- A conversation's figure stands under its first reply. Its example is the turn that shows it.
showing as (
    select
        marked.conversation_key,
        marked.signal,
        first(marked.turn_id order by marked.position, marked.turn_id) as turn_id,
        first(turns.found_part order by marked.position, marked.turn_id) as found_part
    from turn_figures as turns
    right join marked on turns.turn_key = marked.turn_key  -- noqa: CV08
    group by marked.conversation_key, marked.signal
),

given as (
    select metric_values.*
    from metric_values
    semi join wanted on metric_values.metric = wanted.metric
),

shown as (
    select
        wanted.number,
        wanted.is_baseline,
        wanted.bad_above,
        coalesce(showing.found_part, turns.found_part) as found_part,
        if(coalesce(wanted.tag, wanted.source) is null, null, turns.topic) as topic,
        coalesce(showing.turn_id, given.wrong_turn_id, turns.turn_id) as turn_id,
        turns.time,
        turns.no_context_rate,
        case if(wanted.is_score, '', wanted.metric)
            when '' then given.badness
            when 'faithfulness' then 1 - turns.faithfulness
            when 'ungrounded_share' then 1 - turns.faithfulness
            when 'answer_relevancy' then 1 - turns.answer_relevancy
            when 'context_precision' then 1 - turns.context_precision
            when 'refusal_rate' then turns.refusal_rate
            when 'no_context_rate' then turns.no_context_rate
            when 'answered_without_context_rate' then turns.answered_without_context_rate
            when 'parse_failure_rate' then turns.parse_failure_rate
            when 'provider_failure_rate' then turns.provider_failure_rate
            when 'throttled_calls' then list_contains(turns.signals, 'throttled')::int
            when 'rerank_events' then list_contains(turns.signals, 'rerank_uniform')::int
            when 'uniform_share' then turns.has_one_score::int
            when 'judge_errors' then (turns.judge_status = 'error')::int
            when 'judge_disputes' then turns.has_dispute::int
            when 'tool_error_rate'
                then list_contains(turns.tool_outcomes, { name: wanted.tool, failed: true })::int
        end as badness
    from turn_figures as turns
    inner join wanted_days as wanted
        on turns.day = wanted.day and turns.time < wanted.before and turns.time >= wanted.since
    left join given
        on turns.turn_key = given.turn_key and wanted.metric = given.metric
    left join showing
        on given.conversation_key = showing.conversation_key and given.metric = showing.signal
    where
        coalesce(wanted.app = turns.app, true)
        and coalesce(wanted.surface = coalesce(turns.surface, ''), true)
        and coalesce(wanted.model = coalesce(turns.model, ''), true)
        and coalesce(wanted.prompt_version = coalesce(turns.prompt_version, ''), true)
        and coalesce(
            wanted.judge_version = if(wanted.is_score, given.version, turns.judge_version), true
        )
        and (wanted.tag is null or list_contains(turns.tags, wanted.tag))
        and (wanted.source is null or list_contains(turns.sources, wanted.source))
        and (wanted.topic is null or wanted.topic::text = turns.topic)
),

-- Summed once, and then rolled up, since a rollup over the turns would read them four times.
sums as (
    select
        number,
        is_baseline,
        found_part,
        topic,
        count(*) as turns,
        count(*) filter (where badness > bad_above) as bad_turns,
        sum(badness) as badness,
        count(*) filter (where no_context_rate = 1) as empty_turns,
        max(row(badness, time, turn_id), $size)
        filter (where badness > 0 and not is_baseline) as worst
    from shown
    where badness is not null
    group by number, is_baseline, found_part, topic
),

parts as (
    select
        * exclude (found_part),
        unnest([found_part, 'all']) as part
    from sums
),

by_topic as (
    select
        number,
        is_baseline,
        part,
        topic,
        sum(turns) as turns,
        sum(bad_turns) as bad_turns,
        sum(badness) as badness,
        sum(empty_turns) as empty_turns,
        flatten(list(worst)) as worst
    from parts
    group by number, is_baseline, part, topic
)

select
    number,
    is_baseline,
    part,
    sum(turns)::bigint as turns,
    sum(bad_turns)::bigint as bad_turns,
    sum(badness) as badness,
    sum(empty_turns)::bigint as empty_turns,
    list({ key: topic, value: turns::bigint } order by topic)
    filter (where topic is not null) as by_topic,
    list_transform(
        list_slice(list_reverse_sort(flatten(list(worst))), 1, $size),
        lambda turn: turn[3]  -- noqa: RF02
    ) as turn_ids
from by_topic
group by number, is_baseline, part
