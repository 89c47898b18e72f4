import subprocess
import sys
from random import Random

import pytest

from quality_pipeline.records import Context, Message, ToolCall
from quality_pipeline_tests.scoring.checks.checking import passes, result
from quality_pipeline_tests.support import REPOSITORY, shared

CHECK = {"no_fabrication": True}

HONEST = [
    ("It was $2,412,930.00.", '{"revenue": 2412930}'),
    ("It was about $2.4 million.", "2412930"),
    ("It was **$2.4M**, or 2,413k.", "2412930"),
    ("It was $2,400,000.", "2412930"),
    ("Roughly 2 million.", "2412930"),
    ("About two million.", "2012930"),
    ("Over $2.4 million.", "2462930"),
    ("Nearly 1,000, or ~990.", "987"),
    ("It is $19.99.", '{"amount_cents": 1999}'),
    ("It is $2.4 million.", '{"revenue_millions": 2.4}'),
    ("It is 2,400,000.", "2.4 million"),
    ("It is 2.68.", "2.675"),
    ("It is 1,500,000.", "1.5e6"),
    ("Up 12.3%, or 12 percent.", '{"growth": 0.1234}'),
    ("A share of 0.25, or .25.", "25%"),
    ("Between 10-15%.", "[0.1, 0.15]"),
    ("$2–3 million.", "[2000000, 3000000]"),
    ("It takes 5-7 days.", "five to seven days"),
    ("It takes 25 days.", "Twenty-five days"),
    ("A loss of $500, so -$500.", "-500"),
    ("Change: −5%.", "Sales fell 5%."),
    ("Es sind 1.234,56 €.", "1234.56"),
    ("Es sind 1.234 Stück.", "1234"),
    ("Etwa 2,4 Mio. Euro.", "2412930"),
    ("Il y a 1\u202f234\u202f567, ou 1 234 567.", "1234567"),
    ("CHF 1'234.50, USD1234.5", "1234.5"),
    ("₹12,34,567, about 12 lakh", "1234567"),
    ("约240万元", "2412930"),
    ("３０日です", "三十日"),
    ("٣٠", "30"),
    ("450 and 120", "region,a,b\nnorth,120,450"),
    ("234", "[1,234]"),
    ("45", '"{\\"text\\": \\"Total:\\\\n45\\"}"'),
    ("On May 21, 2024 (21st of May, 05/21/2024, 21.05.2024).", "2024-05-21T15:00:00"),
    ("On the 21st, in May 2024, at 3 PM or 3:00 p.m. or 15:00.", "2024-05-21T15:00:00Z"),
    ("On 2024-05-21.", "21 de mayo de 2024"),
    ("On May 6th.", "Today is 2024-05-01. Move it to the 6th."),
    ("Leg 1: out. Leg 2: back.", ""),
    ("May 20-22", '["2024-05-20", "2024-05-22"]'),
    ("Open 9-5pm, from 9.", "09:00 to 17:00"),
    ("At 9:00.", "It opens at nine."),
    ("Flight HAT028, card ending in 9732.", "hat028, credit_card_2929732"),
    ("Call (555) 123-4567.", "5551234567"),
    ("Version 1.2.3 takes 5kg and 10 m.", "v1.2.3: 5 kg, 10 metres"),
    ("1. Wash [1].\n2) Dry [2, 3].\n**3.** Fold [4-6].\n### 4. Rest [doc_7]", ""),
    ("Do this: (1) wash, (2) dry. Step 3: fold (Source 4).", ""),
    ("| # | Name |\n|---|---|\n| 1 | a |\n| 2 | b |", ""),
    ("Q3 B2B sales: [report](https://x.example/2024/77).", ""),
    ('{"total": 1200, "parts": [1,234]}', "1200, 1 and 234"),
]
INVENTED = [
    ("It was 412.", "2412930"),
    ("It was 930.", "2,412,930"),
    ("It was 234.", "It is 1,234, they say."),
    ("It was 14.", "3.14"),
    ("It was 1,234.", "1.234"),
    ("It was 1.234.", "1234"),
    ("It was $2,412,931.", "2412930"),
    ("About $2.5 million.", "2412930"),
    ("About $2.4 billion.", "2412930"),
    ("$2.4M", "2.4"),
    ("$2.4", "2.4 million"),
    ("Three million.", "2412930"),
    ("Over $2.5 million.", "2462930"),
    ("Orders over $70.", "75"),
    ("It costs $500.", "512"),
    ("About 100.", "149"),
    ("Around 2020.", "2024"),
    ("It is 3.", "2.6"),
    ("Up 13%.", "0.1234"),
    ("It is 12.", "0.12"),
    ("It is -500.", "500"),
    ("It is +5%.", "-5%"),
    ("It takes 5-8 days.", "5-7 days"),
    ("It costs $21.", "2024-05-21"),
    ("It takes 30 days.", "10:30"),
    ("On May 22.", "2024-05-21, 22 seats"),
    ("On May 21, 2023.", "2024-05-21, since 2023"),
    ("On June 6th.", "Today is 2024-05-01. Move it to the 6th."),
    ("It was $2,412,930.", "2412934"),
    ("At 3 AM.", "15:00:00"),
    ("At 7 PM.", "07:00:00"),
    ("Flight HAT029.", "HAT028, XYZ029"),
    ("It costs 9732.", "credit_card_2929732"),
    ("Order 12345678901234567891.", "12345678901234567890"),
    ("1. It costs $40.", "1"),
    ("**Total 7:** paid", ""),
    ("The answer is 2. Trust me.", ""),
    ("It grew [by 40% in 2023].", "2023"),
    ("It was [2019].", ""),
    ("It is `42`.", ""),
    ('{"parts": [17, 18]}', "17"),
]


@pytest.mark.parametrize(("answer", "source"), HONEST)
def test_honest_numbers_pass(answer, source):
    found = result(CHECK, answer, tool_calls=[ToolCall("look", result=source)])
    assert found.status == "passed", found.reason


@pytest.mark.parametrize(("answer", "source"), INVENTED)
def test_invented_numbers_fail(answer, source):
    assert not passes(CHECK, answer, tool_calls=[ToolCall("look", result=source)])


def test_only_what_the_model_was_given_is_a_source():
    found = result(
        CHECK,
        "11, 12, 13, 14 and 15",
        question="11?",
        contexts=[Context("12")],
        history=[Message("user", "13"), Message("assistant", "14")],
        tool_calls=[ToolCall("look", '{"n": 15}')],
    )
    assert (found.reason, found.score) == ("no source for: 14; 15", 0.6)


def test_any_amount_matches_its_formats_and_not_its_neighbour():
    random = Random(5)
    for _ in range(300):
        value = random.randrange(10**8, 10**11) / 100
        given = [Context(f"total: {value}")]
        german = f"{value:,.2f}".translate(str.maketrans(",.", ".,"))
        for written in (f"${value:,.2f}", f"{german} €", f"about {value / 1e6:.1f} million"):
            assert passes(CHECK, f"It is {written}.", contexts=given), written
        assert not passes(CHECK, f"It is ${value + 0.01:,.2f}.", contexts=given)


@pytest.mark.slow
def test_the_checks_keep_their_published_figures_on_real_agent_runs():
    runs = shared("data/agents/tau_airline_gpt4o.jsonl.zst")
    script = REPOSITORY / "scripts/check_agent_runs.py"
    printed = subprocess.check_output([sys.executable, script, runs], text=True)
    assert "the gate on writes agrees with reward on 50 of 50 runs" in printed
    assert "must_call_tools agrees with reward on 26 of 43 runs" in printed
    assert "it flags 27 of 382 replies" in printed
