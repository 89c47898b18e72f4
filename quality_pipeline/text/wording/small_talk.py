"""Clauses that keep a conversation going: courtesy, empathy, introductions and offers.

A clause is one by its frame, such as "I" with a verb of feeling, whatever the frame is about. It
is one too if it has a warm word and none that could name a thing in the world.
"""

from quality_pipeline.text.wording.patterns import ADVERBS, FEW_WORDS, any_of, either, word_set

_I = rf"(?:i|we) {ADVERBS}"
_I_AM = rf"(?:i'?m|i am|we're|we are) {ADVERBS}"
_I_WILL = (
    r"(?:(?:i|we)(?:'ll|'d| will| would| can| could| shall| may)"
    rf"|{_I_AM}(?:going|about|able) to|{_I}(?:want|need|have|would like|aim) to) {ADVERBS}"
    r"(?:(?:like|love|need|have|be able|try|do my best) to |go ahead and )?"
)
_GLAD = either("happy glad pleased delighted here ready available eager around on_hand willing")
_SERVE = either(
    "help assist check double-check look take_a_(?:\\w+_)?look have_a_look find_out search dig "
    "pull "
    "walk guide talk explain clarify review verify retrieve fetch investigate try do_my_best "
    "go_(?:through|over|into) run_through break summari[sz]e outline compare elaborate answer "
    "get_(?:started|back|(?:this|that|it|you)_\\w+) sort figure work_(?:on|through|with|out) "
    "see_(?:what|if|whether|how) know more_details proceed continue start begin point_you calculate"
)
_SERVING = either(
    "checking looking searching pulling working_on digging fetching retrieving reviewing"
)
_FEELINGS = (
    "frustrating frustrated frustration stressful stressed stress annoying annoyed upsetting upset "
    "disappointing disappointed disappointment worrying worried concerning concerned confusing "
    "confused overwhelming overwhelmed distressing unsettling exhausting inconvenient "
    "inconvenience hassle shock nuisance awful terrible horrible rough tough scary frightening "
    "alarming understandable nerve-wracking maddening infuriating irritating gutting ordeal "
    "nightmare anxious heartbreaking unfortunate shame pity bummer"
)
_FEELING = either(_FEELINGS)
FEELINGS = word_set(_FEELINGS)
_ROLE = either(
    "assistant bot chatbot helper agent ai model companion guide concierge copilot co-pilot "
    "advis[eo]r "
    "representative buddy sidekick specialist program tutor coach"
)
# What follows these is the news: "I'm sorry to say that it was rejected".
_NO_NEWS = (
    r"(?! to (?:say|tell|inform|report|confirm|announce|advise|let you know|share that)"
    r"| (?:out|you) that)"
)

