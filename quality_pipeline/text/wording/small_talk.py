"""Clauses that keep a conversation going: courtesy, empathy, introductions and offers.

A clause is one by its frame, such as "I" with a verb of feeling, whatever the frame is about. It
is one too if it has a warm word and none that could name a thing in the world.
"""

from quality_pipeline.text.wording.foreign_small_talk import FOREIGN_SMALL_TALK
from quality_pipeline.text.wording.patterns import ADVERBS, FEW_WORDS, any_of, either, word_set

_I = rf"(?:i|we) {ADVERBS}"
_I_AM = rf"(?:i'?m|i am|we're|we are) {ADVERBS}"
_WILL = (
    r"(?:'ll|'d| will| would| can| could| shall| may|(?:'m|'re| am| are) (?:going|about|able) to"
    rf"| {ADVERBS}(?:want|need|have|would like|aim) to) {ADVERBS}"
    r"(?:(?:like|love|need|have|be able|try|do my best) to |go ahead and )?"
)
_PLEASE = r"(?:please |just |do )?"
_GLAD = either("happy glad pleased delighted")
_HELP = either(
    "help assist look take_a_(?:\\w+_)?(?:look|peek|glance) have_a_look walk guide talk sort "
    "figure go_(?:through|over|into) run_through work_(?:on|through|with|out) proceed continue "
    "get_(?:started|back|(?:this|that|it|you)_\\w+)"
)
# A firm that says "We will check your ticket" states a rule.
_HELP_ALONE = either(
    "check double-check find_out search dig pull explain clarify review verify retrieve fetch "
    "investigate try do_my_best break summari[sz]e outline compare elaborate answer know start "
    "begin see_(?:what|if|whether|how) point_you calculate"
)
_HELPING = either("checking looking searching pulling working_on digging fetching reviewing")
_FEELINGS = (
    "frustrating frustrated frustration stressful stressed annoying annoyed upsetting upset "
    "disappointing disappointed disappointment worrying worried concerning concerned confusing "
    "confused overwhelming overwhelmed distressing unsettling exhausting inconvenient "
    "inconvenience hassle shock nuisance awful terrible horrible rough tough scary frightening "
    "alarming understandable nerve-wracking maddening infuriating irritating gutting ordeal "
    "nightmare anxious heartbreaking unfortunate shame pity bummer"
)
FEELINGS = word_set(_FEELINGS)
_FEELING = rf"{ADVERBS}(?:(?:such|quite) )?(?:an? |the )?(?:\w+ )?{either(_FEELINGS)}"
_ROLE = either(
    "assistant bot chatbot helper agent ai model companion guide concierge copilot co-pilot "
    "advis[eo]r representative buddy sidekick specialist program tutor coach"
)
_A_ROLE = (
    rf"(?:an?|the|your|our|\w+'s) (?:[\w'&-]+ ){{0,5}}{_ROLE}"
    r"(?:$| (?:for|from|at|of|here|and|rather|designed|built|created|trained|that|who|on|to"
    r"|with)\b)"
)
ROLE = any_of(_A_ROLE, r"[您你]的.{0,9}(?:助手|客服|助理)$")
# What follows these is the news: "I'm sorry to say that it was rejected".
_NO_NEWS = (
    r"(?! to (?:say|tell|inform|report|confirm|announce|advise|let you know|share that)"
    r"| (?:out|you) that)"
)

