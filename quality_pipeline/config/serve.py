"""`quality serve`: its addresses and limits."""

from typing import Annotated

from msgspec import Meta

from quality_pipeline.config.base import Section, Text

Port = Annotated[int, Meta(ge=1, le=65_535)]


class ServeSettings(Section, frozen=True):
    host: Text = "127.0.0.1"
    """The address on which the dashboard listens. `--host` overrides it."""
    port: Port = 8000
    """The dashboard's port. `--port` overrides it."""
    dagster_port: Port | None = None
    """The port of Dagster's UI, which is always on 127.0.0.1. By default it is 3000, or a free port
    if that is taken."""
    allowed_hosts: tuple[Text, ...] = ()
    """Other names that the server answers to, such as `quality.example.com`."""
    require_tokens: bool = False
    """Ask for tokens on loopback too. Elsewhere they are always needed."""
    max_body_mb: Annotated[int, Meta(ge=1, le=64)] = 64
    """The limit on a body, also after decompression. OpenTelemetry's exporters send up to 64."""

    def __post_init__(self) -> None:
        if any(sign in name for name in self.allowed_hosts for sign in "/:*"):
            raise ValueError('allowed_hosts takes plain names, such as "quality.example.com"')

    @property
    def max_body_bytes(self) -> int:
        return self.max_body_mb * 2**20
