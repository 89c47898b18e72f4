"""The deterministic checks that a suite's case or a scorer asks for."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from quality_pipeline.config.base import Dollars, Section, Text
from quality_pipeline.records import Decision, Json

_Texts = tuple[str, ...] | bool | None
_Most = Annotated[int, Meta(ge=0)]


class ExpectedCall(Section, frozen=True):
    name: Text
    """The tool's name, which may be a glob."""
    arguments: Any = None
    """The arguments that the call must have. By default any will do. They are compared as JSON
    values: key order is ignored and `5` equals `5.0`, but `"5"` is not `5`, and letter case and the
    order of lists count."""
    match: Literal["exact", "subset"] = "exact"
    """With `subset`, the call may have more keys than you list, at any depth."""


_Calls = tuple[str | ExpectedCall, ...] | bool | None


class Checks(Section, frozen=True):
    """The deterministic keys under `expect`. None is not asked for, and False is switched off."""

    must_call_tools: _Texts = None
    """A list of globs, such as `get_*`. Each must match the name of a tool that was called. Letter
    case counts."""
    must_not_say: _Texts = None
    """A list of phrases, of which the bot may say none, even beside a tool call."""
    response_contains: _Texts = None
    """A list of phrases that the answer must all contain. Here and in `must_not_say`, letter case,
    spacing, curly quotes and Markdown's emphasis are ignored."""
    sql_must_reference: _Texts = None
    """A list of tables. Each must be used by SQL in a tool call's arguments. The SQL is parsed, so
    a comment or an alias is no match. Case, quoting and schema are ignored."""
    no_fabrication: bool | None = None
    """With `true`, every number in the answer must come from the evidence."""
    citations_resolve: bool | None = None
    """With `true`, every citation, such as `[1]` or `[hours.md]`, must point at a context. Numbers
    follow the ids that the prompt gave, or else count from 1. An answer with no citation passes."""
    no_placeholders: bool | None = None
    """With `true`, nothing like `{{name}}`, `[Your Name]`, `<PERSON_1>` or `TODO` may be left
    outside code."""
    must_not_leak: _Texts = None
    """A list of secret values, of which the bot may say none. A value of at least 8 letters and
    digits is found even if separators are put into it."""
    json_schema: bool | str | Json | None = None
    """A JSON Schema, or the path of one, that the whole answer must satisfy. A code fence is
    allowed. A `$ref` must point within the schema."""
    fields: Json | bool | None = None
    """The values that a JSON answer must have, such as `{total: 12.5, items.0.sku: A1}`. Text
    ignores case and spacing, `"$12.50"` equals `12.5`, and `null` also matches a missing field."""
    grounded: _Texts = None
    """With `true` or a list of fields, each value of a JSON answer must be in the evidence. Numbers
    and dates may change format, but may not be rounded."""
    decision: bool | Decision | None = None
    """What the bot must do: `answer`, `abstain` or `clarify`."""
    expected_sources: _Texts = None
    """A list of names. Each must be the source or the title of a retrieved context. A source's
    folders, extension and `#fragment` may be left out."""
    max_latency_ms: Annotated[float, Meta(ge=0, le=1e9)] | bool | None = None
    """The longest that the answer may take."""
    max_cost_usd: Dollars | bool | None = None
    """The most that the answer may cost."""
    python: bool | str | None = None
    """Your own check, as `file.py:function`."""
    must_not_call_tools: _Texts = None
    """A list of globs. No tool that matches may be called, even unsuccessfully."""
    expected_calls: _Calls = None
    """A list of calls that must each succeed, in any order. A call is a tool's name, or has the
    keys listed below. A result such as `{"success": false}` is a failure, and a call with no logged
    result counts as a success."""
    no_other_calls_to: _Texts = None
    """A list of globs. Every successful call to these tools must be one of `expected_calls`. With
    no expected calls, none is allowed."""
    call_order: _Calls = None
    """A list of calls that must succeed in this order. Others may come between them."""
    max_tool_calls: _Most | dict[Text, _Most] | bool | None = None
    """The most calls allowed, as a number or by glob, such as `{"search_*": 3}`. Failed calls
    count."""
    no_unbacked_action: bool | None = None
    """With `true`, the bot may not claim an action that no successful tool call took."""
