"""Takes turns' ids out of warnings, which name a few as examples."""

from collections.abc import Callable, Collection
from datetime import date

import msgspec
import polars as pl

from quality_pipeline.monitor.firings import DayOfFirings, Firing
from quality_pipeline.monitor.warnings import warning_row
from quality_pipeline.warehouse.catalogue import WARNINGS
from quality_pipeline.warehouse.changing import change
from quality_pipeline.warehouse.delta import StoredTable, among
from quality_pipeline.warehouse.project import Project

IsGone = Callable[[str | None, str], bool]  # given the app, or None if unknown, and the turn's id


def without_examples(firing: Firing, is_gone: IsGone) -> Firing:
    kept = [name for name in firing.turn_ids if not is_gone(firing.scope.get("app"), name)]
    return msgspec.structs.replace(firing, turn_ids=kept)


def remove_examples(
    project: Project, is_gone: IsGone, days: Collection[date] | None = None
) -> None:
    def commit(stored: StoredTable) -> None:
        decode = msgspec.json.Decoder(Firing).decode
        pairs = stored.scan(days).select("evidence", "latest").collect().iter_rows()
        before = [DayOfFirings(*map(decode, pair)) for pair in pairs]
        after = [DayOfFirings(*(without_examples(f, is_gone) for f in pair)) for pair in before]
        if changed := {new.worst.day for new, old in zip(after, before, strict=True) if new != old}:
            code = project.settings.rules.language
            rows = [warning_row(pair, code) for pair in after if pair.worst.day in changed]
            frame = pl.DataFrame(rows, schema=WARNINGS.empty().schema)
            stored.commit(frame, replace=among("day", changed))

    change(project, WARNINGS, commit)