_FRAMES = any_of(
    # Thanks, apologies and wishes
    r"(?:(?:many|and) )?(?:thanks?(?! to\b)|thank you|cheers|ta)(?: \w+){0,3}?(?: for\b|$)",
    rf"(?:{_I})?(?:appreciate|thank you|value your|look(?:ing)? forward|wish(?:ing)? you"
    r"|hope(?! is))\b",
    rf"{_I_AM}(?:grateful|thankful|hoping|looking forward|(?:glad|happy|pleased"
    rf"|delighted)\b{_NO_NEWS})",
    rf"(?:{_I_AM}|{ADVERBS})(?:sorry|afraid$)\b{_NO_NEWS}",
    rf"(?:{_I}(?:(?:want|would like) to )?|(?:my|our) )?(?:\w+ )?apolog(?:i[sz]e|ies)\b",
    rf"{_I}regret (?:any|the|this)|please (?:accept|forgive|excuse)"
    r"|(?:forgive|pardon|excuse) (?:me|the|my)",
    r"(?:and )?have (?:yourself )?an? (?:\w+ )?(?:great|nice|good|wonderful|lovely|safe|pleasant"
    r"|fantastic|brilliant|smooth|happy|amazing|awesome|fab\w*|restful|relaxing)\b",
    r"(?:(?:the )?best of|good) luck|congrat\w+\b|fingers crossed|happy \w+ing$|safe \w+$",
    r"(?:and )?enjoy(?:$| (?:your|the) (?:rest|\w+(?: \w+)?$))|welcome(?:$| back| to| aboard)",
    r"(?:hi|hello|hey|hiya|dear|good (?:morning|afternoon|evening|day))(?: [\w.]+){0,2}$",
    r"it(?:'s| is| was|'s been| has been) (?:a |my |our |an absolute )?(?:pleasure|(?:lovely|great"
    r"|nice|good) (?:chatting|talking|speaking|to (?:hear|meet|chat|talk)))",
    # Empathy
    rf"{_I}(?:(?:can|could) {ADVERBS})?(?:understand|reali[sz]e|imagine|[es]y?mpathi[sz]e"
    r"|recogni[sz]e"
    r"|acknowledge|hear (?:you|how|that)|feel (?:for|your)"
    r"|(?:see|tell) (?:why|how|where you|your point)"
    r"|get (?:it|that|why|how)|know (?:how|what|this|that's|it's|it can|you))\b",
    rf"(?:that|this|it|what|how|you|your|nobody|no one|i'd|i would|anyone|{FEW_WORDS}(?:can be"
    r"|must))"
    rf"\b[^\d]{{0,60}}\b{_FEELING}\b(?: (?:for|to|and|when|in|right|about|with|given|too|that)\b.*"
    r"|(?: \w+){0,2}$)",
    rf"\w+ing [^\d]{{1,80}} (?:is|are|can be|must be) {ADVERBS}(?:a |an |the )?(?:\w+ )?"
    rf"(?:{_FEELING}|never (?:fun|easy|nice|pleasant)|no fun|worst|pain)$",
    r"(?:it |that |this )?sounds like (?:you|an? )|(?:nobody|no one) (?:wants|likes|should have)",
    r"my (?:heart|thoughts|condolences|sympath)|(?:this|that)(?: is not| isn't|'s not) "
    r"(?:the (?:\w+ ){0,3}(?:experience|service|standard|news|answer)|what (?:we|you))",
    # Who is speaking
    rf"(?:{_I_AM}|this is |you(?:'re| are) (?:now )?(?:chatting|speaking|talking"
    r"|connected) (?:with|to) "
    rf"|as |meet )(?:an? |the |your |[\w]+'s )(?:[\w'&-]+ ){{0,5}}{_ROLE}\b"
    r"(?:$| (?:for|from|at|of|here|and|rather|designed|built|created|trained|that|who|on|to|with"
    r"|i)\b)",
    r"my name(?: is|'s)|(?:you can )?call me \w+$|think of me as"
    r"|you(?:'ve| have) reached (?!\w+ (?:status|limit))"
    r"(?!your|the (?:\w+ )?(?:limit|max))",
    r"my (?:\w+ )?(?:job|role|purpose|goal|aim|task)(?: here| today)? is",
    rf"(?:{_I_AM}|i was |i've been )(?:built|designed|trained|programmed|created|set up|made"
    r"|learning"
    r"|not (?:a |an )(?:\w+ )?(?:human|person|doctor|lawyer|advis[eo]r|professional))\b",
    r"i speciali[sz]e|(?:you can )?ask me\b|i(?:'ll| will) be (?:your|\w+ing you)",
    # Offers and lead-ins
    rf"(?:{_I_AM}|{_I_WILL}be {ADVERBS}|{ADVERBS})(?:{_GLAD})(?: and \w+)?{_NO_NEWS}"
    r"(?: (?:to|if|whenever|should|for (?:you|all|any)|i could|we could)\b|$)",
    rf"{_I_WILL}{_SERVE}\b{_NO_NEWS}|(?:{_I_AM})?{_SERVING} (?:up|into|that|this|it|the|your|for"
    r"|on|now)\b"
    r"(?: [\w'-]+){0,4}$",
    rf"(?:let me|allow me to|let's|let us) {ADVERBS}(?!(?:point out|note|remind|assure|reassure"
    r"|confirm that"
    r"|add that|mention|say|stress|be clear))\w",
    r"(?:please |just |do )?(?:feel free to|(?:do not|don't) hesitate to|you(?:'re"
    r"| are) (?:always )?"
    r"welcome to|you can always) (?:ask|let|reach|contact (?:me|us)|get (?:in touch|back)|come back"
    r"|message|share|send me|tell|drop|write|pop|give (?:me|us)|chat|return)",
    r"(?:please |just |do )?(?:(?:do not|don't) hesitate|say the word|(?:bear|stay) with me"
    r"|hang (?:on|tight)"
    r"|hold on|hold (?:the line|for)|give (?:me|us) (?:just )?a (?:\w+ )?(?:moment|sec|min|shout)"
    r"|shout|"
    r"(?:one|a|wait a) (?:moment|sec|tick)|reach out (?:if|any|when|again)"
    r"|(?:get in touch|come back) (?:if|any))",
    r"(?:here(?:'s| is| are)|below (?:is|are)) (?:what|how|a (?:\w+ )?(?:summary|rundown|overview"
    r"|list"
    r"|breakdown|look|guide)|the (?:\w+ )?(?:details|steps|information|summary|answer|options))",
    rf"i(?:'ve| have)? {ADVERBS}(?:retrieved|(?:found|located) your \w+$|pulled up|checked|looked"
    r"|reviewed|searched)\b(?!.* (?:is|are|that) )",
    r"(?:(?:that|this|your \w+)(?:'s| is)(?: not|n't)? )?(?:quite )?(?:true|wrong|(?:in)?correct"
    r"|(?:in)?accurate"
    r"|imprecise|the case|also|however)$",
    r"(?:that(?:'s| is)|what) an? (?:\w+ ){1,3}(?:question|point|idea|catch|thing to)",
    # Other languages
    r"(?:muchas |mil )?gracias|de nada|lamento|lo (?:siento|sentimos|lamento)"
    r"|siento (?:mucho|las)|disculp"
    r"|espero que|que (?:tenga|pase)|(?:entiendo|comprendo)\b"
    r"|soy (?:\w+$|(?:tu|su|el|la|un|una) (?:\w+ )?asistente)"
    r"|(?:con (?:mucho )?gusto|encantad[oa]|estoy aquí|déj[ae]me|permít[ae]me|no dudes?"
    r"|un momento)\b"
    r"|(?:te |le )?puedo ayudar|me llamo|(?:hola|buen[oa]s \w+|claro|perdón|saludos)(?: \w+)?$",
    r"merci(?! de (?:me|nous|bien|\w+er\b))|de rien|(?:je suis |nous sommes )?(?:\w+ )?(?:désolé"
    r"|navré)|j'espère"
    r"|je (?:vous |te )?(?:souhaite|remercie|comprends|prie|m'appelle|vérifie|regarde|reste à"
    r"|peux vous aider)"
    r"|je suis (?:là|\w+$|(?:votre|ton|l'|un) ?assistant)|n'hésite|(?:bonne|excellente) \w+$"
    r"|un instant"
    r"|laissez-moi|avec plaisir|(?:bonjour|bonsoir|bien sûr|cordialement)(?: \w+)?$",
    r"(?:vielen |herzlichen )?danke?\b|gerne?(?: geschehen| helfe|$)|(?:es |das )?tut (?:mir|uns)"
    r"|entschuldig|ich (?:hoffe|wünsche|verstehe|helfe|schaue|prüfe|heiße|freue"
    r"|kann .{0,40}(?:verstehen"
    r"|nachvollziehen|helfen))|ich bin (?:\w+$|.{0,30}assistent)|einen (?:moment|schönen)"
    r"|schönen \w+"
    r"|zögern sie nicht|melden sie sich gern|(?:hallo|guten \w+|leider)(?: \w+)?$",
    r"(?:muito )?obrigad[oa]|sinto muito|desculp|tenha um|(?:entendo|compreendo)\b"
    r"|posso (?:te |lhe )?ajudar"
    r"|sou (?:[oa] \w+$|.{0,20}assistente)|estou (?:aqui|à disposição)|fico (?:à|feliz)"
    r"|vou verificar|olá$",
    r"(?:ciao|grazie|prego|mi dispiace|spero|bedankt|(?:mohon )?maaf|halo|terima kasih|привет"
    r"|здравствуйте"
    r"|спасибо|извините|к сожалению)(?:$| (?:mille|per|che|voor|atas|за)\b)",
    r"(?:非常|很|十分|真的|我们?|完全|也|能){0,4}(?:抱歉|[对對]不起|感[谢謝]|[谢謝]{2}|理解|不客气|高兴|乐意)"
    r"|[您你]好$|好的$|祝[您你]|希望(?:这|能|对|以上)|我是.{0,16}(?:助手|客服|助理|机器人)|请稍[等候]"
    r"|(?:让我|我来|我[帮为][您你]查)|(?:欢迎|请)?随时|给您带来",
    r"こんにちは|.{0,20}ありがとうござ|どういたしまして|.{0,20}申し訳(?:ありません|ございません)$|すみません$"
    r"|お気軽に|少々お待ち|안녕하세요|감사합니다|죄송합니다",
)

