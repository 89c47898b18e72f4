"""Whole files under a warehouse's root, on a disk or S3, with the keys that Delta Lake uses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from quality_pipeline.warehouse.outages import StorageError, file_cause

if TYPE_CHECKING:
    from obstore import ObjectMeta
    from obstore.store import S3Config, S3Credential

FIGURES_FOLDER = "_figures"  # see monitor/figures/saved.py

# botocore renews a role's keys when they have ten minutes or more left.
_KEYS_LAST = timedelta(minutes=9)


class Files:
    def __init__(self, root: str) -> None:
        self._root = root

    def sizes(self, folder: str = "") -> dict[str, int]:
        """Every file under the folder, by its path from the root."""
        return {found["path"]: found["size"] for found in self._list(folder)}

    def times(self, folder: str) -> dict[str, datetime]:
        """When each file under the folder was written."""
        return {found["path"]: found["last_modified"] for found in self._list(folder)}

    def delete(self, path: str) -> None:
        with self._explaining_failure("delete in"):
            self._store.delete(path)

    def read(self, path: str) -> bytes:
        with self._explaining_failure("read"):
            return bytes(self._store.get(path).bytes())

    def write(self, path: str, content: bytes) -> None:
        """The file appears whole or not at all."""
        with self._explaining_failure("write"):
            self._store.put(path, content)

    def remove(self, folder: str) -> None:
        """Deletes every file under the folder."""
        paths = [*self.sizes(folder)]
        with self._explaining_failure("delete in"):
            self._store.delete(paths)

    def _list(self, folder: str) -> list["ObjectMeta"]:
        with self._explaining_failure("list"):
            return [*self._store.list(folder).collect()]

    @cached_property
    def _store(self) -> LocalStore | S3Store:
        if "://" in self._root:
            return _s3_store(self._root)
        return LocalStore(self._root, mkdir=True, automatic_cleanup=True)

    @contextmanager
    def _explaining_failure(self, action: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            cause = str(error).partition("\n\nDebug source:")[0]  # which repeats the whole request
            raise StorageError(f"cannot {action} {self._root}", file_cause(cause)) from None


def _s3_store(root: str) -> S3Store:
    """A store with the keys that botocore finds, since obstore itself reads no AWS profile."""
    from botocore.exceptions import BotoCoreError, ClientError  # slow to import
    from botocore.session import Session

    def keys() -> "S3Credential":
        found = credentials.get_frozen_credentials()
        return {
            "access_key_id": found.access_key,
            "secret_access_key": found.secret_key,
            "token": found.token,
            "expires_at": datetime.now(UTC) + _KEYS_LAST,
        }

    try:
        session = Session()
        credentials = session.get_credentials()
        region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
    except (BotoCoreError, ClientError) as error:
        raise OSError(str(error)) from None
    if not credentials:
        raise OSError("there are no AWS keys in the environment, in a profile or from a role")
    config: S3Config = {"region": region} if region else {}
    if os.environ.get("AWS_S3_ADDRESSING_STYLE") == "virtual":  # Delta Lake's name for it
        config["virtual_hosted_style_request"] = True
    return S3Store.from_url(root, config=config, credential_provider=keys)
