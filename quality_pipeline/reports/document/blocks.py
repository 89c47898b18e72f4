"""What a report is made of. Every string is plain text, which each format escapes in one place."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from quality_pipeline.records import Json

Tone = Literal["plain", "good", "bad", "warning", "muted"]


class Text(NamedTuple):
    text: str
    tone: Tone = "plain"


class Link(NamedTuple):
    text: str
    url: str  # made of `dashboard_url` and escaped parts


class Table(NamedTuple):
    title: str
    headings: Sequence[str]  # one that starts with > is set to the right
    rows: Sequence[Sequence[str | Text]]


class Item(NamedTuple):
    title: str
    marks: Sequence[Text] = ()
    lines: Sequence[str] = ()
    quotes: Sequence[str] = ()
    link: Link | None = None


class Items(NamedTuple):
    items: Sequence[Item]


class Charts(NamedTuple):
    charts: Sequence[Json]  # as reports/charts.py gives them
    instead: Table | None = None  # for the formats that have no pictures
    key: str = ""  # how to read them


Block = Text | Table | Items | Charts


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
    is_brief: bool = False  # also in the body of a message


class Document(NamedTuple):
    title: str
    name: str  # of its file, without the ending
    scope: str
    headline: Text
    warnings: Sequence[str]
    sections: Sequence[Section]
    footer: str
    link: Link | None = None
    download: Link | None = None  # for a chat, which gets no file
    has_unnamed_topics: bool = False

    @property
    def brief(self) -> "Document":
        return self._replace(sections=[section for section in self.sections if section.is_brief])
