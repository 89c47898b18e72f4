"""The labels in turns' metadata."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import polars as pl

from quality_pipeline.digests import digest
from quality_pipeline.errors import UsageError
from quality_pipeline.metric_names import HALLUCINATION_METRICS, is_higher_better
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project

SPELLINGS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0"), False),
}
_ADDED = {"hallucinated": pl.Boolean, "group": pl.String}


class LabelField(NamedTuple):
    name: str = "hallucinated"
    inverted: bool = False  # true marks a faithful answer
    words: tuple[str, str] = ("faithful", "hallucinated")  # for a good and a bad answer


class Labelled(NamedTuple):
    turns: pl.DataFrame  # `extracted_turns` rows, with `hallucinated` and `group`
    unlabelled: int
    unreadable: int
    not_sampled: int


def label_field(metric: str, label: str | None, inverted: bool, project: Project) -> LabelField:
    """A label is true for a bad answer. One with the metric's name gives the right value."""
    if metric in HALLUCINATION_METRICS:
        return LabelField(label or "hallucinated", inverted)
    if label in (None, metric):
        options = project.settings.scorers.get(metric)
        inverted ^= options.higher_is_better if options else is_higher_better(metric)
    return LabelField(label or metric, inverted, ("good", "bad"))


def read_labels(
    batches: Iterable[pl.DataFrame],
    corrected: pl.DataFrame | None,
    field: LabelField,
    sample: int | None,
    progress: Progress,
) -> Labelled:
    """A turn that is in both takes its label from `corrected`."""
    parts, unlabelled, unreadable = [], 0, 0
    for batch in batches:
        added = []
        for key, turn_id, text in batch.select("turn_key", "turn_id", "metadata").iter_rows():
            metadata = msgspec.json.decode(text or "{}")
            value, group = metadata.get(field.name), metadata.get("group")
            spelling = "" if value is None else str(value).strip().lower()
            label = SPELLINGS.get(spelling)
            if not spelling:
                unlabelled += 1
            elif label is None:
                unreadable += 1
                progress.notes.append(
                    f"Turn {turn_id} is left out: `{field.name}` is {value!r:.40}, "
                    "not true/false, yes/no or 1/0."
                )
            hallucinated = None if label is None else label != field.inverted
            added.append((hallucinated, key if group in (None, "") else digest(str(group))))
        parts.append(
            batch.hstack(pl.DataFrame(added, _ADDED, orient="row")).drop_nulls("hallucinated")
        )
        progress.advance(batch.height)
    if corrected is not None:
        unlabelled += corrected["hallucinated"].null_count()
        parts.append(corrected.drop_nulls("hallucinated"))
        if not any(part.height for part in parts):
            raise UsageError(
                "No turn has a label. Name a labelled file, or settle a turn's doubtful claims "
                "on its page or with `quality correct`."
            )
    if not any(part.height for part in parts):
        hint = f"No turn has a readable `{field.name}` label. Add it, or name another with --label."
        raise UsageError("\n".join([*progress.input.unusable, hint]))
    # The key is a hash: the files' order changes nothing, and a larger sample only adds turns.
    turns = pl.concat(parts, how="diagonal").unique("turn_key", keep="last").sort("turn_key")
    _require_both_classes(turns, field, "labelled turn", "Label some of each kind.")
    chosen = turns.head(sample or turns.height)
    _require_both_classes(chosen, field, "sampled turn", "Take a larger --sample.")
    return Labelled(chosen, unlabelled, unreadable, turns.height - chosen.height)


def _require_both_classes(turns: pl.DataFrame, field: LabelField, noun: str, advice: str) -> None:
    if turns["hallucinated"].n_unique() == 1:
        good, bad = field.words
        raise UsageError(
            f"Every {noun} is {bad if turns['hallucinated'][0] else good}, and measuring a judge "
            f"takes both {good} and {bad} answers. {advice}"
        )
