import dagster as dg

from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.hosting.standalone import build_definitions
from quality_pipeline_tests.evals.suites import case, write_bot, write_file, write_suite


def test_the_nightly_job_records_two_prompt_versions_past_a_broken_suite(bench):
    target = write_bot(bench, "return 'At nine.' if prompt_version == 'v1' else 'At ten.'")
    variants = [{"prompt_version": "v1"}, {"prompt_version": "v2"}]
    write_suite(bench, [case("a", response_contains=["nine"])], target=target, variants=variants)
    write_file(bench, "a-broken-one.yaml", "cases: [")
    definitions = build_definitions(bench.directory)
    schedule = definitions.resolve_schedule_def("nightly_exams")
    with open_instance(bench.project) as instance:
        (request,) = schedule.evaluate_tick(dg.build_schedule_context(instance)).run_requests
        job = definitions.resolve_job_def(schedule.job_name)
        result = job.execute_in_process(request.run_config, instance, tags=request.tags)
    assert bench.values(
        "select prompt_version, pass_rate, started_by from eval_runs order by 1"
    ) == [
        ("v1", 1, "schedule"),
        ("v2", 0, "schedule"),
    ]
    checks = {
        c.check_name: c.metadata["suites"].value for c in result.get_asset_check_evaluations()
    }
    assert checks == {"gates_pass": ["shop"], "suites_run": ["a-broken-one.yaml"]}
