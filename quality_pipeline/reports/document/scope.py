"""What one report is about, and which of users' words it may hold."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from urllib.parse import urlencode

from quality_pipeline.insights.topics.records import Topic, stored_topics
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.document.blocks import Link
from quality_pipeline.reports.document.period import Period
from quality_pipeline.reports.overview import Overview, overview
from quality_pipeline.text.redaction import Redactor
from quality_pipeline.warehouse.project import Project

_LONGEST_QUOTE = 300


@dataclass
class Scope:
    project: Project
    app: str | None
    period: Period
    stored: list[date]  # every day on which the app has turns
    actor: str  # whom `body_access` names
    quotes: int  # how many of the worst answers; with 0, nothing at all is quoted
    topic_names: bool
    has_withheld_a_name: bool = False

    @property
    def filters(self) -> Filters:
        return Filters(app=self.app)

    @property
    def days(self) -> list[date]:
        return self.period.among(self.stored)

    @property
    def days_before(self) -> list[date]:
        return self.period.before.among(self.stored)

    @cached_property
    def now(self) -> Overview:
        return overview(self.project, self.filters, self.days)

    @cached_property
    def before(self) -> Overview:
        return overview(self.project, self.filters, self.days_before)

    @cached_property
    def _topics(self) -> dict[int, Topic]:
        return stored_topics(self.project)

    def topic_name(self, topic_id: int | None) -> str | None:
        """A name that no person gave is made of users' words, so it must be asked for."""
        if not (topic := self._topics.get(topic_id or 0)):
            return None
        is_asked_for = self.topic_names or self.project.settings.topics.names_in_notices
        if topic.is_named_by_a_person or is_asked_for or self.quotes:
            return topic.name
        self.has_withheld_a_name = True
        return None

    def quoted(self, text: str) -> str:
        redacted = Redactor(self.project.settings.redaction).redact(text[: 10 * _LONGEST_QUOTE])
        cut = redacted[:_LONGEST_QUOTE]
        return cut if cut == redacted else f"{cut}…"

    def link(self, text: str, path: str) -> Link | None:
        """To a page of the dashboard, for these days. None if its address is not set."""
        if not (base := self.project.settings.dashboard_url.rstrip("/")):
            return None
        query = {"from": self.period.first, "to": self.period.last, "app": self.app}
        return Link(text, f"{base}{path}?{urlencode({k: v for k, v in query.items() if v})}")
