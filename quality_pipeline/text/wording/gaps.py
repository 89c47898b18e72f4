"""Clauses which say that something is not known, or that the bot will not answer."""

import re

from quality_pipeline.text.wording.patterns import (
    ADVERBS,
    FEW_WORDS,
    any_of,
    at_word_start,
    either,
    has_any,
    word_set,
)

_NOT = r"(?:n'?t| not)"
_I_CANNOT = (
    r"i(?: \w+ly)? (?:can't|cant|can ?not|couldn't|could not|won't(?: be able to)?"
    r"|will not(?: be able to)?|wasn't able to|haven't been able to|shouldn't)"
    r"|i(?:'m| am| was)(?: \w+ly)? (?:unable|not (?:able|allowed|permitted|qualified|authori[sz]ed"
    r"|in a position)) to|i(?:'d| would) (?:rather|prefer) not(?: to)?"
)
_SUPPLIED = either("provided given available retrieved supplied above shared uploaded attached")
SOURCES = (
    either(
        "documents? documentation docs passages? contexts? sources? texts? articles? excerpts? "
        "knowledge_?base search_results snippets? extracts? materials? faqs? handbook manual "
        "guides? leaflet help_(?:cent(?:er|re)|pages) resources"
    )[:-1]
    + rf"|{_SUPPLIED} (?:information|content|data|files?|results|pages?|notes|records)"
    rf"|(?:information|data|content|files|records|notes|pages) (?:{_SUPPLIED}|i (?:have|can see)"
    r"|you provided)|my (?:records|data|notes|information|search|training data)"
    r"|what i (?:have|found|can see|was given|'ve got))"
)
# Only such words may follow, or "text messages do not include photos" would be a refusal.
_SOURCES_AS_SUBJECT = (
    rf"{SOURCES} (?:(?:{_SUPPLIED}|that|i|i've|you|we|have|was|were|been|found|searched|checked|can"
    r"|see|access|to|me|here|and|at hand|\w+ly|\d+,?) ){0,6}"
)
# The word must end its noun phrase: "no information desk" and "no data plan" are facts.
_INFORMATION = (
    either(
        "information info details? data answers? mention context knowledge guidance references? "
        "specifics insight"
    )
    + rf"(?=$|[^\w -]| (?:\W|(?:{_SUPPLIED}|about|on|regarding|related|relevant|concerning|in"
    r"|within"
    r"|to|of|for|from|at|as|that|here|yet|right|and|or|so|because|with|found|you|needed|required"
    r"|necessary|is|was|were|exists|into|\w+ly|\w+ing)\b))"
)
_SAY = either(
    "say mention specify state discuss explain answer indicate describe tell talk clarify detail "
    "go_into touch spell_out make_(?:it_)?clear refer elaborate"
)
_TELL = (
    rf"(?:{_SAY}|contain|provide|include|cover|address|give|offer|list|show|confirm|name"
    rf"|have (?:\w+ ){{0,3}}(?:{_INFORMATION}|anything))"
)
_SAID = either("mentioned specified stated addressed discussed documented described indicated")
_TOLD = rf"(?:{_SAID}|covered|provided|found|available|included|given|listed|explained|detailed)"

# Outside Chinese, Japanese and Korean, every such clause has one of these or "n't".
FOREIGN_NEGATIONS = word_set(
    "no ne pas aucune aucun nicht keine nichts não nao non niet geen tidak belum не нет"
)
NEGATIONS = FOREIGN_NEGATIONS | word_set(
    "not cannot cant dont doesnt none nothing neither unable unsure insufficient impossible "
    "outside beyond lack lacks decline unknown idk dunno unclear silent empty blank short"
)
# It also has one of these within a word, or "I", or is only a few words long.
HINTS = tuple(
    word_set(
        "info doc passage context source text article excerpt extract knowledge search snippet "
        "material faq book manual guid leaflet mention specif stated answer detail data known "
        "clear determin enough provided given reference indicat supplied anything discussed "
        "addressed described retrieved help records sé sei sais weiß weet tahu pued pude segur "
        "certeza posso consig tengo tenho encontr dokument kontext unterlagen angaben ahnung tidak"
    )
)
_CONDITION = re.compile(r"\bif (?!you|i\b|it)(?:\S+ ){1,5}(?:is|are) not specified$")
_SPEAKER = word_set("i i'm i've i'd my me we")

