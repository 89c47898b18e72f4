-- One row for each turn that passes the filters, with the judge's risk if it has given one.
select
    turns.turn_key,
    judged.judge_version,
    coalesce(judged.risk, judged.claim_risk) as risk,
    judged.faithfulness < 1 as is_flagged
from stored.extracted_turns as turns
left join judged_scores as judged on turns.turn_key = judged.turn_key
where
    fits(turns.app, $app) and fits(turns.surface, $surface)
    and fits(turns.model, $model) and fits(turns.prompt_version, $prompt_version)
    and ($tag is null or list_contains(turns.tags, $tag))
