"""Scores on Langfuse's traces and sessions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import httpx2

from quality_pipeline.config.score_exports import ScoreExport, is_langfuse_environment
from quality_pipeline.evals.langfuse.client import Client, open_client
from quality_pipeline.evals.langfuse.uploads import may_pass, refusal_in, score_event
from quality_pipeline.monitor.notifiers.message import NotSentError, secret
from quality_pipeline.records import OWN_CALL_TAG, Json, without_nulls
from quality_pipeline.score_export.requests import answer_to, check_status, halving, reason
from quality_pipeline.score_export.scores import Answer, Score, Send
from quality_pipeline.text.values import as_list, as_name, as_object, parse_json


@contextmanager
def connect(export: ScoreExport) -> Iterator[Send]:
    url = secret(export.url_env) if export.url_env else export.url
    keys = export.public_key_env, export.secret_key_env
    with open_client(keys, url, export.timeout_seconds) as client:
        yield _Langfuse(client, export).send


class _Langfuse:
    def __init__(self, client: Client, export: ScoreExport) -> None:
        self._client, self._export = client, export
        self._keys = f"{export.public_key_env}, {export.secret_key_env} and the project's region"

    def send(self, scores: Sequence[Score]) -> Iterator[Answer]:
        if given := [score for score in scores if score.stamp]:
            yield from halving(self._ingest, given)
        for score in scores:
            if not score.stamp:
                self._delete(score)
                yield Answer([score])

    def _ingest(self, scores: Sequence[Score]) -> Iterator[Answer]:
        """The answer is 207, with a status for each event. Only one that it lists has arrived."""
        events = [score_event(self._body(score), score.subject.time) for score in scores]
        left = {event["id"]: score for event, score in zip(events, scores, strict=True)}
        response = self._request("POST", "ingestion", {"batch": events})
        check_status(response, self._keys)
        reply = as_object(parse_json(response.text))
        if not reply.keys() & {"successes", "errors"}:
            raise NotSentError("the answer is not Langfuse's; check the URL", "down")
        taken = (as_name(as_object(item).get("id")) for item in as_list(reply.get("successes")))
        answers: dict[str | None, list[Score]] = defaultdict(list)
        answers[None] = [left.pop(name) for name in taken if name in left]
        for error in map(as_object, as_list(reply.get("errors"))):
            if not may_pass(error) and (score := left.pop(as_name(error.get("id")), None)):
                why = reason("not valid", refusal_in(error), [score], self._client.secrets)
                answers[why].append(score)
        yield from (Answer(found, why) for why, found in answers.items() if found)
        if left:
            problem = f"{len(left):,} of a batch's {len(scores):,} scores were not taken"
            raise NotSentError(problem, "passing", is_unsure=True)

    def _delete(self, score: Score) -> None:
        response = self._request("DELETE", f"scores/{score.id}")
        try:
            if response.status_code != 404:  # it may never have arrived
                check_status(response, self._keys)
        except NotSentError as error:
            # Deletions have a quota of their own, which on Langfuse Cloud is as low as 50 a day.
            if response.is_client_error:
                raise NotSentError(error.reason, "throttled") from None
            raise

    def _request(self, method: str, path: str, body: Json | None = None) -> httpx2.Response:
        seconds = self._export.timeout_seconds
        return answer_to(lambda: self._client.try_once(method, path, body), seconds)

    def _body(self, score: Score) -> Json:
        subject = score.subject
        environment = (subject.environment or "").lower()
        if not is_langfuse_environment(environment):
            environment = self._export.environment
        about = {
            "source": OWN_CALL_TAG,
            "app": subject.app,
            f"{subject.level}_id": subject.subject_id,
        }
        about |= {"scorer": score.scorer, "version": score.version, "caveat": score.caveat}
        return without_nulls(
            {
                "id": score.id,
                "name": score.metric,
                "value": score.value,
                "dataType": "NUMERIC",
                # Langfuse refuses a score that names both.
                "sessionId": subject.session_id if subject.is_of_session else None,
                "traceId": None if subject.is_of_session else subject.trace_id,
                "environment": environment or None,
                # An update keeps the fields that it leaves out.
                "comment": score.explanation or ("" if score.is_resend else None),
                "metadata": without_nulls(about),
            }
        )
