"""The tables of the state database. A change here needs a migration."""

from datetime import UTC, datetime

import sqlalchemy as sa

METADATA = sa.MetaData()


class UtcTime(sa.TypeDecorator[datetime]):
    """SQLite keeps no zone, so times go in and come out as UTC on every database."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


SOURCE_FILES = sa.Table(
    "source_files",
    METADATA,
    sa.Column("path", sa.Text, primary_key=True),
    sa.Column("signature", sa.Text, nullable=False),
    sa.Column("records", sa.BigInteger, nullable=False),
    sa.Column("problem", sa.Text),
    sa.Column("retry_day", sa.Date),
    sa.Column("read_at", UtcTime, nullable=False),
    sa.Column("offset", sa.BigInteger, nullable=False),
    sa.Column("line", sa.BigInteger, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
)

SOURCE_CURSORS = sa.Table(
    "source_cursors",
    METADATA,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("position", sa.Text, nullable=False),  # JSON
    sa.Column("read_at", UtcTime, nullable=False),
)

REJECTED_RECORDS = sa.Table(
    "rejected_records",
    METADATA,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("line", sa.BigInteger, primary_key=True),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
)

INGESTS = sa.Table(
    "ingests",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("added", sa.BigInteger, nullable=False),
    sa.Column("revisions", sa.BigInteger, nullable=False),
    sa.Column("duplicates", sa.BigInteger, nullable=False),
    sa.Column("rejected", sa.BigInteger, nullable=False),
)

# One row for each read, however many turns it covered; the body_access view unnests it.
BODY_READS = sa.Table(
    "body_reads",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("purpose", sa.Text, nullable=False),
    sa.Column("turns", sa.Text, nullable=False),  # JSON: [[app, turn_id], ...]
)

HEARTBEATS = sa.Table(
    "heartbeats",
    METADATA,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("note", sa.Text),
    sa.Column("time", UtcTime, nullable=False),
)

LEASES = sa.Table(
    "leases",
    METADATA,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("token", sa.Text, nullable=False),
    sa.Column("host", sa.Text, nullable=False),
    sa.Column("pid", sa.Integer, nullable=False),
    sa.Column("expires_at", UtcTime, nullable=False),
)

TOMBSTONES = sa.Table(
    "tombstones",
    METADATA,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("is_finished", sa.Boolean, nullable=False),
)

JUDGE_REPLIES = sa.Table(
    "judge_replies",
    METADATA,
    sa.Column("key", sa.Text, primary_key=True),  # hashes the judge's version and all that it saw
    sa.Column("turn_key", sa.Text, primary_key=True),
    sa.Column("reply", sa.Text, nullable=False),
    sa.Column("problem", sa.Text),
    sa.Column("failed_rounds", sa.Integer, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
)

JUDGE_SPEND = sa.Table(
    "judge_spend",
    METADATA,
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("calls", sa.BigInteger, nullable=False),
    sa.Column("input_tokens", sa.BigInteger, nullable=False),
    sa.Column("output_tokens", sa.BigInteger, nullable=False),
    sa.Column("cost_usd", sa.Double, nullable=False),
)

# A row stands from just before a batch is sent until its replies are saved.
JUDGE_BATCHES = sa.Table(
    "judge_batches",
    METADATA,
    sa.Column("token", sa.Text, primary_key=True),
    sa.Column("file_id", sa.Text),
    sa.Column("batch_id", sa.Text),
    sa.Column("calls", sa.Text, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
)

REJUDGE_REQUESTS = sa.Table(
    "rejudge_requests",
    METADATA,
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("errors_only", sa.Boolean, primary_key=True),
    sa.Column("scorer", sa.Text, primary_key=True),
    sa.Column("judge_version", sa.Text, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
)

# The first day of each scorer in `[scorers]`. One that was taken out has no definition.
SCORER_STARTS = sa.Table(
    "scorer_starts",
    METADATA,
    sa.Column("scorer", sa.Text, primary_key=True),
    sa.Column("definition", sa.Text),
    sa.Column("first_day", sa.Date, nullable=False),
)

# The rubrics that have shared a call, by which its saved reply is found again.
RUBRIC_SETS = sa.Table(
    "rubric_sets",
    METADATA,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("criteria", sa.JSON, nullable=False),
)

# A team's own scores from the API. Like a rating, one may come before its turn.
POSTED_SCORES = sa.Table(
    "posted_scores",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("turn_id", sa.Text, index=True),
    sa.Column("app", sa.Text),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("value", sa.Double, nullable=False),
    sa.Column("explanation", sa.Text),
    sa.Column("conversation_id", sa.Text),  # in place of turn_id
)

# The names of a team's own scores that each app has used, which are limited in number.
SCORE_NAMES = sa.Table(
    "score_names",
    METADATA,
    sa.Column("app", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("is_off_scale", sa.Boolean),
)

# The turns, or conversations, whose ratings or posted scores have changed since the last ingest.
SCORE_CHANGES = sa.Table(
    "score_changes",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("turn_id", sa.Text, nullable=False),
)

EVAL_RUNS = sa.Table(
    "eval_runs",
    METADATA,
    sa.Column("run_id", sa.Text, primary_key=True),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("experiment", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("model", sa.Text),
    sa.Column("prompt_version", sa.Text),
    sa.Column("temperature", sa.Double),
    sa.Column("judge_version", sa.Text),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("cases", sa.Integer, nullable=False),
    sa.Column("passed", sa.Integer, nullable=False),
    sa.Column("failed", sa.Integer, nullable=False),
    sa.Column("errors", sa.Integer, nullable=False),
    sa.Column("pass_rate", sa.Double),
    sa.Column("cost_usd", sa.Double),
    sa.Column("latency_p50_ms", sa.Double),
    sa.Column("latency_p95_ms", sa.Double),
    sa.Column("metrics", sa.JSON, nullable=False),
    sa.Column("git_commit", sa.Text),
    sa.Column("suite_path", sa.Text, nullable=False),
    sa.Column("started_by", sa.Text, nullable=False),
)

EVAL_RESULTS = sa.Table(
    "eval_results",
    METADATA,
    sa.Column("run_id", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("case_id", sa.Text, nullable=False),
    sa.Column("repeat", sa.Integer, nullable=False),
    sa.Column("check_name", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("score", sa.Double),
    sa.Column("reason", sa.Text),
    sa.Column("expected", sa.Text),
    sa.Column("actual", sa.Text),
    sa.Column("turn", sa.Integer),
)

EVAL_ANSWERS = sa.Table(
    "eval_answers",
    METADATA,
    sa.Column("run_id", sa.Text, primary_key=True),
    sa.Column("case_id", sa.Text, primary_key=True),
    sa.Column("repeat", sa.Integer, primary_key=True),
    sa.Column("turn", sa.Text, nullable=False),
)

# Given through the API, a page or a command. The turn may arrive later, so its app may be unknown.
RATINGS = sa.Table(
    "ratings",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("turn_id", sa.Text, nullable=False),
    sa.Column("app", sa.Text),
    sa.Column("rating", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("rater", sa.Text),
    sa.Column("source", sa.Text, nullable=False),
)

# The firings of the rules that run on the timer, whose days may have no data.
TIMED_WARNINGS = sa.Table(
    "timed_warnings",
    METADATA,
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("rule", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("detail", sa.Text, nullable=False),
    sa.Column("next_step", sa.Text, nullable=False),
    sa.Column("evidence", sa.JSON, nullable=False),
)

INCIDENTS = sa.Table(
    "incidents",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("token", sa.Text, nullable=False),  # random: it keeps projects apart at a receiver
    sa.Column("rule", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("app", sa.Text),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("severity", sa.Text, nullable=False),
    sa.Column("notified_severity", sa.Text),
    sa.Column("detail", sa.Text, nullable=False),
    sa.Column("next_step", sa.Text, nullable=False),
    sa.Column("opened_at", UtcTime, nullable=False),
    sa.Column("last_window_end", UtcTime, nullable=False),
    sa.Column("resolved_at", UtcTime),
    sa.Column("changed_by", sa.Text),
    sa.Column("evidence", sa.JSON, nullable=False),
)

SILENCES = sa.Table(
    "silences",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("rule", sa.Text, nullable=False),
    sa.Column("app", sa.Text),
    sa.Column("incident_id", sa.Integer),
    sa.Column("until", UtcTime, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
)

DRIFT_CHECKS = sa.Table(
    "drift_checks",
    METADATA,
    sa.Column("time", UtcTime, primary_key=True),
    sa.Column("scorer", sa.Text, primary_key=True),
    sa.Column("judge_version", sa.Text, nullable=False),
    sa.Column("claims", sa.Integer, nullable=False),
    sa.Column("changed", sa.Integer, nullable=False),
    sa.Column("turn_keys", sa.JSON, nullable=False),
    sa.Column("changed_turn_ids", sa.JSON, nullable=False),
)

OUTBOX = sa.Table(
    "outbox",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("notifier", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("incident_key", sa.Text, nullable=False),
    sa.Column("notice", sa.JSON, nullable=False),
    sa.Column("status", sa.Text, nullable=False),  # pending, sent or failed
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("reached", sa.JSON, nullable=False),  # addresses that a retry leaves out
    sa.Column("queued_at", UtcTime, nullable=False),
    sa.Column("not_before", UtcTime),
    sa.Column("paused_until", UtcTime),  # the receiver asked for a rest from all notices
    sa.Column("finished_at", UtcTime),
    sa.UniqueConstraint("notifier", "key", name="outbox_once"),
)

CORRECTIONS = sa.Table(
    "corrections",
    METADATA,
    sa.Column("turn_key", sa.Text, primary_key=True),
    sa.Column("claim_index", sa.Integer, primary_key=True),
    sa.Column("turn_id", sa.Text, nullable=False),
    sa.Column("app", sa.Text),
    sa.Column("content", sa.Text, nullable=False),  # a hash of the claim and the contexts
    sa.Column("verdict", sa.Text, nullable=False),
    sa.Column("judge_verdict", sa.Text, nullable=False),
    sa.Column("actor", sa.Text, primary_key=True),
    sa.Column("time", UtcTime, nullable=False),
)

DISMISSALS = sa.Table(
    "dismissals",
    METADATA,
    sa.Column("turn_key", sa.Text, primary_key=True),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("logged_rating", sa.Text),  # the log's at that time: blank for none, null if unknown
)

REPLAYS = sa.Table(
    "replays",
    METADATA,
    sa.Column("replay_id", sa.Text, primary_key=True),
    sa.Column("turn_key", sa.Text, nullable=False, index=True),
    sa.Column("turn_id", sa.Text, nullable=False),
    sa.Column("app", sa.Text),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("model", sa.Text),
    sa.Column("prompt_version", sa.Text),
    sa.Column("temperature", sa.Double),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Column("decision", sa.Text),
    sa.Column("tool_calls", sa.JSON, nullable=False),
    sa.Column("used_other_contexts", sa.Boolean, nullable=False),
    sa.Column("latency_ms", sa.Double),
    sa.Column("cost_usd", sa.Double),
    sa.Column("judge_version", sa.Text, nullable=False),
    sa.Column("judge_status", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("faithfulness", sa.Double),
    sa.Column("context_precision", sa.Double),
    sa.Column("answer_relevancy", sa.Double),
    sa.Column("risk", sa.Double),
    sa.Column("claims", sa.JSON, nullable=False),
    sa.Column("other_scores", sa.JSON),  # of the scorers besides groundedness
    sa.Column("turns", sa.JSON),  # of a conversation's replay, whose id and key are then above
)

# The turns of each replayed or promoted conversation, and of each generated case, so that erasure
# finds its rows.
CASE_TURNS = sa.Table(
    "case_turns",
    METADATA,
    sa.Column("turn_key", sa.Text, primary_key=True),
    sa.Column("case_key", sa.Text, primary_key=True),
)

PROMOTIONS = sa.Table(
    "promotions",
    METADATA,
    sa.Column("turn_key", sa.Text, primary_key=True),
    sa.Column("turn_id", sa.Text, nullable=False),
    sa.Column("app", sa.Text),
    sa.Column("promoted_to", sa.Text, nullable=False),
    sa.Column("replay_id", sa.Text, nullable=False),
    sa.Column("path", sa.Text, nullable=False),  # of the fixture, within the project
    sa.Column("langfuse_item_id", sa.Text),
    # What activation looks for: [code name, value] pairs, and the redacted contexts.
    sa.Column("originals", sa.JSON, nullable=False),
    sa.Column("documents", sa.JSON, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
)

# A promotion that a person has begun in the dashboard.
FIXTURE_DRAFTS = sa.Table(
    "fixture_drafts",
    METADATA,
    sa.Column("turn_key", sa.Text, primary_key=True),
    sa.Column("promoted_to", sa.Text, primary_key=True),
    sa.Column("hide", sa.JSON, nullable=False),
    sa.Column("keep", sa.JSON, nullable=False),
    sa.Column("originals", sa.JSON, nullable=False),  # [code name, value] pairs
    sa.Column("text", sa.Text),  # null until it is edited by hand
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
)

# What brings a removed fixture back.
REMOVED_FIXTURES = sa.Table(
    "removed_fixtures",
    METADATA,
    sa.Column("path", sa.Text, primary_key=True),
    sa.Column("turn_key", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("promotion", sa.JSON),  # its row of `promotions`
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
)

AUDITS = sa.Table(
    "audits",
    METADATA,
    sa.Column("audit_id", sa.Integer, primary_key=True),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("first_day", sa.Date, nullable=False),
    sa.Column("last_day", sa.Date, nullable=False),
    sa.Column("filters", sa.JSON, nullable=False),  # with the app, if its answers have only one
    sa.Column("answers", sa.Integer, nullable=False),  # all that it was drawn from
    sa.Column("unscored", sa.Integer, nullable=False),  # those of them that had no risk
    sa.Column("judges", sa.Integer, nullable=False),
    sa.Column("judge_flag_rate", sa.Double),  # null unless one judge graded them
    sa.Column("size", sa.Integer, nullable=False),  # the number of its last drawn turn
)

# An audit's random order, as it was at the draw. Numbers past its size wait for a further draw.
AUDIT_TURNS = sa.Table(
    "audit_turns",
    METADATA,
    sa.Column("audit_id", sa.Integer, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("turn_key", sa.Text, index=True),  # null, like its id, once its scores have expired
    sa.Column("turn_id", sa.Text),
    sa.Column("app", sa.Text),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("centred_risk", sa.Double, nullable=False),
    sa.Column("has_text", sa.Boolean, nullable=False),
)

AUDIT_LABELS = sa.Table(
    "audit_labels",
    METADATA,
    sa.Column("audit_id", sa.Integer, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("is_llm", sa.Boolean, primary_key=True),
    sa.Column("reviewer", sa.Text, primary_key=True),  # of the LLM, its version
    sa.Column("turn_key", sa.Text),
    sa.Column("hallucinated", sa.Boolean, nullable=False),
    sa.Column("time", UtcTime, nullable=False),
)

# No row is ever deleted, so that an id is never given twice.
TOPICS = sa.Table(
    "topics",
    METADATA,
    sa.Column("topic_id", sa.Integer, primary_key=True),
    sa.Column("app", sa.Text, nullable=False),  # "" for none
    sa.Column("since", UtcTime, nullable=False),
    sa.Column("merged_into", sa.Integer),  # always a topic that is not merged itself
    sa.Column("given_name", sa.Text),
    sa.Column("llm_name", sa.Text),
    sa.Column("words_name", sa.Text),
    sa.Column("words", sa.Text),  # telling and shared, with commas between; null until read
)

TOPIC_MODELS = sa.Table(
    "topic_models",
    METADATA,
    sa.Column("app", sa.Text, primary_key=True),
    sa.Column("fit", sa.Integer, nullable=False),  # a higher one has every turn placed again
    sa.Column("space", sa.Text),  # what made its vectors; null when a refit is due
    sa.Column("centres", sa.LargeBinary),  # null when they must be made again from the turns
    sa.Column("counts", sa.JSON, nullable=False),
)

# A row outlives its table of `[[score_exports]]`, since the copies do.
SCORE_EXPORTS = sa.Table(
    "score_exports",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("type", sa.Text, nullable=False),
    sa.Column("first_day", sa.Date, nullable=False),  # unless the settings give one
    sa.Column("error", sa.Text),  # of the last pass
    sa.Column("failures", sa.Integer, nullable=False),  # in a row
    sa.Column("not_before", UtcTime),  # for a pass that no person has asked for
    sa.Column("paused_until", UtcTime),  # as the receiver asked
    sa.Column("refusal", sa.Text),  # the latest reason for refusing a score
    sa.Column("sent_at", UtcTime),
    sa.Column("expired_through", sa.Date),  # the last day whose sent scores retention has forgotten
)

EXPORTED_DAYS = sa.Table(
    "exported_days",
    METADATA,
    sa.Column("export_id", sa.Integer, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("mark", sa.Text),  # of the tables and settings that it reflects; null if unfinished
    sa.Column("sent", sa.BigInteger, nullable=False),
    sa.Column("refused", sa.BigInteger, nullable=False),
    sa.Column("untraced", sa.BigInteger, nullable=False),
)

# What a receiver has of a turn or a conversation. See score_export/ledger.py.
EXPORTED_SUBJECTS = sa.Table(
    "exported_subjects",
    METADATA,
    sa.Column("export_id", sa.Integer, primary_key=True),
    sa.Column("subject_key", sa.Text, primary_key=True),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("time", UtcTime, nullable=False),  # that its last scores were dated
    sa.Column("stamps", sa.Text, nullable=False),
    sa.Index("exported_subjects_by_day", "export_id", "day"),
    sqlite_with_rowid=False,
)
