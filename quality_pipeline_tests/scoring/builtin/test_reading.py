"""Tables, signs, sums, short answers and languages. The cases are model-labelled."""

import json

import pytest

import quality_pipeline as qp
from quality_pipeline.records import Context, Exchange, Message
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline_tests.scoring.builtin.test_verdicts import verdicts

CELLS = [
    ["Room", "Nightly price", "Beds", "View", "Breakfast"],
    ["Attic", "$80", "1", "Garden", "No"],
    ["Corner", "$135", "2", "Harbour", "Yes"],
    ["Loft", "$1,210", "4", "Castle", "Yes"],
]
HTML = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in CELLS)
TABLES = {
    "markdown": "\n".join(f"| {' | '.join(row)} |" for row in [CELLS[0], ["---"] * 5, *CELLS[1:]]),
    "html": f"<p>Our rooms.</p><TABLE>{HTML}</TABLE>",
    "csv": "\n".join(",".join(f'"{c}"' if "," in c else c for c in row) for row in CELLS),
    "semicolons": "Our rooms, in short.\r\n"
    + "\r\n".join(map(";".join, CELLS))
    + "\r\nBook early.",
    "export": "Rooms;;;;\r;;;;\r" + "\r\r".join(map(";".join, CELLS)),
    "names second": "\n".join(";".join([row[1], row[0], *row[2:]]) for row in CELLS),
    "tabs": "\n".join(map("\t".join, CELLS)),
}
BOOKING = json.dumps(
    {
        "id": "QX41ZB",
        "legs": [
            {"train": "IC204", "date": "2026-03-09", "departs": "14:20", "price": 61},
            {"train": "IC377", "date": "2026-03-12", "departs": "09:05", "price": 48},
        ],
        "seat": 17,
    }
)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("The Corner room has a nightly price of $135.", "supported"),
        ("The Loft costs $1,210 and has 4 beds.", "supported"),
        ("The Attic costs $80, while the Corner costs $135.", "supported"),
        ("The Attic has no breakfast.", "supported"),
        ("The Loft has more beds than the Attic.", "supported"),
        ("The Corner costs $55 more than the Attic.", "supported"),
        ("The Corner room has a nightly price of $80.", "contradicted"),
        ("The Corner room has 4 beds.", "contradicted"),
        ("The Attic has a Harbour view.", "contradicted"),
        ("The Attic includes breakfast.", "contradicted"),
        ("The Corner does not have 2 beds.", "contradicted"),
        ("The Attic costs $135, while the Corner costs $80.", "contradicted"),
    ],
)
def test_a_cell_supports_only_its_own_row_and_column(table, answer, verdict):
    assert verdicts(answer, table) == [verdict]


@pytest.mark.parametrize(
    "answer",
    [
        "The Loft price is negotiable.",
        "The Attic has more beds than the Loft.",
        "The Attic and the Corner together cost $1,345.",
        "The Corner includes 3 beds.",
    ],
)
def test_a_table_supports_no_invention(answer):
    assert verdicts(answer, TABLES["markdown"]) != ["supported"]


@pytest.mark.parametrize("answer", ["The Loft has more than 2 beds.", "Two Attic rooms cost $160."])
def test_a_table_contradicts_nothing_that_is_true(answer):
    assert verdicts(answer, TABLES["markdown"]) != ["contradicted"]


@pytest.mark.parametrize(
    "above", ["<tr><th>Rooms</th></tr>", "<tr></tr>", '<tr><td colspan="5">Rooms</td></tr>']
)
def test_a_title_above_a_tables_header_changes_nothing(above):
    table = f"<table>{above}{HTML}</table>"
    assert verdicts("The Corner costs $135. The Corner has 4 beds.", table) == [
        "supported",
        "contradicted",
    ]


def test_a_cell_is_found_in_a_long_table():
    table = "Part,Price\n" + "\n".join(f"AB{n}X,{n + 7}" for n in range(100, 900))
    assert verdicts("AB500X has a price of 507. AB500X has a price of 607.", table) == [
        "supported",
        "contradicted",
    ]


def test_prose_with_commas_is_no_table():
    context = "To Ann: $196,365\nTo the lawyers: $49,000\nTo the court: $2,100"
    assert verdicts("The lawyers get $49,000.", context) == ["supported"]


