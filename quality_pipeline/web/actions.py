"""What an action gives back: a word on what it did, a way to undo it, and the next page."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

from fastapi import Request
from fastapi.responses import RedirectResponse

from quality_pipeline.web.memory import Recent

_COOKIE = "quality_toast"
_TOAST_SECONDS = 120


class Undo(NamedTuple):
    """The form that takes an action back."""

    action: str
    fields: Mapping[str, object]


class Toast(NamedTuple):
    message: str
    undo: Undo | None
    origin: str | None  # the page on which the action was taken, where undoing it returns


# Kept here, since a message or an undo may hold more text than a cookie should.
_TOASTS: Recent[Toast] = Recent(1000, _TOAST_SECONDS)


class Done(RedirectResponse):
    """Leads to `to`, or with `stay` back to the form's page if that is known."""

    def __init__(
        self, message: str, to: str, *, stay: bool = False, undo: Undo | None = None
    ) -> None:
        super().__init__(to, 303)
        self.message, self.stay, self.undo = message, stay, undo

    def address(self, origin: str | None) -> None:
        """Completes the response for a form that stood on the page `origin`."""
        if self.stay and origin:
            self.headers["Location"] = origin
        _TOASTS.put(key := secrets.token_urlsafe(16), Toast(self.message, self.undo, origin))
        self.set_cookie(_COOKIE, key, max_age=_TOAST_SECONDS, httponly=True, samesite="strict")


def take_toast(request: Request) -> Toast | None:
    """What this browser's last action said. It is given once."""
    return _TOASTS.pop(request.cookies.get(_COOKIE))
