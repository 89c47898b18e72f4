"""The causes, and the codes for what shows them."""

from quality_pipeline.records import Cause

CAUSE_MEANINGS: dict[Cause, str] = {
    "retrieval": "Nothing that was retrieved answers the question.",
    "generation": "Something that was retrieved answers the question, and the answer ignored or "
    "bent it.",
    "tool": "A tool's call failed, and nothing else gave the answer.",
    "provider": "The model's provider gave an error, or an answer that was cut off.",
    "unclear": "The log does not show the cause.",
}

_REASONS: dict[Cause, dict[str, str]] = {
    "provider": {
        "provider_error": "The model's provider returned an error.",
        "cut_off": "The provider's answer was cut off.",
    },
    "tool": {"call_failed": "A tool's call failed, and no later call made it good."},
    "retrieval": {
        "nothing_retrieved": "Retrieval found nothing.",
        "off_the_question": "No context has enough of the question's key words to answer it.",
        "none_useful": "The LLM judge found no context that helps to answer the question.",
    },
    "generation": {
        "contradicted": "The answer contradicts a context that bears on the question.",
        "contradicted_elsewhere": "The answer contradicts the instructions or an earlier turn's "
        "evidence, where they bear on the question.",
        "ignored": "A context bears on the question, and the answer does not rest on it.",
        "bent": "The answer draws on the contexts, and says more than they do.",
        "needless_refusal": "The bot declined, though a context speaks of just what was asked.",
    },
    "unclear": {
        "no_answer": "The log has no answer, and no error that explains it.",
        "own_error": "The logged error is an exception in code, and no reply of the provider's.",
        "not_logged": "The log holds no contexts, or only their ids.",
        "no_question": "The message is small talk, asks for a person or names nothing to look for.",
        "in_instructions": "No context answers the question, but the instructions speak of it.",
        "other_language": "The question is in another language than its contexts.",
        "records_only": "The evidence is records, whose words do not show whether they answer.",
        "looks_sound": "A context bears on the question, and the judge found no fault that would "
        "explain the rating.",
        "weak_evidence": "The contexts are near the question, and may or may not answer it.",
        "unreadable": "The turn's text could not be compared with its contexts.",
        "text_expired": "The turn's text had expired before its cause was looked for.",
    },
}
REASON_MEANINGS = {code: said for reasons in _REASONS.values() for code, said in reasons.items()}
CAUSE_BY_REASON = {code: cause for cause, reasons in _REASONS.items() for code in reasons}
