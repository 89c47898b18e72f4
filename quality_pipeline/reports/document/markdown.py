"""A report as Markdown, for a ticket."""

from collections.abc import Iterator

from quality_pipeline.reports.document.blocks import (
    Block,
    Charts,
    Document,
    Item,
    Items,
    Link,
    Table,
    Text,
)
from quality_pipeline.reports.spelling import COMMAND
from quality_pipeline.text.escaping import markdown_table, markdown_text


def as_markdown(document: Document) -> str:
    parts = [f"# {markdown_text(document.title)}", _prose(document.scope)]
    parts.append(f"**{markdown_text(document.headline.text)}**")
    parts += [f"> {_prose(warning)}" for warning in document.warnings]
    for section in document.sections:
        parts.append(f"## {section.title}")
        parts += [part for block in section.blocks for part in _parts(block)]
    parts += ["---", _prose(document.footer)]
    parts += [_link(document.link)] if document.link else []
    return "\n\n".join(parts) + "\n"


def _parts(block: Block | None) -> Iterator[str]:
    if isinstance(block, Text):
        yield _prose(block.text)
    elif isinstance(block, Charts):
        yield from _parts(block.instead)
    elif isinstance(block, Items):
        yield from (_item(place, item) for place, item in enumerate(block.items, 1))
    elif isinstance(block, Table):
        if block.title:
            yield f"### {markdown_text(block.title)}"
        yield markdown_table(block.headings, (map(_cell, row) for row in block.rows))


def _item(place: int, item: Item) -> str:
    marks = f" ({', '.join(mark.text for mark in item.marks)})" if item.marks else ""
    lines = [*map(_prose, item.lines), *([_link(item.link)] if item.link else [])]
    parts = [f"**{markdown_text(item.title)}**{marks}", " ".join(lines)]
    parts += [f"> {markdown_text(quote)}" for quote in item.quotes]
    number = f"{place}. "
    return number + f"\n\n{' ' * len(number)}".join(filter(None, parts))


def _cell(cell: str | Text) -> str:
    if isinstance(cell, str):
        return markdown_text(cell)
    return f"**{cell.text}**" if cell.tone in ("good", "bad") else cell.text


def _prose(text: str) -> str:
    """With our commands as code."""
    parts = enumerate(COMMAND.split(text))
    joined = " ".join(f"`{part}`" if at % 2 else markdown_text(part) for at, part in parts)
    return joined.replace("` .", "`.").replace("` ,", "`,").strip()


def _link(link: Link) -> str:
    return f"[{link.text}]({link.url})"
