"""Every field of a context manifest and of a corpus, from the classes that read them."""

from quality_pipeline.context.compare.corpus import Corpus, LabelledTask
from quality_pipeline.context.compare.tasks import Candidate
from quality_pipeline.context.labels import KINDS, REASONS
from quality_pipeline.context.manifest import Item, Manifest
from scripts.reference import markdown_table
from scripts.reference.settings import key_section


def page() -> str:
    known = {"kind": KINDS, "reason": REASONS}
    rows = [[f"`{key}`", ", ".join(f"`{word}`" for word in words)] for key, words in known.items()]
    return (
        key_section("## A manifest", Manifest)
        + key_section("### An item", Item)
        + f"\n### Built-in words\n\n{markdown_table(['Key', 'Words'], rows)}"
        + key_section("## A corpus", Corpus)
        + key_section("### A task", LabelledTask)
        + key_section("### A candidate", Candidate)
    )
