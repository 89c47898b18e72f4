"""`[[notifiers]]`: where notices go. Secrets are named here, and read from the environment."""

import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from quality_pipeline.config.base import Section, Text

_HOST = r"(?:[A-Za-z0-9_.-]+|\[[0-9a-fA-F:]+\])"
_URL = rf"https?://{_HOST}(?::\d{{1,5}})?(?:/[A-Za-z0-9_.~%/:@+=,-]*)?"
_ADDRESS = r"[A-Za-z0-9_.+'=%-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*"
_COMMON_KEYS = ("type", "name", "min_severity", "apps", "timeout_seconds")
# For each type: the keys that it needs, and those that it may have.
_KEYS = {
    "webhook": (("secret_env",), ("url", "url_env")),
    "slack": (("url_env",), ()),
    "pagerduty": (("routing_key_env",), ("url",)),
    "email": (("host", "sender", "recipients"), ("port", "security", "username", "password_env")),
}


class Notifier(Section, frozen=True):
    type: Literal["webhook", "slack", "pagerduty", "email"]
    """The kind of receiver. A key below that names a type is for that type alone."""
    name: Annotated[str, Meta(max_length=100)] = ""
    """A unique name, by which the outbox knows the notifier. By default it is the type."""
    min_severity: Literal["warning", "critical"] = "warning"
    """With `critical`, the first notice comes when an incident is or becomes critical."""
    apps: tuple[str, ...] = ()
    """Only these apps. `""` stands for turns with no app."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=30)] = 15
    """The time limit for one attempt."""

    url: str = ""
    """Webhook: the receiver, with no token, password or query. PagerDuty: another endpoint."""
    url_env: str = ""
    """Webhook, Slack: the environment variable that holds the URL."""
    secret_env: str = ""
    """Webhook: the environment variable that holds the signing secret."""
    routing_key_env: str = ""
    """PagerDuty: the environment variable that holds the integration key."""

    host: str = ""
    """E-mail: the SMTP server."""
    port: Annotated[int, Meta(ge=1, le=65_535)] | None = None
    """E-mail: with none, it is 587, 465 or 25, by `security`."""
    security: Literal["starttls", "tls", "none"] = "starttls"
    """E-mail: `none` is for a relay that needs no login."""
    username: str = ""
    """E-mail: the login, in ASCII."""
    password_env: str = ""
    """E-mail: the environment variable that holds the login's password."""
    sender: str = ""
    """E-mail: an address, without a display name."""
    recipients: tuple[Text, ...] = ()
    """E-mail: addresses, without display names."""

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "name", self.name.strip() or self.type)
        needed, optional = _KEYS[self.type]
        check_keys(self, self.type, _COMMON_KEYS, (*needed, *optional))
        if missing := [key for key in needed if not getattr(self, key)]:
            raise ValueError(f"{self.type} needs {', '.join(missing)}")
        if self.type == "webhook" and bool(self.url) == bool(self.url_env):
            raise ValueError("webhook needs either url or url_env")
        check_plain_url("url", self.url)
        if self.type == "email":
            self._check_email()

    def _check_email(self) -> None:
        if not re.fullmatch(_HOST, self.host):
            raise ValueError("host must look like smtp.example.com; the port has its own key")
        for key, addresses in {"sender": [self.sender], "recipients": self.recipients}.items():
            if bad := [address for address in addresses if not re.fullmatch(_ADDRESS, address)]:
                raise ValueError(f"{key}: {bad[0]!r} is not one address such as ops@example.com")
        if bool(self.username) != bool(self.password_env):
            raise ValueError("username and password_env go together")
        if self.username and self.security == "none":
            raise ValueError('security = "none" would send the password unencrypted')


def check_keys(table: Section, kind: str, common: tuple[str, ...], own: tuple[str, ...]) -> None:
    """Refuses a key of another type of receiver, and a secret in the place of its variable."""
    for field in msgspec.structs.fields(table):
        key, value = field.name, getattr(table, field.name)
        if value != field.default and key not in (*common, *own):
            raise ValueError(f"{kind} takes no {key}. Its keys: {', '.join(own)}")
        if key.endswith("_env") and value and not _is_variable(value):
            raise ValueError(f"{key} must name an environment variable, not hold the secret")


def check_plain_url(key: str, url: str) -> None:
    if url and not re.fullmatch(_URL, url):
        raise ValueError(f"{key} must look like https://host/path, with no password or query")


def _is_variable(text: str) -> bool:
    """A pasted signing secret or routing key is also made of letters, digits and underscores."""
    is_secret = re.fullmatch(r"whsec_.*|(?=.*\d)[A-Za-z0-9]{32}", text)
    return text.isascii() and text.isidentifier() and not is_secret
