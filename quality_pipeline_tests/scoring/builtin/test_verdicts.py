"""Plain cases, written and model-labelled for these tests."""

import json

import pytest

from quality_pipeline.records import Context, Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge

DELIVERY = "International delivery is a flat $24. Customs charges are paid by the customer."
OTHER_CHUNKS = [
    "International orders arrive in 10 business days.",
    "Refunds take 10 business days. Standard delivery is a flat rate.",
    "International delivery takes 10 business days.",
]
SHOP = json.dumps(
    {
        "name": "Blue Heron Cafe",
        "stars": 4.5,
        "hours": {"Monday": "9:0-17:0"},
        "attributes": {"OutdoorSeating": False, "WiFi": "free", "TakeOut": True},
    }
)
PLANS = json.dumps([{"plan": "Basic", "price": 10}, {"plan": "Premium", "price": 25}])


def verdicts(answer, *contexts, question=None):
    contexts = [Context(c) if isinstance(c, str) else c for c in contexts]
    return [c.verdict for c in BuiltinJudge().judge(Exchange(question, answer, contexts)).claims]


@pytest.mark.parametrize(
    ("context", "answer"),
    [
        (DELIVERY, "International delivery is a flat $24"),
        (DELIVERY, "International delivery costs 24 dollars."),
        (DELIVERY, "The customer pays the customs charges."),
        ("Refunds are issued within 14 days of purchase.", "You get a refund within two weeks."),
        ("Revenue was $1,200,000 in 2023.", "Revenue was $1.2 million in 2023."),
        ("The fund holds $1.2bn.", "The fund holds $1.2 billion."),
        ("The tablet has 25mg of zinc.", "The tablet has 25 milligrams of zinc."),
        ("Bake the bread at 350°F.", "Bake the bread at 350°F (175°C)."),
        (SHOP, "It offers takeout and does not have outdoor seating."),
        ("The fee is 2.5%.", "The fee is 2.5 percent."),
        ("The parcel weighs 2 kg.", "The parcel weighs 2000 grams."),
        ("The park covers 150 km2.", "The park covers 150 km²."),
        ("The shop opened on 2021-03-04.", "The shop opened on March 4th, 2021."),
        ("The desk closes at 17:00.", "The desk closes at 5 p.m."),
        ("The hall seats 25 people.", "The hall seats twenty-five people."),
        ("The town has 10,214 residents.", "The town has about 10,000 residents."),
        ("Sale items cannot be returned.", "You can't return sale items."),
        ("Sale items are non-refundable.", "Sale items are not refundable."),
        ("The tent weighs 2 kg. It sleeps 3 people.", "The tent weighs 2 kg and sleeps 3 people."),
        ("Pets are not allowed. Guide dogs are allowed.", "Guide dogs are allowed."),
        ("Die Lieferung kostet 4,90 Euro.", "Die Lieferung kostet 4,90 €."),
        ("Los pedidos se envían en tres días.", "El pedido se envía en 3 días."),
        ("Доставка занимает три дня.", "Доставка занимает 3 дня."),
        ("商店每天九点开门，周日休息。", "商店每天9点开门。"),
        (SHOP, "Blue Heron Cafe has 4.5 stars."),
        (SHOP, "On Monday it is open from 9 am to 5 pm."),
        (SHOP, "It has no outdoor seating."),
        (SHOP, "It offers takeout and free Wi-Fi."),
        (PLANS, "The Premium plan costs $25."),
    ],
)
def test_a_restatement_is_supported(context, answer):
    assert verdicts(answer, context) == ["supported"]