_COURTESY = (
    r"(?:(?:many|and) )?(?:thanks?(?! to\b)|thank you|cheers|ta)(?: \w+){0,3}?(?: for\b|$)",
    rf"(?:{_I})?(?:appreciate|thank you|value your|look(?:ing)? forward|wish(?:ing)? (?:you|i))\b",
    rf"(?:{_I})?hope (?:this|that|these|it|you|your|i|we|all|every\w+|the|to)\b",
    rf"{_I_AM}(?:grateful|thankful|hoping|looking forward|{_GLAD}\b{_NO_NEWS})",
    r"much obliged|i(?:'d| would) be grateful|glad (?:we|to|it|that|you|i)\b",
    rf"(?:{_I_AM}|{ADVERBS})(?:sorry|afraid$)\b{_NO_NEWS}",
    rf"(?:{_I}(?:(?:want|would like) to )?|(?:my|our) )?{ADVERBS}apolog(?:i[sz]e|ies)\b",
    r"(?:my|our) \w+ apologies|please (?:accept|forgive|excuse)",
    rf"{_I}regret (?:any|the|this)|(?:forgive|pardon|excuse) (?:me|the|my)\b",
    r"(?:and )?have (?:yourself )?an? (?:\w+ )?"
    + either(
        "great nice good wonderful lovely safe pleasant fantastic brilliant smooth happy amazing "
        "awesome fabulous restful relaxing"
    ),
    r"(?:(?:the )?best of|good) luck|congrat\w+\b|fingers crossed|see you\b|happy \w+ing$",
    r"safe (?:travels|trip|journey|flight)|welcome(?:$| back| to| aboard)",
    r"(?:and )?enjoy(?:$| (?:your|the) (?:rest|\w+(?: \w+)?$))",
    r"(?:hi|hello|hey|hiya|dear|good (?:morning|afternoon|evening|day))(?: [\w.]+){0,2}$",
    r"it(?:'s| is| was|'s been| has been) (?:a |my |our |an absolute )?"
    r"(?:pleasure|(?:lovely|great|nice|good) (?:chatting|talking|speaking|to (?:hear|meet|chat)))",
    r"(?:that(?:'s| is)|what) an? (?:\w+ ){1,3}(?:question|point|idea|catch|thing to)",
    r"(?:(?:that|this|your \w+)(?:'s| is)(?: not|n't)? )?(?:quite )?"
    r"(?:true|wrong|(?:in)?correct|(?:in)?accurate|imprecise|the case)$",
)
_EMPATHY = (
    rf"{_I}(?:(?:can|could) {ADVERBS})?"
    + either(
        "understand reali[sz]e imagine [es]y?mpathi[sz]e recogni[sz]e acknowledge "
        "feel_(?:for|your) "
        "hear_(?:you|how|that) (?:see|tell)_(?:why|how|where_you|your_point) "
        "get_(?:it|that|why|how) know_(?:how|what|this|that's|it's|it_can|you)"
    )
    + r"\b",
    r"(?:totally|completely) (?:get|understand)\b|(?:do not|don't) (?:worry$|beat)",
    rf"(?:(?:that|this|it|you|your \w+|i|anyone)(?:'s|'re|'d| is| are| was| must| would| can| has)?"
    rf" (?:\w+ ){{0,3}}?(?:be|been|sounds?|seems?|feels?|feeling|come as) |(?:that|this|it)"
    rf"(?:'s| is| was) |your \w+ (?:is|are) |what |how ){_FEELING}"
    r"(?:$| (?:for|to|and|when|in|right|about|with|given|too|that|\w+$))",
    rf"(?:\w+ing [^\d]{{1,80}} (?:is|are|can be|must be)|{FEW_WORDS}(?:can|must) be) "
    rf"(?:{_FEELING}|never (?:fun|easy|nice|pleasant)|no fun|the worst|a pain)$",
    r"(?:it |that |this )?sounds like (?:you|an? )|(?:nobody|no one) (?:wants|likes|should have)",
    r"my (?:heart|thoughts|condolences|sympath)|what an? (?:\w+ )?(?:way|pain|start|day)\b",
    r"(?:this|that)(?: is not| isn't|'s not) "
    r"(?:the (?:\w+ ){0,3}(?:experience|service|standard|news|answer)|what (?:we|you))",
    r"you have every (?:right|reason)|that's the worst$",
)
_INTRODUCTION = (
    rf"(?:{_I_AM}|this is |as |meet |you(?:'re| are) (?:now )?\w+(?:ing|ed) (?:with|to) ){_A_ROLE}",
    r"my name(?: is|'s)|(?:you can )?call me \w+$|think of me as|that's me$",
    r"you(?:'ve| have) reached (?!your|\w+ status|the (?:\w+ )?(?:limit|max))",
    r"my (?:\w+ )?(?:job|role|purpose|goal|aim|task)(?: here| today)? is",
    rf"(?:{_I_AM}|i was |i've been )"
    r"(?:built|designed|trained|programmed|created|set up|made|learning"
    r"|not an? (?:\w+ )?(?:human|person|doctor|lawyer|advis[eo]r|professional))\b",
    r"i (?:speciali[sz]e|help|assist|answer|support|guide)\b|.{0,80}\bwhat i(?:'m| am) here for",
    r"(?:you can )?ask me\b|i(?:'ll| will) be (?:your|\w+ing you)",
)
_OFFER = (
    rf"(?:{_I_AM}|(?:i|we){_WILL}be {ADVERBS})"
    rf"(?:{_GLAD}|here|ready|available|eager|around|on hand|willing)(?: and \w+)?{_NO_NEWS}"
    r"(?: (?:to|if|whenever|should|for (?:you|all|any))\b|$)",
    rf"{ADVERBS}(?:{_GLAD}|here){_NO_NEWS} to\b",
    rf"(?:(?:i|we){_WILL}{_HELP}|i{_WILL}{_HELP_ALONE})\b{_NO_NEWS}",
    rf"{_I_AM}{_HELPING}\b|{_HELPING}\b.{{0,40}}(?:now|for you|knowledge base|into (?:it|this"
    r"|that))$",
    rf"(?:let me|allow me to|let's|let us) {ADVERBS}"
    r"(?!point out|note|remind|assure|reassure|confirm that|add that|mention|say|stress"
    r"|be clear)\w",
    rf"{_PLEASE}(?:feel free to|you(?:'re| are) (?:always )?welcome to|you can always) "
    + either(
        "ask let reach contact_(?:me|us) get_(?:in_touch|back) come_back message share tell drop "
        "write pop chat return .{0,40}\\b(?:questions?|me|us)"
    )
    + r"\b",
    _PLEASE
    + either(
        "(?:do_not|don't)_hesitate say_the_word (?:bear|stay)_with_me hang_(?:on|tight) shout "
        "hold_(?:on$|on_(?:for|while|a)|the_line) (?:one|a|wait_a)_(?:moment|sec|second|tick)"
        "(?=$|_(?:while|please|and|to)) "
        "give_(?:me|us)_(?:just_)?a_(?:\\w+_)?(?:moment|sec\\w*|min\\w*|shout) "
        "(?:reach_out|get_in_touch|come_back)_(?:if|any\\w*|when\\w*|again) you_know_where_to_find"
    )
    + r"\b",
    r"(?:here(?:'s| is| are)|below (?:is|are)) (?:what|how|a (?:\w+ )?"
    r"(?:summary|rundown|overview|list|breakdown|look|guide)"
    r"|the (?:\w+ )?(?:details|steps|information|summary|answer|options|thing$|deal$))",
    rf"i(?:'ve| have)? {ADVERBS}(?:(?:found|located) your \w+$"
    r"|(?:retrieved|pulled up|checked|looked|reviewed|searched)\b(?!.* (?:is|are|that) ))",
)
_FRAMES = any_of(*_COURTESY, *_EMPATHY, *_INTRODUCTION, *_OFFER)

