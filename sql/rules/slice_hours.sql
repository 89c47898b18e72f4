-- One row for each hour, judge and slice of an app, with the sums of groundedness and the rates.
select
    hour,
    judge_version,
    app,
    surface,
    model,
    prompt_version,
    tag,
    source,
    topic,
    max(judged_at) as judged_at,
    moments(faithfulness) as faithfulness,
    moments(answer_relevancy) as answer_relevancy,
    moments(context_precision) as context_precision,
    moments(refusal_rate) as refusal_rate,
    moments(no_context_rate) as no_context_rate,
    moments(answered_without_context_rate) as answered_without_context_rate,
    moments(parse_failure_rate) as parse_failure_rate,
    moments(provider_failure_rate) as provider_failure_rate
from stored.turn_slices
group by hour, judge_version, app, surface, model, prompt_version, tag, source, topic
