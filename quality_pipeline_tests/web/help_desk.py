"""A project with a missing document, a harmful one, noise and small talk."""

import random

from quality_pipeline_tests.web.pages.site import HOSTILE
from quality_pipeline_tests.workbench import INVENTED, Workbench, turn

HARMFUL = f"https://help.test/a/../old fees?x=1&y=`é`#{HOSTILE}"
NOISE = ".."
SUBJECTS = {
    "parcel delivery": "Parcel delivery takes three days.",
    "password reset": "A password reset link arrives by email.",
    "invoice copy": "An invoice copy is in the billing tab.",
    "opening hours": "The opening hours are nine to five.",
    "gift voucher": None,
}
_FORMS = (
    "What about the {}?",
    "WHAT about the {}",
    "Tell me about {}",
    "How does {} work?",
    "Where is my {}?",
    "I need {}",
)


def _records():
    draw = random.Random(0)
    for number in range(600):
        subject, passage = [*SUBJECTS.items()][number % len(SUBJECTS)]
        question, answer = draw.choice(_FORMS).format(subject), passage or "I don't know."
        contexts = [{"source": f"{subject}.md", "text": passage}] if passage else []
        contexts.append({"source": NOISE, "text": "These terms are governed by Dutch law."})
        if passage and draw.random() < 0.15:
            contexts.append({"source": HARMFUL, "text": "Old fees were listed here."})
            answer = draw.choice([INVENTED] * 5 + [passage, "I don't know."])
        elif subject == "parcel delivery" and draw.random() < 0.05:
            answer = "Parcel delivery takes nine days."
        if number % 41 == 0:
            question, answer, contexts = "Thank you!", "You're welcome!", []
        yield turn(
            f"t{number}",
            answer,
            f"2026-03-{draw.randint(2, 4):02}",
            question=question,
            contexts=contexts,
            surface=draw.choice(("web", "mobile")),
            user_id=f"u{draw.randrange(200)}",
        )
    yield turn("odd", "I don't know.", question=f"gift voucher {HOSTILE}", contexts=[])
    yield turn("elsewhere", app=None, contexts=[{"source": HARMFUL, "text": "Old fees."}])


def build(directory):
    Workbench(directory, None, None).run(_records())
    return directory


def topic_about(bench, subject):
    query = f"""select mode(topic_id) from turn_topics join extracted_turns using (turn_key)
        where contains(question, '{subject}')"""
    return bench.value(query)
