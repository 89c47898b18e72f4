"""What the archived projects' maker and their test share."""

from pathlib import Path

import msgspec

from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import VIEWS, Queries

FOLDER = Path(__file__).parent
ARCHIVES = sorted(FOLDER.glob("*.tar.gz"))
RECORDED = "recorded-views.json"
JUDGE_URL = "http://127.0.0.1:1/v1"  # a test puts its own judge's address in its place


def view_rows(directory, views=VIEWS):
    found = {}
    for view in views:
        with Queries(Project(directory)) as queries, queries.read_only(f"from {view}") as (_, rows):
            found[view] = msgspec.json.decode(msgspec.json.encode([*rows]))
    return found
