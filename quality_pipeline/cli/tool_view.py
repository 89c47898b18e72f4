"""Each tool's record, for people."""

from collections.abc import Sequence
from datetime import date

from quality_pipeline.cli.formats import write_rows
from quality_pipeline.cli.options import Format
from quality_pipeline.cli.tables import Field, bars, estimate, number, plain, print_table, prose
from quality_pipeline.records import Json

_COLUMNS = (
    *("tool", "calls", "errors", "loops", "conversations", "error_rate", "error_rate_low"),
    *("error_rate_high", "commonest_errors", "latest_loops", "days"),
)


def print_tools(tools: Sequence[Json], days: Sequence[date], form: Format) -> None:
    if form is not Format.table:
        write_rows(tools, _COLUMNS, form)
        return
    if not tools:
        return
    rate = estimate("error rate", "error_rate", ".1%")
    figures = [number("calls"), number("errors"), rate, number("loops"), number("conversations")]
    trend = Field("errors by day", lambda tool: bars(tool["days"], "errors", days))
    title = f"Tools, {days[0]} to {days[-1]} (UTC). Brackets hold 95% intervals."
    print_table(tools, [plain("tool"), *figures, *([trend] if len(days) > 1 else [])], title)
    if len(tools) == 1:
        print_table(tools[0]["days"], [plain("day"), *figures], "Day by day")
    latest = Field("latest turn", lambda error: error["turns"][0]["turn_id"])
    print_table(
        _of_each(tools, "commonest_errors"),
        [plain("tool"), number("calls", "count"), prose("error", "text", 300), latest],
        "Commonest errors (… stands for ids and numbers that differ)",
    )
    print_table(
        _of_each(tools, "latest_loops"),
        [plain("tool"), number("same calls", "times"), plain("turn_id"), plain("conversation_id")],
        "Latest loops",
    )


def _of_each(tools: Sequence[Json], part: str) -> list[Json]:
    return [row | {"tool": tool["tool"]} for tool in tools for row in tool[part]]
