"""`[topics]`: how questions are grouped, and where the groups' names come from and go."""

from typing import Literal

from quality_pipeline.config.base import Section, Text


class TopicSettings(Section, frozen=True):
    provider: Literal["builtin", "local"] = "builtin"
    """`builtin` compares words. `local` compares sentence embeddings, and needs `[local]`."""
    local_model: Text = "Xenova/all-MiniLM-L6-v2"
    """For `local`: the name at Hugging Face, or the folder, of an embedding model as ONNX."""
    llm_names: bool = False
    """Ask the LLM of `[judge]` for each topic's name. It sees only the topic's shared words."""
    names_in_notices: bool = False
    """Let notices and reports show automatic topic names, which are made of users' words."""
