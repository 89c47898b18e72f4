"""Langfuse's public API on loopback. It refuses what the specification does not allow."""

import re
from base64 import b64encode
from datetime import UTC, datetime
from math import ceil
from urllib.parse import parse_qsl, unquote, urlsplit

from quality_pipeline_tests.chat_server import ChatServer, json_reply

PUBLIC_KEY, SECRET_KEY = "pk-lf-test", "sk-lf-test-secret"
MAX_BODY_BYTES = 3_500_000
ITEM_KEYS = {"id", "datasetName", "input", "expectedOutput", "metadata", "sourceTraceId", "status"}
SCORE_KEYS = {"id", "name", "value", "dataType", "comment", "metadata", "environment", "configId"}
SCORE_KEYS |= {"traceId", "observationId", "sessionId", "datasetRunId"}


def refusal(status, message, **headers):
    return json_reply({"message": message}, status, headers=headers)


class LangfuseServer(ChatServer):
    def __init__(self, version=4):
        super().__init__(self._route)
        self.version = version
        self.datasets, self.items, self.spans, self.scores, self.run_items = {}, {}, {}, {}, []
        self.lists_archived = False  # as Langfuse did until February 2026
        self.interruptions = []  # replies that come before any real one
        self.score_status = lambda score: 201
        self.received, self.deleted = [], []  # every score that was taken, and every deleted id
        self._updates, self._event_ids = {}, set()

    def set_environment(self, monkeypatch):
        monkeypatch.setenv("LANGFUSE_BASE_URL", self.url)
        monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", PUBLIC_KEY)
        monkeypatch.setenv("LANGFUSE_SECRET_KEY", SECRET_KEY)

    def add_item(self, dataset, item_id, **fields):
        self.datasets.setdefault(dataset, {"id": f"ds-{len(self.datasets)}", "name": dataset})
        self.items[item_id] = {"id": item_id, "datasetName": dataset, "status": "ACTIVE"} | fields

    def _route(self, request):
        keys = b64encode(f"{PUBLIC_KEY}:{SECRET_KEY}".encode()).decode()
        if request.headers["Authorization"] != f"Basic {keys}":
            return refusal(401, "Invalid credentials")
        if self.interruptions:
            return self.interruptions.pop(0)
        if request.size > MAX_BODY_BYTES:
            return refusal(413, "Body too large")
        url, body = urlsplit(request.path), request.body
        match request.method, url.path.removeprefix("/api/public/").split("/"):
            case "GET", ["v2", "datasets", name] if unquote(name) in self.datasets:
                return json_reply(self.datasets[unquote(name)])
            case "POST", ["v2", "datasets"]:
                made = {"id": f"ds-{len(self.datasets)}", "name": body["name"]}
                return json_reply(self.datasets.setdefault(body["name"], made))
            case "GET", ["dataset-items"]:
                return self._page(dict(parse_qsl(url.query)))
            case "POST", ["dataset-items"]:
                return self._upsert(body)
            case "POST", ["dataset-run-items"] if self.version > 3:
                return refusal(410, "Removed")
            case "POST", ["dataset-run-items"]:
                if self.items.get(body["datasetItemId"], {}).get("status") != "ACTIVE":
                    return refusal(404, "Dataset item not found or not active")
                self.run_items.append(body)
                return json_reply(body | {"datasetRunId": f"run of {body['runName']}"})
            case "POST", ["otel", "v1", "traces"]:
                return self._export(body)
            case "POST", ["ingestion"]:
                results = [{"id": e["id"], "status": self._ingest(e)} for e in body["batch"]]
                errors = [result for result in results if result["status"] != 201]
                successes = [result for result in results if result["status"] == 201]
                return json_reply({"successes": successes, "errors": errors}, 207)
            case "DELETE", ["scores", score_id]:
                self.deleted.append(score_id)
                self.scores.pop(score_id, None)
                self._updates = {k: v for k, v in self._updates.items() if k[0] != score_id}
                return json_reply({"message": "Score deletion queued successfully"}, 202)
        return refusal(404, "Not found")

    def stored_scores(self):
        """As its API lists them. One is replaced only under the same id, name and date."""
        return [self._merged(key) for key in self._updates]

    def _merged(self, key):
        """Updates apply in the order of their times, and of two at one time the older wins."""
        merged = {"source": "API", "environment": "default", "traceId": None, "sessionId": None}
        for time, score in sorted(self._updates[key], key=lambda update: update[0]):
            merged = {"timestamp": time.isoformat()} | merged | score
        return merged

    def _page(self, query):
        page, limit = int(query.get("page", 1)), int(query.get("limit", 50))
        if page < 1 or not 0 < limit <= 100:
            return refusal(400, "Invalid request data")
        if (name := query["datasetName"]) not in self.datasets:
            return refusal(404, "Dataset not found")
        items = [item for item in reversed(self.items.values()) if item["datasetName"] == name]
        items = [item for item in items if self.lists_archived or item["status"] == "ACTIVE"]
        totals = {"totalItems": len(items), "totalPages": ceil(len(items) / limit)}
        data = items[(page - 1) * limit : page * limit]
        return json_reply({"data": data, "meta": {"page": page, "limit": limit} | totals})

    def _upsert(self, body):
        if body.keys() - ITEM_KEYS or len(body["id"]) > 255:
            return refusal(400, "Invalid request data")
        if body["datasetName"] not in self.datasets:
            return refusal(404, "Dataset not found")
        old = self.items.get(body["id"], {"status": "ACTIVE", "datasetName": body["datasetName"]})
        if old["datasetName"] != body["datasetName"]:
            return refusal(409, "The id is used in another dataset")
        self.items[body["id"]] = old | body
        return json_reply(old | body)

    def _export(self, body):
        for resource in body["resourceSpans"]:
            for span in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
                if not re.fullmatch(
                    "[0-9a-f]{32}/[0-9a-f]{16}", "{traceId}/{spanId}".format(**span)
                ):
                    return refusal(400, "Invalid ids")
                values = {a["key"]: a["value"]["stringValue"] for a in span["attributes"]}
                self.spans[span["spanId" if "parentSpanId" in span else "traceId"]] = span | values
        return json_reply({})

    def _ingest(self, event):
        score = event["body"]
        is_valid = (
            event["type"] == "score-create"
            and datetime.fromisoformat(event["timestamp"]).tzinfo
            and score.get("name")
            and score.keys() <= SCORE_KEYS
            and sum(bool(score.get(key)) for key in ("traceId", "sessionId", "datasetRunId")) == 1
            and (score.get("traceId") or not score.get("observationId"))
            and re.fullmatch("(?!langfuse)[a-z0-9_-]{1,40}", score.get("environment", "default"))
            and type(score["value"]) in (int, float)
            and (score["dataType"] == "NUMERIC" or score["value"] in (0, 1))
        )
        status = self.score_status(score) if is_valid else 400
        if status == 201 and event["id"] not in self._event_ids:
            self._event_ids.add(event["id"])
            self.scores[score["id"]] = score
            self.received.append(score)
            time = datetime.fromisoformat(event["timestamp"]).astimezone(UTC)
            key = score["id"], score["name"], time.date()
            self._updates.setdefault(key, []).insert(0, (time, score))
        return status