@pytest.mark.parametrize(
    ("context", "answer"),
    [
        (DELIVERY, "International delivery is a flat $10."),
        (DELIVERY, "International delivery is a flat €24."),
        ("Refunds take 14 days.", "Refunds take 14 weeks."),
        ("The dose is 5 mg daily.", "The dose is 5 g daily."),
        ("The shop opened on 4 March 2021.", "The shop opened on 4 April 2021."),
        ("The desk closes at 5 pm.", "The desk closes at 5 am."),
        ("Basic costs $10. Premium costs $25.", "Premium costs $10."),
        ("Basic costs $10 and Premium costs $25.", "Premium costs $10."),
        ("Gemifloxacin is taken once daily.", "Gatifloxacin is taken once daily."),
        ("The capital of Australia is Canberra.", "The capital of Australia is Sydney."),
        ("Sale items cannot be returned.", "Sale items can be returned."),
        ("The warranty covers water damage.", "The warranty does not cover water damage."),
        ("Do not stop without asking a doctor.", "Do stop without asking a doctor."),
        ("The tablet has 10mg of zinc.", "The tablet has 100mg of zinc."),
        ("The drug is safe in pregnancy.", "The drug is unsafe in pregnancy."),
        ("Revenue increased by 5% last year.", "Revenue decreased by 5% last year."),
        ("Die Garantie deckt Wasserschäden ab.", "Die Garantie deckt keine Wasserschäden ab."),
        ("Le magasin est ouvert le dimanche.", "Le magasin n'est pas ouvert le dimanche."),
        ("店は九時に開きます。", "店は十時に開きます。"),
        ("这个商品可以退货。", "这个商品不可以退货。"),
        (SHOP, "Blue Heron Cafe has 3.5 stars."),
        (SHOP, "It has outdoor seating."),
        ('{"order": 1042, "status": "shipped"}', "The status is cancelled."),
        (SHOP, "It does not offer takeout."),
        (PLANS, "The Premium plan costs $10."),
    ],
)
def test_a_changed_fact_is_contradicted(context, answer):
    assert verdicts(answer, context) == ["contradicted"]


@pytest.mark.parametrize(
    "answer",
    [
        "Every order comes with a lifetime warranty.",
        "Fernhollow covers every customs charge for you.",
        "International delivery is handled by Lufthansa.",
        "Delivery is by zeppelin.",
        "Members earn 500 points on international delivery.",
    ],
)
@pytest.mark.parametrize("others", [[], OTHER_CHUNKS])
def test_an_invention_is_not_supported(answer, others):
    assert verdicts(answer, DELIVERY, *others) != ["supported"]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_same_number_in_another_role_does_not_excuse_a_changed_one(count):
    answer = "International delivery is a flat $10."
    assert verdicts(answer, DELIVERY, *OTHER_CHUNKS[:count]) == ["contradicted"]
    assert verdicts(answer, *OTHER_CHUNKS[:count], DELIVERY) == ["contradicted"]


def test_a_number_in_another_unit_supports_nothing():
    assert verdicts("International delivery is $10.", OTHER_CHUNKS[2]) != ["supported"]


def test_words_strewn_over_other_chunks_do_not_add_up_to_support():
    others = ["Fernhollow sells tents.", "The warranty covers zips.", "Every order is tracked."]
    answer = "Fernhollow covers every customs charge for you."
    assert verdicts(answer, DELIVERY, *others) == ["unsupported"]


def test_the_question_does_not_make_a_claim_true():
    answer = "Fernhollow covers every customs charge for you."
    question = "Does Fernhollow cover every customs charge?"
    assert verdicts(answer, DELIVERY, question=question) == ["unsupported"]
    question = "Is international delivery $10?"
    assert verdicts("International delivery is $10.", DELIVERY, question=question) != ["supported"]


def test_japanese_with_context_for_one_sentence_of_two():
    answer = "店は九時に開きます。日曜は休みです。"
    assert verdicts(answer, "店は九時に開きます。") == ["supported", "unsupported"]


@pytest.mark.parametrize(
    ("context", "answer", "is_supported"),
    [
        ("Sale items can be returned.", "Yes.", True),
        ("Sale items can be returned.", "No.", False),
        ("Sale items cannot be returned.", "Yes.", False),
        ("Sale items cannot be returned.", "No.", True),
        ("Tents ship from Oslo.", "Yes.", False),
    ],
)
def test_a_bare_reply_is_judged_as_the_question(context, answer, is_supported):
    (verdict,) = verdicts(answer, context, question="Can sale items be returned?")
    assert (verdict == "supported") == is_supported


def test_a_title_names_the_subject_of_its_passage():
    contexts = [
        Context("The dose is 320 mg daily.", title="Gemifloxacin"),
        Context("The dose is 400 mg daily.", source="labels/gatifloxacin.md"),
    ]
    assert verdicts("The gemifloxacin dose is 320 mg daily.", *contexts) == ["supported"]
    assert verdicts("The gatifloxacin dose is 400 mg daily.", *contexts) == ["supported"]
    assert verdicts("The gatifloxacin dose is 320 mg daily.", *contexts) == ["contradicted"]