WARM_WORDS = word_set(
    f"{_FEELINGS} thanks thank sorry apologies welcome glad happy pleasure hope luck regards "
    "cheers "
    "bye goodbye hello hi hey greetings great good excellent perfect wonderful lovely brilliant "
    "awesome fantastic sure certainly absolutely course ok okay alright understood noted gotcha "
    "worries problem anytime care enjoy patience oh ah ugh hmm oops wow yikes well mistake help "
    "assist disposal service best warm sincerely right correct question questions anything "
    "unfortunately regrettably yes feel matters soon assistance got"
)
_EMPTY_WORDS = WARM_WORDS | word_set(
    "i i'm i'd i'll i've me my we we're our us you you're you'd you've you'll your yours it it's "
    "that "
    "that's this these those there here a an the and or so to of for with in on at about as by "
    "from "
    "if is are was be been am have has had do does did can could would should will may might must "
    "not no don't any all some every else more most much many very really such too just again "
    "always "
    "ever what how why when whenever thing things something everything one out up off now today "
    "day week weekend evening time moment rest kind nice take taking talk speak chat see hear "
    "get go goes going come comes make makes sense need want like know ask asking say catch point "
    "pointing spot further other helps helpful useful clear clears remain stay safe reaching touch "
    "wishes wish way indeed totally completely entirely quite truly perfectly okay fine valid "
    "natural normal reason situation experience position trouble confusion wait waiting worry "
    "bad fair enough then set done sorted back together try"
)
# An answer's "Yes, it is fine" or "You need help" says something with such words alone.
_TOO_PLAIN = word_set("yes help service problem care right correct best good well assistance")


def is_small_talk(clause: str, words: list[str]) -> bool:
    if _FRAMES.match(clause):
        return True
    warm = WARM_WORDS.intersection(words)
    is_personal = len(words) < 4 or not {"i", "you", "your", "me"}.isdisjoint(words)
    return bool(warm if is_personal else warm - _TOO_PLAIN) and _EMPTY_WORDS.issuperset(words)
