"""Courtesy, empathy, introductions and offers in other languages than English."""

from quality_pipeline.text.wording.patterns import any_of

# Matched at a clause's start.
FOREIGN_SMALL_TALK = any_of(
    r"(?:votre|ton) (?:assistant|conseiller)\w* virtuel",
    r"voy a (?:comprobar|revisar|verificar|buscar)|wenn sie .{0,30}fragen",
    r"bonne \w+ et .{1,20}$|fico [àa]o? disp|我是.{1,4}$",
    r"(?:muchas |mil )?gracias|de nada|lamento|lo (?:siento|sentimos|lamento)"
    r"|siento (?:mucho|las)|disculp"
    r"|espero que|que (?:tenga|pase)|(?:entiendo|comprendo)\b"
    r"|(?:soy )?(?:tu|su|el|la) (?:\w+ )?asistente"
    r"|(?:con (?:mucho )?gusto|encantad[oa]|estoy aquí|déj[ae]me|permít[ae]me|no dudes?"
    r"|un momento)\b"
    r"|(?:te |le )?puedo ayudar|me llamo|(?:hola|buen[oa]s \w+|claro|perdón|saludos)(?: \w+)?$",
    r"merci\b(?! de (?:me|nous|bien|\w+er\b))|de rien|(?:je suis |nous sommes )?(?:\w+ )?(?:désolé"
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
