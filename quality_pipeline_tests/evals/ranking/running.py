"""Runs a suite of golden queries, or a glossary's, without storing the run."""

from quality_pipeline.evals.figures import run_figures
from quality_pipeline.evals.suite import RunOptions
from quality_pipeline.evals.yaml_reader import read_yaml
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.warehouse.project import Project


def run_suite(kind, path, **options):
    suite = read_yaml(path, kind)
    suite.check(path.parent)
    (run,) = suite.run(RunOptions(Backends(Project(path.parent), Progress()), path, **options))
    return run


def passes(run):
    return run_figures(run, "gate")["status"] == "passed"


def checks_with(status, run):
    return {
        (case.case_id, check.check_name): check
        for case in run.cases
        for check in case.checks
        if check.status == status
    }
