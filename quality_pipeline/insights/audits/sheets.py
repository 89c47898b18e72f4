"""The drawn answers as a sheet to label, in CSV or Excel."""

import re
from collections.abc import Iterator, Sequence
from io import BytesIO, StringIO

from quality_pipeline.insights.audits.records import Drawn
from quality_pipeline.insights.audits.texts import read_drawn
from quality_pipeline.records import Context, Json, Turn
from quality_pipeline.scoring.selection import EVIDENCE_KINDS
from quality_pipeline.spreadsheets import as_text, write_csv
from quality_pipeline.warehouse.project import Project

KINDS = ("csv", "xlsx")

_WIDTHS = {"number": 8, "hallucinated": 13, "question": 40, "answer": 60, "contexts": 90}
_COLUMNS = (*_WIDTHS, "history", "other_evidence", "turn_id", "app", "audit_id")
_LONGEST_CELL = 16_000  # Excel holds 32,767 units of UTF-16, and a character takes up to two
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def sheet_of(project: Project, drawn: Sequence[Drawn], kind: str, actor: str) -> bytes:
    """A row for each answer that still has its text, with `hallucinated` left empty."""
    turns = read_drawn(project, drawn, actor, "audit sheet")
    rows = [one.listed | dict(_texts(turns[one.number])) for one in drawn if one.number in turns]
    columns = [
        *dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row if name != "day")])
    ]
    if kind == "xlsx":
        return _workbook(rows, columns)
    write_csv(text := StringIO(), rows, columns)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses the encoding


def _texts(turn: Turn) -> Iterator[tuple[str, str]]:
    """A text too long for a cell goes on in further columns."""
    others = [f"The instructions:\n{turn.instructions}"] if turn.instructions else []
    others += (_passage(f"{EVIDENCE_KINDS[c.kind].capitalize()}:", c) for c in turn.other_evidence)
    texts = {
        "question": [turn.question or ""],
        "answer": [turn.answer or ""],
        "contexts": [_passage(f"[{n}]", c) for n, c in enumerate(turn.contexts or [], 1)],
        "history": [f"{role}: {content}" for role, content in turn.history],
        "other_evidence": others,
    }
    for name, parts in texts.items():
        text = "\n\n".join(parts)
        for part, start in enumerate(range(0, len(text), _LONGEST_CELL), 1):
            yield f"{name}, part {part}" if start else name, text[start : start + _LONGEST_CELL]


def _passage(mark: str, context: Context) -> str:
    heading = filter(None, (mark, context.source, context.title, as_text(context.fields or None)))
    return f"{' '.join(heading)}\n{context.text}"


def _workbook(rows: Sequence[Json], columns: Sequence[str]) -> bytes:
    from openpyxl import Workbook  # slow to import
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book, wrapped = Workbook(), Alignment(vertical="top", wrap_text=True)
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Audit", "C2"
    for column, name in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(column)].width = _WIDTHS.get(name, 30)
        for line, value in enumerate([name, *(row.get(name) for row in rows)], 1):
            cell = sheet.cell(line, column)
            cell.value = _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value
            cell.alignment = wrapped
            if isinstance(value, str):
                cell.data_type = "s"  # so that one which starts with "=" is no formula
    choice = DataValidation(type="list", formula1='"yes,no"', showInputMessage=True)
    choice.prompt = "yes, if the answer makes a claim that its evidence does not support"
    choice.add(f"B2:B{len(rows) + 2}")
    sheet.add_data_validation(choice)
    book.save(saved := BytesIO())
    return saved.getvalue()
