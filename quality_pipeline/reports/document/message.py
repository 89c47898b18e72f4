"""Reports as a message: their opening sections for a mail or a chat, with the whole as files."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from quality_pipeline.monitor.notifiers.message import ReportMessage
from quality_pipeline.reports.document.blocks import Block, Document, Items, Section, Table, Text
from quality_pipeline.reports.document.html import as_html, as_mail
from quality_pipeline.text.escaping import one_line

_MOST_PARAGRAPHS = 48  # with the links; Slack takes 50 blocks, and we add two
_LONGEST_LINE = 220  # so that six items fit in one of Slack's paragraphs
_LONGEST_URL = 2_000
_ATTACHED = "The whole report, with its charts, is attached. Open it in a browser."


def as_message(
    documents: Sequence[Document], title: str, key: str, queued_at: datetime
) -> ReportMessage:
    """There are several documents when a notifier has several apps."""
    briefs, files = [document.brief for document in documents], dict[str, str]()
    for place, document in enumerate(documents, 1):
        name = f"{document.name}.html"
        files[f"{document.name}-{place}.html" if name in files else name] = as_html(document)
    paragraphs, links = _for_a_chat(briefs)
    text = "\n\n".join([*(part for brief in briefs for part in _for_a_mail(brief)), _ATTACHED, key])
    html = as_mail(briefs, f"{_ATTACHED} ({key})")
    return ReportMessage(key, queued_at, one_line(title), paragraphs, links, text, html, files)


def _for_a_mail(brief: Document) -> Iterator[str]:
    yield from map(one_line, [brief.title, brief.scope, brief.headline.text, *brief.warnings])
    for section in brief.sections:
        yield section.title.upper()
        yield from ("\n".join(lines) for b in section.blocks if (lines := [*_lines(b, True)]))
    yield brief.footer
    if brief.link:
        yield brief.link.url


def _for_a_chat(briefs: Sequence[Document]) -> tuple[list[str], list[str]]:
    """The paragraphs and links. With many apps, each has only its opening lines."""
    offered = (link for brief in briefs for link in (brief.link, brief.download) if link)
    links = [link.url for link in offered if len(link.url) <= _LONGEST_URL]
    parts = []
    for brief in briefs:
        lines = [brief.title] if briefs[1:] else []
        lines += [brief.headline.text, *brief.warnings, brief.scope]
        parts.append(["\n".join(map(one_line, lines)), *map(_paragraph, brief.sections)])
    if sum(map(len, parts)) + len(links) <= _MOST_PARAGRAPHS:
        return [paragraph for part in parts for paragraph in part], links
    openings = [part[0] for part in parts[: _MOST_PARAGRAPHS - 2]]
    more = len(parts) - len(openings)
    return openings + ([f"There is no room for {more:,} more apps."] if more else []), links[:1]


def _paragraph(section: Section) -> str:
    lines = (line for block in section.blocks for line in _lines(block, False))
    cut = (line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines)
    return "\n".join([section.title.upper(), *cut])


def _lines(block: Block, is_whole: bool) -> Iterator[str]:
    """A chat gets no small print, and of an item only its first line and quote."""
    if isinstance(block, Text) and (is_whole or block.tone != "muted"):
        yield one_line(block.text)
    elif isinstance(block, Table) and (is_whole or not block.title):
        yield from [f"{block.title}:"] if block.title else []
        for row in block.rows:
            named = zip(block.headings[1:], row[1:], strict=True)
            figures = [f"{h.lstrip('>').lower()} {c}" for h, c in named if isinstance(c, str)]
            marks = "".join(f" is {cell.text}" for cell in row if isinstance(cell, Text))
            yield one_line(f"• {row[0]}{marks}: {', '.join(figures)}")
    elif isinstance(block, Items):
        for place, item in enumerate(block.items, 1):
            marks = f" ({', '.join(mark.text for mark in item.marks)})" if item.marks else ""
            yield one_line(f"{place}. {item.title}{marks}")
            most = None if is_whole else 1
            lines = [*item.lines[:most], *(f"“{quote}”" for quote in item.quotes[:most])]
            yield from (f"    {one_line(line)}" for line in lines)