_ENGLISH = at_word_start(
    rf"i {ADVERBS}do{_NOT} {ADVERBS}know\b",
    r"^(?:sorry,? |i )?(?:don'?t know|do not know|dunno|no idea|not sure|unknown|idk"
    rf"|no answer(?: found| available)?|not {_SAID})\W*$",
    r"i have no (?:idea|clue|way (?:of|to)|access|visibility|record of that)",
    r"i(?:'?m| am) (?:not (?:\w+ly |quite |100% )?(?:sure|certain|aware)|unsure)\b",
    rf"(?:i|we)(?:'ve| have| was| am|'m)? {ADVERBS}(?:do{_NOT} {ADVERBS}(?:seem to )?(?:have|see"
    r"|hold)"
    r"|(?:have|see|found|find|got) no|no|lack|(?:not|wasn't|haven't been) (?:given|seeing|finding)"
    rf"|haven't got) {FEW_WORDS}{_INFORMATION}\b",
    # What a bot lacks is knowledge, unless it is a pet or a taste.
    rf"i {ADVERBS}do{_NOT} {ADVERBS}have (?:access|personal (?:opinion|feeling)|visibility"
    r"|anything|enough|that|this|those"
    rf"|the\b|an? (?:specific|exact|precise|definit|current|complete|full|list|way|figure|record)"
    r"|any\b|specific|exact|real-time|live|current|up-to-date)",
    rf"i (?:do{_NOT}|can'?t|cannot) see (?:anything|.{{1,80}} in (?:the|our"
    rf"|my) {FEW_WORDS}{SOURCES}\b)",
    rf"(?:{_I_CANNOT}) {ADVERBS}(?:seem to )?(?:help\b(?! but)|assist|answer|say\b(?! enough)|tell"
    r"|determine|comply|discuss|comment|advise|confirm|verify|access|respond|fulfil|share|disclose"
    r"|speculate|guess|explain|diagnose|predict|speak to|be sure|look|check|do that|turn up"
    r"|provide|give|(?:find|locate|see)\b(?! (?:an? |any |your )?(?:\w+ )?(?:order|booking|account"
    rf"|reservation|flight))|offer {FEW_WORDS}(?:{_INFORMATION}|advice))",
    rf"(?:^|(?:we|i) )(?:(?:did|could|can|ca){_NOT} (?:find|turn up|come across|see)"
    rf"|(?:have{_NOT}|(?:was|were) (?:unable|not able) to) (?:found|find|got|been able to find)) "
    rf"{FEW_WORDS}(?:{_INFORMATION}|anything)",
    r"i(?:'ve| have)? (?:found|have|see|got) nothing|(?:came|come|coming) up (?:empty|short|blank)",
    r"i(?:'m| am) (?:drawing a blank|not (?:seeing|finding) anything)",
    r"i(?:'ve| have)? (?:drawn|drew) a blank|came back (?:empty|with nothing)"
    rf"|^found no {FEW_WORDS}{_INFORMATION}",
    r"i(?:'ve| have| was)(?: been)? (?:given|shown|provided(?: with)?) (?:do"
    rf"|does){_NOT} {ADVERBS}{_TELL}",
    rf"{_SOURCES_AS_SUBJECT}(?:(?:has|have) no (?:article|entry|page|record)|(?:is"
    r"|are) (?:insufficient|not enough))",
    r"i (?:haven't got|do(?:n't| not) have) enough|there(?: is not| isn't|'s not) enough (?:in"
    r"|here|to|for)\b",
    r"outside my \w+$|^i can only (?:help|answer|assist)",
    rf"no indication\b.{{0,100}}\bin (?:the|our|my) {FEW_WORDS}{SOURCES}\b",
    r"i (?:must|have to|'ll have to) (?:\w+ly )?decline",
    r"(?:^|it(?:'s| is) )(?:unable|not possible|impossible) to (?:\w+ly )?"
    r"(?:answer|determine|provide an? (?:\w+ )?answer)",
    r"(?:question|query|this|that|it) (?:can ?not|can't) be answered",
    rf"(?:unclear|(?:not|isn't) clear) (?:from|in) (?:the )?{FEW_WORDS}{SOURCES}\b",
    r"^(?:the answer|that|this|it) is (?:unknown|unclear|not known)\W{0,3}$",
    rf"{_SOURCES_AS_SUBJECT}(?:(?:is|are) (?:silent|unclear)|stops? short|lacks?\b)",
    rf"(?:can ?not be|can't be|not possible to|unable to) determined? .{{0,100}}\b{SOURCES}\b",
    rf"{_SOURCES_AS_SUBJECT}(?:do|does|did){_NOT} {ADVERBS}(?:(?:seem|appear) to )?{_TELL}\b",
    rf"^(?:it|they) do(?:es)?{_NOT} {ADVERBS}(?:say|mention|specify"
    r"|(?:provide|contain|give) (?:\w+ ){0,2}(?:information|details))",
    rf"{_SOURCES_AS_SUBJECT}(?:says?|contains?|has|have|gives?|provides?|makes?|offers?|returned"
    rf"|turned up) (?:nothing|no (?:\w+ )?(?:{_INFORMATION}|results|matches))",
    rf"(?:none|neither) (?:mentioned in|of) (?:the|these|my|our) {FEW_WORDS}{SOURCES}\b",
    rf"nothing (?:\w+ )?(?:(?:about|on) .{{1,60}})?in (?:the |my |our )?{FEW_WORDS}{SOURCES}\b",
    rf"(?:not|isn't|aren't|wasn't|(?:can ?not|can't|could{_NOT}) be|do(?:es)?{_NOT} appear) "
    rf"{ADVERBS}(?:{_TOLD} )?(?:anywhere )?(?:in|by|from|within) (?:any of )?(?:the |our |my )?"
    rf"{FEW_WORDS}{SOURCES}\b",
    rf"(?:not|isn't|aren't) {ADVERBS}(?:mentioned|specified|stated)(?:\W{{0,3}}$| anywhere)",
    r"(?:there(?: is|'s| was| are| seems to be| appears to be) (?:no|not enough|insufficient"
    r"|nothing)"
    rf"|there isn't (?:any|enough)|^no|^not enough|^insufficient) (?:\w+ )?(?:{_INFORMATION}"
    r"|to go on)",
    r"^no (?:relevant |matching |related )?(?:documents?|results?|passages|sources|content"
    r"|articles?"
    r"|matches|entries) (?:(?:was|were|could be) )?(?:found|returned|came|retrieved)",
    rf"(?:that|this|the requested) (?:information|detail) (?:is|was){_NOT} {_TOLD}",
    rf"(?:outside|beyond) (?:of )?(?:me$|my {FEW_WORDS}(?:scope|knowledge|expertise|abilit|remit"
    r"|area"
    rf"|capabilit)|(?:the scope of )?(?:what i|(?:the|our|this) {FEW_WORDS}(?:{SOURCES}"
    r"|assistant)))",
    r"(?:not|isn't) something (?:i(?: can|'m| am| have| know)|(?:the|our"
    rf"|my) {FEW_WORDS}{SOURCES})",
)
# Matched at a clause's start. Declining is something that the bot does, and no fact to check.
DECLINES = re.compile(
    rf"(?:{_I_CANNOT}) {ADVERBS}"
    + either(
        "process offer make add change modify cancel refund issue escalate book apply waive "
        "override "
        "transfer remove update approve investigate proceed complete perform recommend(?!.*enough)"
    )
    + r"\b(?!.* (?:after|before|once|unless|without|until|within|when) )"  # that states a rule
)
_OTHER = at_word_start(
    # Spanish
    r"no (?:lo |la )?sé\b|no lo se\b|^no se$|no estoy segur[oa]",
    rf"no (?:tengo|dispongo de|cuento con|hay|encuentro|encontré|he encontrado) {FEW_WORDS}"
    r"(?:informaci[oó]n|respuesta|datos(?:$| sobre| suficientes| para| al respecto))",
    r"no (?:te |le )?(?:puedo|pude|he podido) (?:ayudar|responder|contestar|encontrar)",
    rf"(?:documentos?|contexto|fuentes|textos?) {FEW_WORDS}(?:no|n[aã]o) (?:lo |o )?"
    r"(?:mencion|contien|cont[eéê]m|dice|diz|indica|especifica|inclu|proporciona|informa|fornece)",
    r"no (?:aparece|figura|se menciona|se encuentra|está) en (?:el|los) (?:documento|contexto)",
    # French
    r"je ne (?:le )?sais pas|je ne suis pas sûre?\b",
    r"je (?:ne |n')(?:peux|suis|ai) pas (?:en mesure d[e'] ?|pu )?(?:vous |t'|y )?"
    r"(?:répondre|aider|trouver)",
    rf"je (?:n'ai|ne dispose|ne trouve) (?:pas|aucune) {FEW_WORDS}"
    r"(?:[dl]')?(?:information|réponse)",
    rf"(?:documents?|contexte|sources) {FEW_WORDS}(?:ne |n')(?:le )?"
    r"(?:mentionn|contien|précis|indiqu|dis|dit|fourni|permet)",
    r"ne figure pas dans (?:le|les) (?:document|contexte)",
    # German
    r"(?:ich weiß|weiß ich) (?:es |das )?(?:leider )?nicht|(?:ich weiss|weiss ich) (?:es )?nicht",
    r"(?:ich kann|kann ich) .{0,60}nicht (?:beantworten|helfen|weiterhelfen|sagen)",
    r"(?:^|(?:habe|liegen|gibt|enth[äa]lt|finde|konnte).{0,50})keine (?:\w+ )?"
    r"(?:informationen|angaben|antwort|ahnung)|ich bin (?:mir )?nicht sicher",
    r"(?:dokument\w*|kontext|unterlagen) .{0,40}(?:nichts\b|nicht (?:erwähnt|hervor))",
    # Portuguese
    r"n[aã]o sei\b|n[aã]o encontrei nada|no (?:he )?encontr\w+ nada|rien trouvé|nichts gefunden"
    r"|n[aã]o tenho certeza",
    rf"n[aã]o (?:tenho|encontrei|possuo|há) {FEW_WORDS}(?:informaç|resposta|dados)",
    r"n[aã]o (?:posso|consigo|consegui) (?:te |lhe )?(?:ajud|responder|encontrar)",
    # Indonesian
    r"saya (?:tidak|belum) (?:tahu|yakin|mengetahui)",
    r"(?:saya|kami) (?:tidak|belum) (?:dapat|bisa) (?:menjawab|membantu|menemukan)",
    r"tidak (?:memiliki|menemukan|ada|punya|mempunyai) (?:cukup )?(?:informasi|jawaban)",
    r"informasi .{0,40}tidak (?:tersedia|ditemukan)",
    r"tidak (?:ada|disebutkan|ditemukan|tersedia|tercantum) (?:di|dalam) (?:dokumen|konteks)",
    rf"(?:dokumen|konteks) {FEW_WORDS}tidak (?:menyebut|memuat|berisi|menjelaskan)",
    # Italian, Dutch and Russian
    r"non lo so\b|non (?:posso|sono in grado di) (?:rispondere|aiutar)",
    r"non ho (?:\w+ ){0,2}informazion",
    r"ik weet (?:het|dat) niet|weet ik niet|ik heb (?:\w+ )?geen informatie",
    r"я не знаю|не могу (?:ответить|помочь)|нет информации",
)
_UNSPACED = any_of(
    r"我(?:也|并|並)?不(?:知道|清楚|确定|確定)|^不(?:知道|清楚)|[无無]法(?:回答|确定|確定|解答)",
    r"我.{0,4}(?:[无無]法|不能).{0,4}(?:回答|[帮幫协協]|提供|找到)",
    r"(?:^[没沒]有|(?:我|文[档檔件]|[资資]料|上下文|知[识識][库庫]).{0,6}(?:[没沒]有|未)|(?:[没沒]有|未能?)找到|找不到)"
    r".{0,24}(?:信息|資訊|答案|(?:相[关關]|匹配).{0,3}(?:内容|资料|資料|结果|记录))",
    r"(?:文[档檔件]|[资資]料|上下文|知[识識][库庫]).{0,6}(?:[没沒]有|未)(?:提[到及供]|[说說]明|包含)",
    r"(?:わ|分)かりません|(?:わ|分)かりかね|存じません|(?:答え|回答|お手伝い)(?:することが|は)?でき(?:ません|かね)",
    r"(?:情報|記載|記述)[はがも]?.{0,8}(?:ありません|ございません|見つかりません|いません|おりません)",
    r"모르겠습니다|알 수 없습니다|답변(?:할|드릴) 수 없|정보가 없습니다",
)


def admits_gap(clause: str, words: list[str]) -> bool:
    if "if" in words[:-3] and _CONDITION.search(clause):  # "If no tag is specified" states a rule
        return False
    if not NEGATIONS.isdisjoint(words) or "n't" in clause or clause.startswith("i can only"):
        is_personal = not _SPEAKER.isdisjoint(words) or len(words) < 6
        if (is_personal or has_any(clause, HINTS)) and _ENGLISH.search(clause):
            return True
        if not FOREIGN_NEGATIONS.isdisjoint(words) and _OTHER.search(clause):
            return True
    return not clause.isascii() and _UNSPACED.search(clause) is not None
