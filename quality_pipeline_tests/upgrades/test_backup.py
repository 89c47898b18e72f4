import os
import re
import shutil
import subprocess

import pytest

from quality_pipeline.warehouse.catalogue import TABLES
from quality_pipeline_tests.scoring.llm.common import distinct, tally
from quality_pipeline_tests.support import REPOSITORY
from quality_pipeline_tests.workbench import derived_tables

PAGE = (REPOSITORY / "docs/how-to/backup.md").read_text(encoding="utf-8")
BACK_UP, RESTORE, BACK_UP_HOSTED, _ = re.findall(r"(?s)```sh\n(.*?)```", PAGE)


def follow(commands, project, backup):
    places = {"PROJECT": str(project), "BACKUP": str(backup)}
    subprocess.run(["sh", "-euc", commands], env=os.environ | places, check=True)


@pytest.mark.slow
def test_a_local_project_comes_back_in_another_folder(bench, server, tmp_path):
    bench.run(distinct(3))
    bench.quality("rate", "t0", "down", "--reason", "Too curt.")
    before = derived_tables(bench)
    follow(BACK_UP, bench.directory, tmp_path)
    shutil.rmtree(bench.directory)
    bench.directory = tmp_path / "restored"
    follow(RESTORE, bench.directory, tmp_path)
    assert derived_tables(bench) == before
    assert bench.value("select reason from ratings") == "Too curt."
    bench.run(distinct(1, start=3))
    assert (tally(bench), len(server.seen)) == ((4, 0, 0, 0), 4)


def test_the_hosted_commands_copy_every_table_and_the_last_first():
    (listed,) = re.findall("for table in (.*);", BACK_UP_HOSTED)
    assert listed.split() == [table.name for table in reversed(TABLES)]
