"""The name of the space that questions are placed in. It is known without importing NumPy."""

from quality_pipeline.config.topics import TopicSettings

_WORDS_REVISION = 1  # raise it when a text gives another vector


def space_name(settings: TopicSettings) -> str:
    """Vectors can be compared if this is the same."""
    is_local = settings.provider == "local"
    return f"model {settings.local_model}" if is_local else f"words {_WORDS_REVISION}"
