"""The Redis that carries steps to the workers and their results back."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import redis
from celery.result import AsyncResult
from celery.worker import state
from kombu.exceptions import OperationalError
from kombu.transport.redis import Channel

from quality_pipeline.config import Settings
from quality_pipeline.errors import QualityError, UsageError

# A worker renews its step every two seconds. One that has not for this long has lost it.
SILENCE_SECONDS = 15

# Left to itself, Celery checks no certificate for the broker, and raises for the results.
_CHECKED_TLS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
_CHECKS = {"required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE"}
_TLS_FILES = "ssl_ca_certs", "ssl_certfile", "ssl_keyfile"


class Broker:
    def __init__(self, settings: Settings) -> None:
        self.variable = settings.workers.broker_url_env
        self.url = _url(self.variable)
        self._prefix = f"{settings.storage.database_schema}:"  # so that projects can share a Redis

    def celery_options(self) -> dict[str, Any]:
        shared = {"global_keyprefix": self._prefix}
        return {
            "task_acks_late": True,
            "task_reject_on_worker_lost": True,
            "worker_cancel_long_running_tasks_on_connection_loss": True,
            "broker_connection_max_retries": None,
            "worker_redirect_stdouts": False,
            "result_expires": 3600,
            "result_backend_transport_options": shared,
            "redis_socket_connect_timeout": 10,
            "redis_socket_timeout": 60,
            "broker_transport_options": shared
            | {
                "visibility_timeout": SILENCE_SECONDS,
                "unacked_restore_interval": 2,
                "unacked_restore_throttle": 1,
                "unacked_mutex_expire": SILENCE_SECONDS,
                "socket_connect_timeout": 10,
                "socket_timeout": 60,
                "max_retries": 2,
            },
        }

    def holds(self, step: AsyncResult, queue: str) -> bool:
        """Whether the step waits in the queue, or is lent to a worker, at one moment."""
        with step.backend.client.pipeline(transaction=True) as reading:
            for priority in Channel.priority_steps:
                ending = f"{Channel.sep}{priority}" if priority else ""
                reading.lrange(f"{self._prefix}{queue}{ending}", 0, -1)
            reading.hvals(f"{self._prefix}{Channel.unacked_key}")
            places = reading.execute()
        return any(step.id.encode() in message for place in places for message in place)

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (OperationalError, redis.RedisError) as error:
            cause = f"cannot use the Redis in {self.variable}: {str(error).rstrip('.')}."
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                raise UsageError(
                    f"{cause} Its certificate must name the URL's host, and come from an authority "
                    "that this machine trusts. To trust your own, end the URL with "
                    "?ssl_ca_certs=/path/to/ca.pem"
                ) from None
            raise QualityError(f"{cause} Nothing is lost: run again when it is back.") from None


def renew_steps(**_: object) -> None:
    """Keeps this worker's steps, which Redis would give to another after a fixed time."""
    for request in [*state.reserved_requests]:
        channel = request.message.channel
        with channel.conn_or_acquire() as client:
            held = {request.message.delivery_tag: time.time()}
            client.zadd(channel.unacked_index_key, held, xx=True)


def _url(variable: str) -> str:
    """The variable's URL, in which TLS checks the certificate unless the URL says otherwise."""
    text = os.environ.get(variable, "").strip()
    try:
        parts = urlsplit(text)
        is_url = parts.scheme in ("redis", "rediss") and parts.port != 0
        is_url = is_url and int(parts.path.strip("/") or 0) >= 0
    except ValueError:  # whose message can quote the password
        is_url = False
    if not is_url:
        raise UsageError(
            f"[workers] broker_url_env names {variable}, which must be set to a URL such as "
            "redis://:password@host:6379/0, or rediss:// for TLS."
        )
    query = dict(parse_qsl(parts.query))
    if parts.scheme == "redis":
        if any(name.startswith("ssl_") for name in query):
            raise UsageError(f"{variable} has TLS options, so it must start with rediss://.")
        return text
    query = _CHECKED_TLS | query
    if query["ssl_cert_reqs"] not in _CHECKS:
        raise UsageError(f"ssl_cert_reqs in {variable} must be required, optional or none.")
    for name in query.keys() & _TLS_FILES:
        if not os.access(query[name], os.R_OK):
            raise UsageError(f"{name} in {variable} names {query[name]}, which cannot be read.")
    return f"{text.partition('?')[0]}?{urlencode(query, quote_via=quote)}"
