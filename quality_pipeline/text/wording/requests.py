"""Clauses that ask the user for something, or send them elsewhere."""

from quality_pipeline.text.wording.gaps import SOURCES
from quality_pipeline.text.wording.patterns import ADVERBS, FEW_WORDS, any_of, either

_POLITE = r"(?:please|kindly|just|simply|go ahead and|mind|if you (?:could|can|would))"
_TELL = either(
    "provide share specify clarify confirm describe rephrase elaborate verify paste type send "
    "pop drop enter attach upload state indicate reply choose select pick give supply list "
    "explain rate"
)
# "Send the form to the clerk" and "Enter it in the field" are instructions, which can be wrong.
_NOT_ELSEWHERE = (
    r"(?!.{0,80}\b(?:to the|to our|at (?:the|any|a)|in the (?!chat|box)|on the (?!account|booking"
    r"|order)"
    r"|by \w+ing"
    r"|from the (?!options|list)|with your \w+ \w+|within|before the|when you (?:arrive|apply))\b)"
)
_CLICK = r"(?:select|choose|pick|type|enter) (?!your|one|an? option|which|from|the (?:option|one))"

# Matched at a clause's start.
REQUEST = any_of(
    rf"(?:{_POLITE} ){{1,2}}{ADVERBS}(?!{_CLICK}){_TELL}(?:ing)?\b{_NOT_ELSEWHERE}",
    rf"(?:{_POLITE} |do ){{0,2}}{ADVERBS}(?:(?:tell|give|send|show|remind|walk|talk|drop"
    r"|ping)(?:ing)? (?:me|us)\b"
    r"|let(?:ting)? (?:me|us) (?:know|have)|take a moment to|keep me)",
    rf"(?:{_TELL}|drop|pop|post)\b.{{0,60}}\b(?:(?:here|below|above)(?:$| to continue)"
    r"|in(?:to)? (?:the|this) chat"
    r"|with me|so (?:that )?i)\b",
    r"(?:is (?:this|it) (?:about|for)|(?:do|did) you mean|are you (?:asking|referring))\b",
    r"send (?:over|through|across)\b|try (?:rephrasing|asking|describing)",
    r"(?:describe|rephrase|clarify|reply with) (?:the|your|what)\b",
    r"(?:could|can|would|will) you\b|(?:may|can|could) i (?:have|get|ask|take)",
    rf"(?:first )?(?:i|we)(?:'ll| will|'d| would)? {ADVERBS}(?:need|require) (?:you to (?:{_TELL}"
    r"|tell)"
    r"|to know|your\b"
    rf"|(?:a |some |the )?{FEW_WORDS}(?:details?|digits|information|info|id|number|name|reason"
    r"|context)\b"
    r"|.{0,60}(?:from you|to (?:proceed|continue|look|check|find|help|locate)))",
    r"it(?:'d| would| will) (?:\w+ly )?(?:help|be (?:\w+ )?(?:helpful|useful"
    r"|great))(?: me)? (?:to (?:know|have|see)|if you)",
    r".{0,60} would (?:\w+ly )?(?:be (?:\w+ )?(?:helpful|useful|great|handy)|help(?: me.*"
    r"| a lot)?)$",
    r"(?:por favor,? )?(?:ind[ií](?:que|ca)(?:me|nos)?\b|especifi|aclar[ae]|proporci[oó]n[ae]me"
    r"|d[ií](?:ga)?me\b"
    r"|facil[ií]t[ae]me|env[ií][ae]me)"
    r"|por favor,? (?:proporcion|inform|confirm|compart|envie|me )|necesito (?:su|tu|que)"
    r"|preciso d[oae]|me (?:informe|diga|envie)",
    r"(?:veuillez|merci de) (?:me |m'|nous |préciser|indiquer|confirmer)"
    r"|(?:dites|indiquez|donnez)-moi|j'ai besoin de",
    r"bitte (?:nennen|präzisieren|beschreiben|\w+ sie (?:mir|uns))"
    r"|(?:nennen|sagen|teilen) sie mir|ich (?:benötige|brauche)",
    r"(?:mohon|tolong) (?:sebutkan|jelaskan)|(?:请|麻烦)您?(?:提供|说明|告诉我|告知|问|描述)",
    r".{0,40}(?:教えてください|ですか|ますか|でしょうか)$",
)
# Matched at a clause's start: it prepares or follows a question back.
AROUND_QUESTION = any_of(
    r"(?:i(?:'m| am) not (?:\w+ )?sure|i (?:don't|do not) know) "
    r"(?:i understand|(?:what|which) (?:\w+ ){0,3}you(?:'re| are)? (?:mean|referring|asking))",
    r"i (?:don't|do not|didn't|did not) (?:quite )?(?:understand|catch)",
    r"just so you know$|(?:that|it) depends$|your question is (?:a bit )?(?:unclear|ambiguous)",
    r"(?:this|that) (?:(?:information )?(?:will|would) (?:help|allow|let) me|way,? i)"
    r"|i want to make sure",
    r"(?:just )?to (?:clarify|confirm|check|be sure)$",
)
_SEEK = (
    r"(?:contact|reach(?:ing)? out|consult|check(?:ing)? with|(?:speak|talk)(?:ing)? (?:to|with)"
    r"|seek"
    r"|get(?:ting)? in touch|(?:visit|check|refer)(?:ing)? .{0,60}(?:website|site"
    r"|documentation))(?:ing)?\b"
)
# Matched at a clause's start: advice to ask someone else, which says nothing of the subject.
REFERRAL = any_of(
    rf"(?:(?:i|we)(?:'d| would)? {ADVERBS}(?:recommend|suggest|advise"
    r"|encourage)(?: that)?(?: you)?(?: to)?"
    rf"|it(?:'s| is| would be| may be| might be) {ADVERBS}(?:best|recommended|advisable"
    r"|a good idea|wise) to"
    rf"|you (?:may|might) (?:want|wish|need) to) {_SEEK}",
    r"(?:please )?consult (?:with )?(?:an?|your) (?:\w+ ){0,3}(?:professional|advis[eo]r|expert"
    r"|specialist)\b",
    rf"{_SEEK}.{{0,60}} (?:would|may|might) be (?:the )?(?:best|advisable|helpful)",
)
# Matched at a clause's start. These go with a refusal: an offer, a pointer, or its reason.
POINTER = any_of(
    r"(?:if .{1,120}?,? |for .{1,80}?,? |in the meantime, |alternatively, |otherwise, )?"
    r"(?:please,? )?"
    r"(?:(?:you|they) (?:can|could|may|might|should|will|would)(?: also)?"
    r"(?: want to| need to| wish to)? "
    r"|i(?:'d| would| can only)? (?:\w+ly )?(?:recommend|suggest|advise|encourage)"
    r"(?: that)?(?: you)?(?: to)? "
    r"|it(?:'s| is| would be| may be| might be) (?:\w+ )?(?:best|recommended|advisable|helpful) to "
    r"|feel free to |(?:do not|don't) hesitate to |try |consider )?"
    r"(?:contact|reach(?:ing)? out|consult|ask|check|refer|visit|call|e-?mail|get in touch|rephras"
    r"|speak|talk|seek|search|try again|let me know|let us know"
    r"|(?:open|raise|submit) a)(?:e|ing)?\b",
    r"please (?:see|try|provide|share|write|look)\b",
    r"(?:if .{1,120}?,? )?(?:i|we)(?:'d| would|'ll| will|'m| am| can| could| may)\b.{0,30}?"
    r"\b(?:help|assist|connect|transfer|forward|escalate|put you|try|answer|look)",
    r"(?:our|the|a|your) .{0,40}?(?:team|support|agent|representative|doctor|desk|service)\b"
    r".{0,20}?\b(?:help|assist|advise|tell you|know|answer)",
    rf"(?:the {FEW_WORDS}{SOURCES}(?: provided| given)?|they|it) "
    r"(?:(?:only|mainly|primarily) (?:discuss|cover|mention|describe|provide|talk|focus|contain)"
    r"(?!\w* that)"
    r"|(?:do|does) not (?:mention|provide|specify|contain)|focus|discuss)",
    r"(?:more|additional|further) (?:\w+ ){0,3}(?:is|are|would be) (?:needed|required|necessary)",
    r".{0,60}?\b(?:contact[ae]r?|contactez|contacto|contato|consult[ae]r?|consultez|comuníque"
    r"|ayudar|aider|ajudar|wenden sie|kontaktier|helfen|hubungi|menghubungi|membantu|silakan)",
    r".{0,30}?(?:联系|聯繫|咨询|諮詢|请提供|问题|問い合わせ|ご連絡|ご相談|ご確認ください|문의)",
)
