"""An answer cut into pieces, so that each claim can be marked where it stands."""

from collections.abc import Iterator, Sequence

from quality_pipeline.text.claim_offsets import claim_offsets


def pieces(text: str, claims: Sequence[str]) -> Iterator[tuple[str, int | None]]:
    """All of the text, each piece with the index of its claim or None."""
    done = 0
    for index, span in enumerate(claim_offsets(text, claims)):
        if span:
            yield text[done : span[0]], None
            yield text[span[0] : span[1]], index
            done = span[1]
    yield text[done:], None
