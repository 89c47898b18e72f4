"""Two weeks that end yesterday, with markup in every label and a canary in every text."""

from datetime import UTC, datetime, timedelta

from quality_pipeline_tests.insights.topics.traffic import asked
from quality_pipeline_tests.workbench import GROUNDED, INVENTED

TODAY = datetime.now(UTC).date()
MARKUP = (
    "<img src=//e.test/a onerror=alert(1)></text></svg><script>alert(1)</script>|![i](//e.test/i) "
    "@here <!channel> www.e.test #7 `c` **b**\n# h\u202e=?utf-8?q?=0ABcc:x?="
)
APP, PROMPT, SOURCE = f"shop{MARKUP}", f"<b>v2{MARKUP}", f"doc{MARKUP}"
# In questions and so in a topic's name, in answers, contexts, tools' errors and ids.
CANARIES = ("kayak", "penguin", "opens at nine", "okapi", "person-", "turn-")
READ = "select actor, turn_id from body_access where purpose in ('report', 'what to fix')"
REFUSAL = "I'm sorry, I don't have that information."


def ago(days):
    return TODAY - timedelta(days)


def traffic():
    """In the second week, a new prompt invents answers on refunds. Kayaks have no document."""
    for age in range(14, 0, -1):
        time = f"{ago(age)}T10:00:00Z"
        usual = {"time": time, "app": APP, "model": f"m{MARKUP}", "cost_usd": 0.01}
        usual |= {"latency_ms": 900, "prompt_version": PROMPT if age <= 7 else "v1"}
        wrong = {"answer": INVENTED, "contexts": [{"source": SOURCE, "text": GROUNDED}]}
        failed = [{"name": f"tool{MARKUP}", "error": "The okapi is down"}]
        rows = [
            *asked("hours", age, **usual),
            *asked("password", age, **usual),
            *asked("refund", age, **usual | (wrong if age <= 7 else {})),
            *asked("kayak", age, **usual, answer=REFUSAL, contexts=[])[:8],
            *asked("hours", f"desk{age}-", time=time, app="desk", tool_calls=failed)[:1],
            *asked("password", f"desk{age}-", time=time, app="desk")[:4],
        ]
        for number, row in enumerate(rows):
            yield row | {"id": f"turn-{age}-{number}", "user_id": f"person-{age}-{number}"}


def leaked(text):
    return [canary for canary in CANARIES if canary in text.lower()]
