-- One row for each reply in turn_figures and each slice that holds it. A null is a condition that
-- the slice lacks.
with answers as (
    select *
    from turn_figures
    where is_reply
),

-- Each choice among surface, model and prompt version, as three bits.
by_release as (
    select
        answers.* exclude (topic) replace (  -- noqa: RF02
            if(choices.bits & 1 > 0, answers.surface, null) as surface,
            if(choices.bits & 2 > 0, answers.model, null) as model,
            if(choices.bits & 4 > 0, answers.prompt_version, null) as prompt_version
        )
    from answers
    cross join range(8) as choices (bits)
    where
        (choices.bits & 1 = 0 or answers.surface is not null)
        and (choices.bits & 2 = 0 or answers.model is not null)
        and (choices.bits & 4 = 0 or answers.prompt_version is not null)
),

labelled as (
    select
        * exclude (surface, model, prompt_version, topic),
        unnest(tags) as tag
    from answers
    union all by name
    select
        * exclude (surface, model, prompt_version, topic),
        unnest(sources) as source
    from answers
    union all by name
    select * exclude (surface, model, prompt_version)
    from answers
    where topic is not null
),

-- Sources can be as many as turns, so each day keeps only an app's busiest labels of each kind.
-- An app's topics are limited in number, so every large one is kept too.
common_labels as (
    select
        app,
        tag,
        source,
        topic,
        day
    from labelled
    group by app, tag, source, topic, day
    having count(*) >= 3
    qualify
        row_number() over (
            partition by app, day, tag is null, source is null
            order by count(*) desc, tag asc, source asc, topic asc
        ) <= 100
        or (topic is not null and count(*) >= 50)
)

select * from by_release
union all by name
select labelled.*
from labelled
semi join common_labels
    on
        labelled.app = common_labels.app
        and labelled.day = common_labels.day
        and labelled.tag is not distinct from common_labels.tag
        and labelled.source is not distinct from common_labels.source
        and labelled.topic is not distinct from common_labels.topic