WARM_WORDS = word_set(
    f"{_FEELINGS} thanks thank sorry apologies welcome glad happy pleasure hope luck regards "
    "cheers "
    "bye goodbye hello hi hey greetings great good excellent perfect wonderful lovely brilliant "
    "awesome grand fantastic sure certainly absolutely course ok okay alright understood noted "
    "gotcha "
    "worries problem anytime care enjoy patience oh ah ugh hmm oops wow yikes well mistake help "
    "assist disposal service best warm sincerely right correct question questions anything "
    "unfortunately regrettably yes feel matters soon assistance got"
)
_EMPTY_WORDS = WARM_WORDS | word_set(
    "i i'm i'd i'll i've me my we we're our us you you're you'd you've you'll your yours it it's "
    "that "
    "that's that'd this these those there here a an the and or so to of for with in on at about "
    "as by "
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
    "worst ooh ta-ra bad fair enough then set done sorted back together try"
)
# An answer's "Yes, it is fine" or "You need help" says something with such words alone.
_TOO_PLAIN = word_set("yes help service problem care right correct best good well assistance")


def is_small_talk(clause: str, words: list[str]) -> bool:
    if _FRAMES.match(clause) or FOREIGN_SMALL_TALK.match(clause):
        return True
    warm = WARM_WORDS.intersection(words)
    is_personal = len(words) < 4 or not {"i", "you", "your", "me"}.isdisjoint(words)
    return bool(warm if is_personal else warm - _TOO_PLAIN) and _EMPTY_WORDS.issuperset(words)
