import os
from urllib.parse import quote

import sqlalchemy as sa

from quality_pipeline.hosting.instance import open_instance


def test_options_in_the_url_reach_our_connections_and_dagsters(bench, hosted_state, monkeypatch):
    options = "-c statement_timeout=41s -c lock_timeout=7s -c search_path=theirs"
    url = os.environ["QUALITY_DATABASE_URL"]
    monkeypatch.setenv("QUALITY_DAGSTER_URL", "")  # opening the instance sets it
    bench.configure(f"[storage]\n{hosted_state}")
    schema = bench.project.settings.storage.database_schema
    shown = ", ".join(f"current_setting('{name}_timeout')" for name in ("statement", "lock"))
    query = sa.text(f"select {shown}, current_schema()")
    assert bench.project.state.read(query) == [("0", "30s", schema)]
    monkeypatch.setenv("QUALITY_DATABASE_URL", f"{url}?options={quote(options)}")
    assert bench.project.state.read(query) == [("41s", "7s", schema)]
    with open_instance(bench.project) as instance, instance.run_storage.connect() as connection:
        assert connection.execute(query).all() == [("41s", "7s", f"{schema}_dagster")]
