"""Both offline judges on real chat, an agent's runs and the written cases."""

import pytest

from quality_pipeline_tests.support import load_script, shared

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("provider", ["builtin", "local"])]


@pytest.fixture
def traffic(provider, request):
    if provider == "local":
        request.getfixturevalue("model_folder")
    return load_script("benchmarks/judge_traffic.py")


def test_the_small_cases(traffic, provider):
    cases = traffic.case_figures(traffic.read_records(shared("cases/answers.jsonl")), provider)
    assert [name for name, is_right in cases.items() if not is_right] == []


def test_other_wordings(traffic, provider):
    shares = {kind: sum(r) / len(r) for kind, r in traffic.own_figures(provider).items()}
    wanted = {"no claim": 0.85, "claim": 0.95, "table": 0.9, "short": 0.9, "citations": 0.9}
    if provider == "local":
        wanted |= {"paraphrase": 0.75, "flip": 0.75}
    assert {kind: shares[kind] for kind, least in wanted.items() if shares[kind] < least} == {}


def test_chat(traffic, provider):
    turns = traffic.read_records(shared(traffic.CHAT))
    figures = traffic.chat_figures(turns, traffic.judged(turns, provider))
    assert figures["refusal found"] >= 0.9
    assert figures["clarifying_question found"] >= 0.8
    assert figures["answers taken for either"] <= 0.02
    assert figures["answers with a flagged claim"] <= 0.18


def test_a_successful_agent_opens_no_incident_and_its_wrong_figures_are_found(
    bench, traffic, provider
):
    runs = [run for run in traffic.read_records(shared(traffic.AGENTS)) if run["reward"]]
    events = [*traffic.gateway_events(runs)]
    bench.configure(f'[judge]\nprovider = "{provider}"')
    bench.run(events)
    assert bench.values("select rule, detail from warnings") == []
    figures = traffic.agent_figures(events, traffic.judged(events, provider), provider)
    assert figures["mean faithfulness"] >= 0.85
    assert figures["changed figures flagged"] >= 0.7
