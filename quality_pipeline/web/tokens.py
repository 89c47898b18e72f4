"""Who may read, change and send, from the environment; and a browser's signed session."""

import hmac
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from quality_pipeline.errors import UsageError

Role = Literal["viewer", "reader", "sender"]

VARIABLES: dict[Role, str] = {
    "viewer": "QUALITY_VIEW_TOKENS",  # only reads
    "reader": "QUALITY_READ_TOKENS",  # reads, and uses the pages' forms
    "sender": "QUALITY_SEND_TOKENS",
}
SESSION_COOKIE = "quality_session"
SESSION_SECONDS = 12 * 3600

_ENTRY = re.compile(r"(?:(?P<name>[\w.@+-]+):)?(?P<secret>[A-Za-z0-9._~+/=-]{16,})")
_SESSION = re.compile(r"([0-9]{1,12})\.[0-9a-f]{64}")


@dataclass(frozen=True)
class Token:
    role: Role
    name: str  # whom `body_access` names
    secret: str = field(repr=False)

    def session(self, expires: int) -> str:
        """Signed with the token itself, so that withdrawing the token ends its sessions."""
        return f"{expires}.{hmac.new(self.secret.encode(), b'%d' % expires, 'sha256').hexdigest()}"


def has_tokens() -> bool:
    return any(os.environ.get(variable, "").strip() for variable in VARIABLES.values())


def load_tokens() -> list[Token]:
    tokens = []
    for role, variable in VARIABLES.items():
        for entry in os.environ.get(variable, "").replace(",", " ").split():
            if not (found := _ENTRY.fullmatch(entry)):
                raise UsageError(
                    f"{variable} must list TOKEN or NAME:TOKEN, with commas between them. A token "
                    "has 16 or more letters, digits or signs out of ._~+/=-"
                )
            tokens.append(Token(role, found["name"] or role, found["secret"]))
    if not tokens:
        raise UsageError(
            f"this server needs tokens: set {VARIABLES['reader']} for the dashboard, "
            f"{VARIABLES['viewer']} for reading alone, and {VARIABLES['sender']} for sending data. "
            "`openssl rand -hex 24` makes one."
        )
    if len({token.secret for token in tokens}) < len(tokens):
        raise UsageError(f"a token stands twice in {', '.join(VARIABLES.values())}.")
    return tokens


def by_secret(tokens: Sequence[Token], secret: str) -> Token | None:
    given = secret.strip().encode(errors="replace")
    return next((t for t in tokens if hmac.compare_digest(t.secret.encode(), given)), None)


def by_session(tokens: Sequence[Token], session: str) -> Token | None:
    found = _SESSION.fullmatch(session)
    if not found or (expires := int(found[1])) < time.time():
        return None
    return next((t for t in tokens if hmac.compare_digest(t.session(expires), session)), None)
