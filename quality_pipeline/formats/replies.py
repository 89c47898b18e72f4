"""What every dialect needs in order to read a reply: reasoning and errors."""

from quality_pipeline.text.values import as_name, first_present

MAX_ERROR_CHARACTERS = 300
REASONING_TAGS = (("<think>", "</think>"), ("<thinking>", "</thinking>"))


def without_reasoning(text: str) -> str:
    """Drop the reasoning that leads a reply. An answer that merely names the tag keeps it."""
    if "<" not in text:
        return text
    for opening, closing in REASONING_TAGS:
        reasoning, closed, answer = text.partition(closing)
        # Some chat templates put the opening tag in the prompt.
        opened_in_prompt = closed and opening not in reasoning and answer[:1] in ("\n", "")
        if text.lstrip().startswith(opening) or opened_in_prompt:
            return answer.strip()
    return text


def describe_provider_error(status: int | None, error: object) -> str:
    """Status, code and message only: the rest of an error body can identify the account."""
    code, message = None, error
    if isinstance(error, dict):
        code = as_name(first_present(error, ("code", "Code", "__type", "type")))
        if code and code.isdigit() and isinstance(error.get("status"), str):
            code = error["status"]  # Google's name for the number
        message = first_present(error, ("message", "Message", "detail"))
    http_status = f"HTTP {status}" if status and status >= 400 else None
    heading = " ".join(filter(None, (http_status, code if code != str(status) else None)))
    described = ": ".join(filter(None, (heading, as_name(message))))
    return described[:MAX_ERROR_CHARACTERS] or "the provider gave no details"
