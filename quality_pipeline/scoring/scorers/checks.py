"""A suite's deterministic checks, on live turns: 1 if all pass."""

from contextlib import suppress

from msgspec.structs import asdict

from quality_pipeline.config import Checks, ScorerSettings
from quality_pipeline.records import Turn, without_nulls
from quality_pipeline.scoring.backends.judges import Failure
from quality_pipeline.scoring.checks import run_checks, validate_checks
from quality_pipeline.scoring.scorer import Outcome, Scorer, Skip
from quality_pipeline.user_code.source import source_digest
from quality_pipeline.warehouse.project import Project


class ChecksScorer(Scorer):
    kind = "checks"

    def __init__(self, name: str, options: ScorerSettings, project: Project) -> None:
        super().__init__(name, options, project)
        self._checks = options.expect or Checks()
        self._asked = {
            key: wanted
            for key, wanted in without_nulls(asdict(self._checks)).items()
            if wanted is not False
        }
        if not self._asked:
            raise ValueError("expect has no check, so the scorer could not fail")
        self.description = f"The share of turns that pass {', '.join(self._asked)}."

    def identity(self) -> object:
        """With the files that the checks name."""
        asked, folder = dict(self._asked), self.project.directory
        if isinstance(function := asked.get("python"), str):
            asked["python"] = source_digest(function, folder)
        if isinstance(schema := asked.get("json_schema"), str):
            with suppress(OSError):
                asked["json_schema"] = (folder / schema).read_bytes()
        return asked

    def check(self) -> None:
        try:
            validate_checks(self._checks, self.project.directory)
        except ValueError as error:
            raise ValueError(f"expect: {error}") from None

    def score(self, turn: Turn) -> Outcome:
        """One failed check settles it, whatever became of the others."""
        results = run_checks(self._checks, turn, self.project.directory, if_lacking="skipped")
        said = {
            status: "; ".join(f"{r.check_name}: {r.reason}" for r in results if r.status == status)
            for status in ("failed", "error", "skipped")
        }
        if said["failed"]:
            return self.scored(0.0, said["failed"])
        if said["error"]:
            return Failure(f"scorer_raised: {said['error']}")
        if said["skipped"]:
            return Skip(f"cannot_evaluate: {said['skipped']}")
        return self.scored(1.0, f"Passed {', '.join(self._asked)}.")
