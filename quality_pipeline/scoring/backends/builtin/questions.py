"""Whether "Yes" or "No" can answer a question."""

import re

_OPEN = re.compile(
    r"(?:^|[.?!,:;¿] ?|\b(?:tell me|know|explain|and|so|but) )"
    r"(?:(?:in|on|at|for|by|to|from|until) )?"
    r"(?:what|which|who|whom|whose|why|how|(?:when|where)(?! (?:i|we|you|my)\b)"
    r"|qué|cuál|cuándo|cuánt\w{1,2}|cómo|dónde|quel\w{0,3}|quand|combien|comment|pourquoi|où"
    r"|wie|wann|wo|warum|welche\w?|qual|quanto\w?|quando|что|как|когда|где|сколько)\b"
    r"|什么|多少|多久|怎么|哪|何|いつ|どこ|いくら"
)
_POLAR = re.compile(
    r"[?？؟吗]|か。?$|\b(?:whether|if)\b"
    r"|^(?:is|are|am|was|were|do|does|did|can|could|will|would|should|may|must|has|have)\b"
)


def is_yes_no_question(question: str) -> bool:
    text = question.strip().lower()
    return bool(_POLAR.search(text)) and not _OPEN.search(text)
