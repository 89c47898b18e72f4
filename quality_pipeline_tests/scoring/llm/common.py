from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.records import Context, Exchange, Judgement
from quality_pipeline.scoring.backends.judges import Case, Failure, Pending
from quality_pipeline.scoring.backends.llm.judge import LlmJudge
from quality_pipeline_tests.workbench import GROUNDED, turn

TALLY = "select sum(graded), sum(skipped), sum(errors), sum(pending) from daily_aggregates"


def distinct(count, start=0, **fields):
    """Grounded turns that the judge can tell apart by their question, such as "Q7?"."""
    return [turn(f"t{n}", question=f"Q{n}?", **fields) for n in range(start, start + count)]


def tally(bench):
    """Graded, skipped, errors and pending."""
    return bench.values(TALLY)[0]


def failing(numbers, reply):
    """A script under which only the `distinct` turns with these numbers get the reply."""
    questions = {f"Q{n}?" for n in numbers}
    return lambda seen: seen.data["question"] in questions and reply


def cases(count, start=0):
    """What the judge is given for `distinct` turns."""
    numbers = range(start, start + count)
    return [Case(f"t{n}", Exchange(f"Q{n}?", GROUNDED, [Context(GROUNDED)])) for n in numbers]


def judge(bench, due):
    """One run of the judge alone, which is far quicker than the pipeline's."""
    return LlmJudge(bench.project, Progress(), LlmState()).judge_all(due)


def kinds(outcomes):
    """How many are scores, errors and pending."""
    return tuple(
        sum(isinstance(o, kind) for o in outcomes) for kind in (Judgement, Failure, Pending)
    )
