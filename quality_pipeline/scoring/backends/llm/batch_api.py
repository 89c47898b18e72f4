"""The provider's Files and Batch APIs: sends a batch, finds it, reads it and deletes its files."""

import asyncio
import random
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx2
import msgspec
import openai
import sqlalchemy as sa
from openai.types import Batch, FileObject

from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.llm import batch_ledger
from quality_pipeline.scoring.backends.llm.client import failed_response
from quality_pipeline.scoring.backends.llm.failures import Response, error_object
from quality_pipeline.warehouse.state import StateDatabase

POLL_SECONDS = 1
FILE_WAIT_SECONDS = 300
# Until then a bare 404 is more likely a wrong address or key than a batch that is gone.
TRUSTED_404_AFTER = timedelta(days=3)

_CLOCK_SKEW_SECONDS = 3600
_NOT_READY = ("pending", "running")  # Azure takes no batch for such a file
_NO_SUCH_ROUTE = (404, 405, 501)
_FAILED_DELETIONS_A_RUN = 3


class UnusableFileError(Exception):
    """The provider answered with a success, but the file cannot be used."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.response = Response(status, message)  # as if the request had been answered so


# The SDK hands back a page of HTML as text, which then lacks the fields of a batch.
API_FAULTS = (openai.APIError, AttributeError, UnusableFileError)


class _Reply(msgspec.Struct):
    status_code: int
    body: Any = None


class _Line(msgspec.Struct):
    custom_id: str
    response: _Reply | None = None
    error: Json | None = None


class BatchApi:
    def __init__(self, client: openai.AsyncOpenAI, state: StateDatabase) -> None:
        self._client, self._state = client, state

    async def upload(self, token: str, lines: list[bytes]) -> FileObject:
        content = (_file_name(token), b"\n".join(lines) + b"\n")
        file = await self._client.files.create(file=content, purpose="batch")
        batch_ledger.note_ids(self._state, token, file_id=file.id)
        return file

    async def wait_for(self, file: FileObject) -> None:
        """Returns once the provider is ready to make a batch of the file."""
        deadline = time.monotonic() + FILE_WAIT_SECONDS
        while file.status in _NOT_READY:
            if time.monotonic() >= deadline:
                raise UnusableFileError(408, f"its file was not ready in {FILE_WAIT_SECONDS} s")
            await asyncio.sleep(POLL_SECONDS)
            with suppress(openai.InternalServerError, openai.RateLimitError):
                file = await self._client.files.retrieve(file.id)
        if file.status == "error":
            raise UnusableFileError(422, f"its file was refused: {file.status_details}")

    async def create(self, token: str, file_id: str) -> None:
        batch = await self._client.batches.create(
            input_file_id=file_id,
            endpoint="/v1/chat/completions",
            completion_window="24h",
            metadata={"quality_pipeline": token},
            extra_headers={"Idempotency-Key": token},
        )
        batch_ledger.note_ids(self._state, token, batch_id=batch.id)

    async def find(self, row: sa.Row[Any]) -> Batch | None:
        """None if the provider says that it is gone, or if it was never made, as after a kill."""
        if row.batch_id:
            try:
                return await self._client.batches.retrieve(row.batch_id)
            except openai.APIStatusError as error:
                is_old = datetime.now(UTC) - row.time > TRUSTED_404_AFTER
                said = str(error_object(error.response.text).get("message"))
                # A message that quotes the path is about an unknown route.
                is_named = row.batch_id in said and f"/{row.batch_id}" not in said
                if not (_says_gone(error) and (is_old or is_named)):
                    raise
        elif row.file_id:
            async for batch in self._client.batches.list(limit=100):
                if batch.input_file_id == row.file_id:
                    batch_ledger.note_ids(self._state, row.token, batch_id=batch.id)
                    return batch
                if batch.created_at < row.time.timestamp() - _CLOCK_SKEW_SECONDS:
                    break
        return None

    async def responses(self, batch: Batch) -> dict[str, Response]:
        """By request id, never by order. The lines of a file that is gone are missing."""
        found: dict[str, Response] = {}
        for file_id in _result_files(batch):
            try:
                content = (await self._client.files.content(file_id)).content
            except openai.APIStatusError as error:
                if not _says_gone(error):
                    raise
            else:
                if content.lstrip()[:1] == b"<":  # a proxy's page, sent with a 200
                    raise UnusableFileError(502, "its results are not JSON lines")
                found |= _responses(content)
        return found

    async def delete_leftovers(self) -> bool:
        """Deletes the files of closed batches. False if some may still be there."""
        rows, failures = [*batch_ledger.leftovers(self._state)], 0
        random.shuffle(rows)  # so that files which cannot be deleted shield no others
        for row in rows:
            try:
                await self._delete(row.file_id or await self._upload_of(row.token))
                batch = await self.find(row) if row.batch_id else None
                for file_id in _result_files(batch) if batch else ():
                    await self._delete(file_id)
                batch_ledger.forget(self._state, row.token)
            except API_FAULTS:
                if (failures := failures + 1) == _FAILED_DELETIONS_A_RUN:
                    break
        return not failures

    def failure(self, error: Exception) -> Response:
        """One of `API_FAULTS` as a response."""
        if isinstance(error, UnusableFileError):
            return error.response
        if isinstance(error, openai.APIError):
            return failed_response(error, self._client)
        return Response(None, "the server's answer is not that of the Batch API")

    async def _upload_of(self, token: str) -> str | None:
        """Finds a file by its name, when a kill or a lost reply has hidden its id."""
        try:
            async for file in self._client.files.list(purpose="batch"):
                if file.filename == _file_name(token):
                    return file.id
        except openai.APIStatusError as error:
            if error.status_code not in _NO_SUCH_ROUTE:
                raise
        return None

    async def _delete(self, file_id: str | None) -> None:
        try:
            if file_id:
                await self._client.files.delete(file_id)
        except openai.APIStatusError as error:
            if not _says_gone(error):
                raise


def changed_nothing(error: Exception) -> bool:
    """Whether the request surely made no file or batch."""
    if isinstance(error, openai.APIStatusError):
        return error.status_code < 500 or error.status_code == 501
    is_unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
    return is_unsent or isinstance(error, UnusableFileError)


def _file_name(token: str) -> str:
    return f"{token}.jsonl"


def _result_files(batch: Batch) -> list[str]:
    return [*filter(None, (batch.error_file_id, batch.output_file_id))]


def _says_gone(error: openai.APIStatusError) -> bool:
    return error.status_code in (404, 410) and bool(error_object(error.response.text))


def _responses(content: bytes) -> dict[str, Response]:
    """A line that cannot be read counts as missing."""
    found = {}
    for text in content.splitlines():
        try:
            line = msgspec.json.decode(text, type=_Line)
        except msgspec.DecodeError:
            continue
        if line.response and line.response.body:
            body = msgspec.json.encode(line.response.body).decode()
            found[line.custom_id] = Response(line.response.status_code, body)
        elif not line.error or line.error.get("code") not in ("batch_expired", "batch_cancelled"):
            status = line.response.status_code if line.response else 500
            body = msgspec.json.encode({"error": line.error}).decode()
            found[line.custom_id] = Response(status, body)
    return found
