"""Questions on a few subjects, in varied words, and a quick way to their topics."""

from itertools import product

from quality_pipeline.extract.conversations.stage import JOINING
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.insights.topics.stage import GROUPING
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import RAW_EVENTS
from quality_pipeline_tests.workbench import turn

SUBJECTS = {
    "hours": ("your opening hours", "the opening hours", "opening hours"),
    "refund": ("a refund for my jacket", "the refund of a jacket", "refunds on jackets"),
    "password": ("resetting my password", "a password reset", "the reset of passwords"),
    "kayak": ("renting a kayak", "kayak renting", "renting kayaks"),
}
FRAMES = ("What about {}?", "Can you tell me about {}?", "I have a question on {}", "{}, please")


def asked(subject, batch="a", **fields):
    """Twelve people's."""
    return [
        turn(f"{subject}-{batch}{n}", question=frame.format(words), user_id=f"{subject}{n}")
        | fields
        for n, (frame, words) in enumerate(product(FRAMES, SUBJECTS[subject]))
    ]


def on(day):
    return {"time": f"2026-03-{day:02}T10:00:00Z"}


def usual(batch="a", **fields):
    return [t for s in ("hours", "refund", "password") for t in asked(s, batch, **fields)]


def group(bench, records=None, *, force=False):
    """Runs the stages up to topics, and gives each turn's."""
    if records:
        bench.drop(records)
    project, progress = bench.project, Progress()
    ingest(project, (), progress)
    for stage in (EXTRACTION, JOINING, GROUPING):
        stage.advance(project, project.open(RAW_EVENTS).marks, progress, force=force)
    return dict(bench.values("select turn_id, topic_id from turn_topics"))


def topic_of(placed, subject):
    (topic_id,) = {topic for name, topic in placed.items() if name.startswith(f"{subject}-")}
    return topic_id


def names(bench):
    return dict(bench.values("select topic_id, name from topics"))
