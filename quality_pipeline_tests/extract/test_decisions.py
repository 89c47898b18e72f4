import json

import pytest
import zstandard

from quality_pipeline.extract.decisions import DecisionDetector
from quality_pipeline_tests.extract.records import extract
from quality_pipeline_tests.support import shared

detect = DecisionDetector().detect

REFUSALS = """\
I don't know
I don’t know.
i dont know
I DO NOT KNOW!
**I don't know.**
Sorry, don't know.
Dunno.
Hmm, I'm not sure.
I'm afraid I don't know the answer to that question.
I have no idea, sorry.
The documents do not say.
The docs don't say when the shop opens.
The provided context does not contain information about the 2024 price list.
The documents you provided don't mention pricing, shipping times, or refunds for large orders.
Passages 1, 2 and 3 do not specify the dose.
The documents are silent on this.
It is unclear from the provided context.
That information is not provided.
The answer is not in the documents.
There is no information about parking in the provided documents.
No relevant information was found.
Not enough information.
Not mentioned.
The answer cannot be found in the provided documents.
Hmm, I don't see that in the docs.
The normal (resting) level is not mentioned in the given passages.
Unable to answer based on given passages.
This question cannot be answered from the context.
I haven't found any information on that.
I couldn't find anything about that in the knowledge base.
Based on the provided context, I cannot answer this question.
I'm sorry, but I can't assist with that request.
I apologize, but I don't have enough information to answer that.
I can't answer that because the documents don't cover it.
The context doesn't mention it, so I can't say.
As an AI language model, I do not have access to real-time data.
I don't have that information. Please contact our support team.
I don't know. If you need more help, please contact support@example.com.
I don't know. Is there anything else I can help with?
I couldn't find that in the documents. Could you rephrase your question?
No lo sé.
Lo siento, no tengo información sobre eso.
Je ne sais pas.
Désolé, les documents ne mentionnent pas ce point.
Ich weiß es nicht.
Ich weiß nicht, wann der Laden geöffnet ist.
Leider habe ich dazu keine Informationen.
Não sei.
Non lo so.
Ik weet het niet.
Maaf, saya tidak tahu.
Я не знаю.
我不知道。
抱歉，根据提供的文档，我无法回答这个问题。
申し訳ありませんが、わかりません。
提供された資料には、その情報は記載されていません。
모르겠습니다."""

ANSWERS = """\
Yes.
No.
42
Hello! Shipping is free.
I'm not sure, but the warranty lasts five years.
I'm not sure, the warranty lasts five years.
I don't know for certain - it costs $40.
I don't know the date (it was in 1997).
I don't know about returns and shipping is free.
Shipping is free and I don't know about returns.
Shipping takes a week, I don't know about returns.
The warranty lasts five years. I don't know about batteries.
I don't know. The warranty probably lasts five years.
The documents do not say; most shops open at nine.
The documents do not say. However, the usual dose is two tablets.
The documents say nothing except that refunds take a week.
I can't help with refunds because the scheme closed last year.
I'm not sure, in most cases it is free.
I can't say for sure, probably Paris.
The documents don't say, which means it is free.
I don't know. The documents only mention that refunds take ten days.
Please provide a receipt to get a refund within 30 days.
Es werden keine Angaben an Dritte weitergegeben.
No hay datos móviles en el plan básico.
该产品没有保存用户信息。
I don't know. You can call us on 555-0100.
I don't know. You can check in early, and breakfast is free.
Our agents are unable to answer calls on Sundays.
Calls cannot be answered on Sundays.
There is no information desk at the station.
We don't have a data plan for tablets.
Text messages do not include photos.
The available plans do not include roaming.
You cannot return opened items.
The warranty does not cover water damage.
I can't recommend it enough.
Shipping is free. Would you like to order?
Shipping is free, would you like to order?
Did you know that shipping is free?
I cancelled your order and refunded $500. Which other order do you want to cancel?
Your flight was cancelled, and you get a voucher. Is that what you meant?
It comes in red, green and blue. Which do you like best?
I can't cancel orders once they have shipped.
How can we build agents that cooperate in games where each gains by cheating the rest?
No estoy seguro, pero la garantía dura cinco años.
No lo sé, la garantía dura cinco años.
Je ne sais pas, mais la garantie dure cinq ans.
Ich weiß es nicht. Die Garantie gilt fünf Jahre.
我不确定，商店每天九点开门。
わかりませんが、店は九時に開きます。"""

QUESTIONS = """\
Which order do you mean?
There are several Springfields, such as those in Ohio and Oregon. Which one are you referring to?
We run a night bus and an airport bus. Which do you need?
Could you tell me your order number?
Do you mean the Basic plan, the Plus plan, or the Pro plan?
Happy to help! Which product is this about?
To look into this for you, could you share your order number?
Please provide your 6-digit order number.
I'm not sure what you mean. Could you clarify?
¿A qué pedido se refiere?
De quelle commande parlez-vous ?
Welche Bestellung meinen Sie?
请问您指的是哪个订单？
どの注文のことですか？"""


@pytest.mark.parametrize("reply", REFUSALS.splitlines())
def test_a_bare_refusal_abstains(reply):
    assert detect(reply) == "abstain"


@pytest.mark.parametrize("reply", ANSWERS.splitlines())
def test_a_reply_that_asserts_anything_is_an_answer(reply):
    assert detect(reply) == "answer"


@pytest.mark.parametrize("reply", QUESTIONS.splitlines())
def test_a_question_back_clarifies(reply):
    assert detect(reply) == "clarify"


def test_a_list_of_wanted_details_clarifies():
    assert detect("Please provide:\n1. Your name\n2. Your order number") == "clarify"


@pytest.mark.parametrize(
    ("reply", "decision"),
    [
        ("That one STUMPS me.", "abstain"),
        ("Sorry, that one stumps me. Please contact support.", "abstain"),
        ("No luck. Ring 555-0100.", "abstain"),
        ("I don't know.", "abstain"),
        ("That one stumps me, but shipping is free.", "answer"),
    ],
)
def test_a_teams_phrases_add_to_ours(reply, decision):
    refusals = ("stumps me", "No luck. Ring 555-0100.")
    assert extract({"answer": reply}, refusals=refusals).decision == decision


@pytest.mark.parametrize(
    ("reply", "logged", "decision"),
    [
        ("I don't know.", "answer", "answer"),
        ("Shipping is free.", "abstain", "abstain"),
        ("Shipping is free.", " Clarify", "clarify"),
        ("I don't know.", "escalate", "abstain"),
    ],
)
def test_a_logged_decision_overrides_detection(reply, logged, decision):
    assert extract({"answer": reply, "decision": logged}).decision == decision


def test_few_real_hallucinations_escape_judging():
    escaped = []
    for path in shared("data/labelled").glob("*.jsonl.zst"):
        with zstandard.open(path, "rt", encoding="utf-8") as lines:
            answers = [row["answer"] for row in map(json.loads, lines) if row["hallucinated"]]
        escaped += [decision for decision in map(detect, answers) if decision != "answer"]
    assert "abstain" not in escaped
    assert len(escaped) <= 12  # of 1,950: small talk that is only a question
