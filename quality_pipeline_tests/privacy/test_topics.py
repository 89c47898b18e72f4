import numpy as np
import pytest

from quality_pipeline.insights.topics.models import TopicModel
from quality_pipeline.insights.topics.records import rename_topic
from quality_pipeline.insights.topics.words import piece_vectors
from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import TURN_TOPICS
from quality_pipeline_tests.insights.topics.traffic import asked, group, names, on, topic_of, usual
from quality_pipeline_tests.judge_server import completion
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.workbench import turn

pytestmark = pytest.mark.slow


def trace_of(bench, word):
    """How much of the word the centres hold."""
    centres = TopicModel.load(bench.project, "shop").centres
    return 0 if centres is None else np.max(centres.vectors @ piece_vectors([word])[0])


def test_erasure_reaches_names_centres_and_the_llms_reply(bench, server, storage):
    llm = server.settings().replace('provider = "openai"', "")
    bench.configure(f"{llm}\n[topics]\nllm_names = true\n{storage}")
    server.script = lambda seen: completion({"name": seen.data["draft"].upper()})
    trio = [turn(f"trio-{n}", question="Is zanzibar safe?", user_id=f"u{n}") for n in range(3)]
    trio[0]["question"] += " Quixotically"
    bench.run(usual() + trio)
    watch(bench.project, Progress())
    before = group(bench)
    hours, theirs = topic_of(before, "hours"), topic_of(before, "trio")
    rename_topic(bench.project, hours, "Ours")
    assert names(bench)[theirs] == "ZANZIBAR SAFE"
    assert trace_of(bench, "quixotically") > 0.25

    assert bench.quality("erase", "--user", "u0", "--yes").status == 0
    assert names(bench)[theirs] == f"Topic {theirs}"  # two people are too few
    assert places_with(bench, "ZANZIBAR", "zanzibar safe,", "trio-0") == []
    assert trace_of(bench, "quixotically") < 0.15
    after = group(bench, asked("hours", "b", **on(3)))
    assert trace_of(bench, "zanzibar") > 0.5 > 0.15 > trace_of(bench, "quixotically")
    assert {name for name in before if after.get(name) != before[name]} == {"trio-0"}
    assert names(bench)[topic_of(after, "hours")] == "Ours"


def test_embeddings_go_with_their_turn_and_with_its_text(bench, embedding_model):
    bench.configure('[topics]\nprovider = "local"')
    strays = ("Who painted Guernica?", "Is Pluto a planet?")
    bench.run(usual() + [turn(f"stray{n}", question=text) for n, text in enumerate(strays)])
    rows = bench.project.open(TURN_TOPICS).scan().select("turn_id", "embedding").collect()
    first, second = (repr(dict(rows.rows())[f"stray{n}"]) for n in range(2))
    assert places_with(bench, first)

    assert bench.quality("erase", "--turn", "stray0", "--yes").status == 0
    assert not places_with(bench, first)
    assert places_with(bench, second)

    before, named = group(bench, asked("hours", "b")), names(bench)
    bench.configure('[topics]\nprovider = "local"\n[retention]\ntext_days = 30')
    assert bench.quality("upkeep", "--now").status == 0
    assert not places_with(bench, second)
    assert TopicModel.load(bench.project, "shop").centres is None
    assert (group(bench), names(bench)) == (before, named)

    bench.configure("[retention]\nscores_days = 30")
    assert bench.quality("upkeep", "--now").status == 0
    assert bench.project.open(TURN_TOPICS).scan().collect().is_empty()
