"""Recorded samples, and the manifests that come with turns, to `context_quality`."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

import msgspec
import polars as pl
import zstandard

from quality_pipeline.context.labels import Labels
from quality_pipeline.context.samples import Sample, measure
from quality_pipeline.context.summary import Tally
from quality_pipeline.digests import canonical_json, digest
from quality_pipeline.text.values import parse_cell
from quality_pipeline.warehouse.catalogue import CONTEXT_QUALITY, EXTRACTED_TURNS, RAW_EVENTS
from quality_pipeline.warehouse.sample_store import SAMPLE_KIND
from quality_pipeline.warehouse.stages import Stage, Work

_REVISION = 1  # raise it when a count changes
_VERSIONS = ("corpus_version", "planner_version", "profile_version")

Placed = tuple[date, str | None, Sample]  # with its day and app


def _score_days(work: Work) -> None:
    tallies: defaultdict[tuple[object, ...], Tally] = defaultdict(Tally)
    for days in work.input.day_groups(work.targets):
        for found in (_recorded(work, days), _logged(work, days)):
            for day, app, sample in found:
                tallies[day, app, *(getattr(sample, name) for name in _VERSIONS)].add(sample)
    rows = [
        dict(zip(("day", "app", *_VERSIONS), key, strict=True))
        | tally.summary()
        | tally.timing()
        | {"counts": canonical_json(dict(tally.counts)).decode()}
        for key, tally in tallies.items()
    ]
    frame = pl.DataFrame(rows, schema=CONTEXT_QUALITY.empty().schema)
    work.output.replace_days(frame, work.targets)


def _recorded(work: Work, days: list[date]) -> Iterator[Placed]:
    events = work.project.open(RAW_EVENTS)
    found = events.scan(days).filter(kind=SAMPLE_KIND).select("turn_key", "day", "batch", "size")
    decompress, decode = (
        zstandard.ZstdDecompressor().decompress,
        msgspec.json.Decoder(Sample).decode,
    )
    for rows in events.fetch(found.collect()):
        for day, body in rows.select("day", "body").iter_rows():
            yield day, None, decode(decompress(body))


def _logged(work: Work, days: list[date]) -> Iterator[Placed]:
    labels = Labels(work.project.settings.context)
    field = work.project.settings.context.field
    has_field = pl.col("metadata").str.contains(canonical_json(field).decode(), literal=True)
    found = work.input.scan(days).filter(has_field).select("turn_key", "day", "batch", "size")
    for rows in work.input.fetch(found.collect()):
        for day, app, metadata in rows.select("day", "app", "metadata").iter_rows():
            logged = msgspec.json.decode(metadata).get(field)
            if logged not in (None, ""):
                manifest = parse_cell(logged) if isinstance(logged, str) else logged
                yield day, app, measure(manifest, labels)


CONTEXT_SCORING = Stage(
    EXTRACTED_TURNS,
    CONTEXT_QUALITY,
    fingerprint=lambda project: digest(
        _REVISION, msgspec.structs.replace(project.settings.context, record=False, max_samples=1)
    ),
    update=_score_days,
)
