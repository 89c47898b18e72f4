"""Suites of the logged traffic's typical questions. No LLM is called."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import polars as pl

from quality_pipeline.errors import UsageError
from quality_pipeline.generation.coverage import covering_cases
from quality_pipeline.generation.logged_cases import logged_case
from quality_pipeline.generation.questions import Typical, typical_questions
from quality_pipeline.generation.suite_files import (
    NewCase,
    Order,
    Written,
    require_free,
    slug,
    write_suite,
)
from quality_pipeline.generation.targets import choose_target
from quality_pipeline.generation.traffic import Subject, Traffic
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.warehouse.state import insert_missing
from quality_pipeline.warehouse.state_tables import CASE_TURNS
from quality_pipeline.warehouse.tombstones import refuse_if_erased

BEYOND_SIZE = "past --size"
COVERED = "covered already"
NO_CHECK = "its good answers share no check"


class FromTraffic(NamedTuple):
    topics: list[Json]
    suites: list[Written]


def topic_coverage(traffic: Traffic, progress: Progress) -> FromTraffic:
    """A row for each topic, the busiest first, with the number of cases that lie in it."""
    covering = covering_cases(traffic, progress)
    return FromTraffic([_row(s, covering) for s in traffic.subjects if s.topic_id], [])


def generate_from_traffic(
    traffic: Traffic, order: Order, progress: Progress, *, uncovered: bool = False
) -> FromTraffic:
    """One suite, and one more for each app that has a target of its own."""
    project = traffic.project
    paths = _paths(traffic, order, "uncovered" if uncovered else "traffic")
    require_free(paths.values(), overwrite=order.overwrite)
    targets = {path: choose_target(project, order.target, app) for app, path in paths.items()}
    covering = covering_cases(traffic, progress, targets)
    left_out = {
        subject: COVERED
        for subject in traffic.subjects
        if uncovered and (subject.topic_id is None or covering[subject.topic_id])
    }
    chosen = _choose(traffic, order.size, left_out)
    keys = [key for question in chosen for key in question.turn_keys]
    answers = traffic.answers(traffic.turns.filter(pl.col("turn_key").is_in(keys)))
    cases, counts = defaultdict[Path, list[NewCase]](list), Counter[Subject]()
    for subject, turn_keys, _ in chosen:
        path, good = paths[subject.app], [answers[key] for key in turn_keys]
        with_contexts = order.gives_contexts(targets[path])
        if case := logged_case(traffic, subject, good, with_contexts=with_contexts):
            cases[path].append(case)
            counts[subject] += 1
        else:
            left_out[subject] = NO_CHECK
    _link(traffic, [case for own in cases.values() for case in own])
    about = (
        f"Typical questions of {traffic.days[0]} to {traffic.days[-1]}, written by `quality eval "
        "generate`. Each expects what its good answers had in common. Redaction can miss a name or "
        "an address, so read this before you commit it. Keep each `turn_key`: `quality erase` "
        "finds a case by it."
    )
    suites = [write_suite(path, about, targets[path], own, order) for path, own in cases.items()]
    topics = [
        _row(subject, covering)
        | {
            "new_cases": counts[subject],
            "left_out": None if counts[subject] else left_out.get(subject, BEYOND_SIZE),
        }
        for subject in traffic.subjects
        if subject.topic_id or counts[subject]
    ]
    return FromTraffic(topics, suites)


def _paths(traffic: Traffic, order: Order, name: str) -> dict[str, Path]:
    """The file of each app."""
    project, apps = traffic.project, sorted({subject.app for subject in traffic.subjects})
    own = [] if order.target else [app for app in apps if app in project.settings.replay.apps]
    if order.output:
        if own and len(apps) > 1:
            raise UsageError(f"{own[0]} has a target of its own. Name one app with --app.")
        return dict.fromkeys(apps, order.output.resolve())
    named = {*own, traffic.filters.app}
    stems = {app: f"{name}-{slug(app)}".rstrip("-") if app in named else name for app in apps}
    if len({stems[app] for app in own} - {name}) < len(own) and len(apps) > 1:
        raise UsageError("two apps would share a file. Name one with --app, and use --output.")
    return {app: project.evals / f"{stem}.yaml" for app, stem in stems.items()}


def _choose(traffic: Traffic, size: int, left_out: dict[Subject, str]) -> list[Typical]:
    """A question of each topic before a second of any. Adds the topics that have none."""
    waiting = [subject for subject in traffic.subjects if subject not in left_out]
    lists: list[list[Typical]] = []
    while waiting and len(lists) < size:
        for subject, found in typical_questions(traffic, waiting[:size]).items():
            if isinstance(found, str):
                left_out[subject] = found
            else:
                lists.append(found)
        waiting = waiting[size:]
    in_turn = [question for row in zip_longest(*lists) for question in row if question]
    places = {subject: place for place, subject in enumerate(traffic.subjects)}
    apps = [*dict.fromkeys(subject.app for subject in traffic.subjects)]
    return sorted(in_turn[:size], key=lambda q: (apps.index(q.subject.app), places[q.subject]))


def _link(traffic: Traffic, cases: Sequence[NewCase]) -> None:
    """So that an erasure finds a case's results, also once its file is gone."""
    rows = [{"turn_key": c.fields["turn_key"], "case_key": c.fields["id"]} for c in cases]
    with traffic.project.state.transaction() as connection:
        for row in rows:
            refuse_if_erased(connection, row["turn_key"])
        insert_missing(connection, CASE_TURNS, rows)


def _row(subject: Subject, covering: Counter[int]) -> Json:
    return {
        "topic_id": subject.topic_id,
        "app": subject.app or None,
        "name": subject.name,
        "turns": subject.turns,
        "existing_cases": covering[subject.topic_id or 0],
    }
