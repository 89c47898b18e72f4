"""A provider's error, in any dialect."""

from quality_pipeline.text.values import as_name, first_present

MAX_ERROR_CHARACTERS = 300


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
