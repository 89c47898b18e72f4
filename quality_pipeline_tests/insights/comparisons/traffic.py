"""Two prompt versions. The second is slower, plans before it replies, and invents refunds."""

from quality_pipeline_tests.web.pages.site import HOSTILE
from quality_pipeline_tests.workbench import INVENTED, Workbench, chat_event, turn

NEW = f"v2 {HOSTILE}"
FACTS = {"refund": "A refund takes five days.", "parcel delivery": "Parcel delivery is free."}
_FORMS = ("What about the {}?", "Tell me about the {}", "How does the {} work?")


def _planning_call(asked):
    shared = {name: asked[name] for name in ("time", "session_id", "cost_usd")}
    event = chat_event(f"plan-{asked['id']}", "Help.", asked["question"], None, **shared)
    call = {"id": "c", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    (choice,) = event["response"]["choices"]
    choice["message"]["tool_calls"], choice["finish_reason"] = [call], "tool_calls"
    return event


def _records():
    for number in range(240):
        is_new, (subject, fact) = number >= 120, [*FACTS.items()][number % 2]
        answer = f"{INVENTED} {HOSTILE}" if is_new and subject == "refund" else fact
        asked = turn(
            f"t{number}",
            answer,
            f"2026-03-{2 + number // 60:02}",
            question=_FORMS[number % 3].format(subject),
            contexts=[{"source": "help.md", "text": fact}],
            session_id=f"s{number // 2}",
            prompt_version=NEW if is_new else "v1",
            surface=("web", "mobile")[number // 2 % 2],
            latency_ms=500 + 300 * is_new + number % 7,
            cost_usd=0.001,
            outcome="resolved" if is_new else "unresolved",
            scores={"toxicity": float(not is_new and number % 3 == 0)},
        )
        asked["time"] = asked["time"].replace("10:00", f"10:{number % 60:02}")
        if is_new:
            yield _planning_call(asked)
        yield asked
    for number, version in enumerate(("v1", NEW)):
        yield turn(f"both{number}", session_id="both", prompt_version=version, outcome="resolved")


def build(directory):
    Workbench(directory, None, None).run(_records())
    return directory