@pytest.mark.parametrize(
    ("context", "answer", "is_supported"),
    [
        ("The margin was -3.2% in June.", "The margin was 3.2% in June.", False),
        ("The margin was 3.2% in June.", "The margin was −3.2% in June.", False),
        ("The margin changed by -3.2% in June.", "The margin fell by 3.2% in June.", True),
        ("Delivery takes 3 -5 days.", "Delivery takes 3 to 5 days.", True),
        ("The bar weighs 1.250 kg and costs 4,90 €.", "The bar weighs 1250 kg.", True),
        ("The bar weighs 1.250 kg and costs 4.90 €.", "The bar weighs 1250 kg.", False),
        ("Die Frist beträgt fünfundzwanzig Tage.", "Die Frist beträgt 25 Tage.", True),
        ("The hall has two hundred and five seats.", "The hall has 205 seats.", True),
        ("The tent is $90. Shipping is $7.", "The total is $97.", True),
        ("The tent is $90. Shipping is $7.", "The total is $83.", False),
        ("The tent is $90. Shipping is $7.", "The tent is $97.", False),
        ("Shipping costs $5. Express shipping costs $12.", "You get a refund of $7.", False),
        ("Returns take 30 days. Delivery takes 2 days.", "The warranty lasts 28 days.", False),
        ("Items are returned with a receipt.", "Items are not returned without a receipt.", True),
        ("You have 25 days of leave. You took 9 days.", "You have 16 days left.", True),
        ("Our depots are in Oslo, Bergen and Bodø.", "We have three depots.", True),
        ("Our depots are in Oslo, Bergen and Bodø.", "We have four depots.", False),
        (BOOKING, "The two legs cost $109 in total.", True),
        (BOOKING, "Train IC204 departs on March 9, 2026.", True),
        (BOOKING, "Train IC204 departs on March 17, 2026.", False),
        (BOOKING, "Train IC377 costs $204.", False),
        ("Members may get a discount on tents.", "Members will get a discount on tents.", False),
    ],
)
def test_figures_keep_their_sign_and_style_and_may_be_worked_out(context, answer, is_supported):
    assert (verdicts(answer, context) == ["supported"]) == is_supported


def test_a_denial_in_a_longer_sentence_is_no_contradiction():
    context = (
        "If hot water and mild detergent can't get the glasses clean, use baking soda on them."
    )
    assert verdicts("Use hot water and detergent to clean the glasses.", context) != [
        "contradicted"
    ]


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Where is the warehouse?", "Tromsø", "Malmö."),
        ("How long do exchanges take?", "6 days", "21 days"),
        ("Who delivers foreign orders?", "Posten", "Bring"),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, right, wrong):
    context = (
        "The warehouse is in Tromsø. Our founder was born in Malmö. Exchanges take 6 days. "
        "Refunds take 21 days. Local orders are delivered by Bring, while foreign orders go by "
        "Posten."
    )
    assert verdicts(right, context, question=question) == ["supported"]
    assert verdicts(wrong, context, question=question) != ["supported"]


@pytest.mark.parametrize(
    ("answer", "context", "reason"),
    [
        (
            "Los reembolsos tardan cinco días hábiles.",
            "Refunds take five working days.",
            "other_language",
        ),
        ("Refunds take five working days.", "Erstattungen dauern fünf Werktage.", "other_language"),
        ("退款需要五个工作日。", "Refunds take five working days.", "other_language"),
        ("Zwroty trwają pięć dni roboczych.", "Refunds take five working days.", "other_language"),
        ("Los pingüinos reparten los paquetes.", "Los reembolsos tardan cinco días.", None),
        ("Penguins deliver parcels.", "Refunds take five working days.", None),
        ("Your parcel was left with a neighbour.", '{"name": "José García, São Paulo"}', None),
        ("Jean-Pierre de la Fontaine", "The firm was founded by Ann Smith.", None),
    ],
)
def test_only_an_answer_in_another_language_is_skipped(answer, context, reason):
    assert qp.evaluate([{"answer": answer, "contexts": [context]}])["reason"][0] == reason


@pytest.mark.parametrize(
    "answer", ["Refunds take 14 days.", "Tents ship from Oslo.", "It is sunny."]
)
def test_a_context_is_useful_whatever_the_answer_used(answer):
    contexts = [Context("Tents ship from Oslo."), Context("Refunds take 14 days.")]
    asked = Exchange("How long do refunds take?", answer, contexts)
    followed_up = Exchange("And then?", answer, contexts, (Message("user", asked.question),))
    for exchange in (asked, followed_up):
        assert BuiltinJudge().judge(exchange).useful_contexts == [False, True]
