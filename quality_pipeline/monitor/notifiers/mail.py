"""E-mail over SMTP: a notice as plain text, and a report also as HTML, with its file."""

import smtplib
import ssl
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from email import policy
from email.message import EmailMessage

from quality_pipeline.config import Notifier
from quality_pipeline.digests import digest
from quality_pipeline.monitor.notifiers.message import (
    Message,
    NotSentError,
    ReportMessage,
    secret,
    shortened,
)

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_LONGEST_SUBJECT = 250
_LOGIN_NEEDED = 530


def send(notifier: Notifier, message: Message | ReportMessage) -> None:
    if not (waiting := [to for to in notifier.recipients if to not in message.reached]):
        return
    try:
        refused = _submit(notifier, _letter(notifier, message), waiting)
    except smtplib.SMTPRecipientsRefused as error:
        raise _refusal(error.recipients, message.reached) from None
    except smtplib.SMTPAuthenticationError as error:
        raise NotSentError(f"SMTP {error.smtp_code}: the login was refused", "down") from None
    except (smtplib.SMTPSenderRefused, smtplib.SMTPDataError) as error:
        raise _refusal({"the message": (error.smtp_code, b"")}, message.reached) from None
    except OSError as error:  # also the rest of smtplib's errors, and those of TLS
        raise NotSentError(f"cannot send through {notifier.host}: {error}"[:300], "down") from None
    if refused:
        raise _refusal(refused, [to for to in notifier.recipients if to not in refused])


def _submit(
    notifier: Notifier, letter: EmailMessage, recipients: list[str]
) -> Mapping[str, tuple[int, bytes]]:
    password = secret(notifier.password_env) if notifier.username else ""
    if not (notifier.username + password).isascii():
        raise NotSentError(f"username and {notifier.password_env} must be ASCII", "unset")
    address = notifier.host.strip("[]"), notifier.port or _PORTS[notifier.security]
    tls, timeout = ssl.create_default_context(), notifier.timeout_seconds
    with closing(
        smtplib.SMTP_SSL(*address, timeout=timeout, context=tls)
        if notifier.security == "tls"
        else smtplib.SMTP(*address, timeout=timeout)
    ) as server:
        if notifier.security == "starttls":
            server.starttls(context=tls)
        if password:
            server.login(notifier.username, password)
        refused = server.send_message(letter, notifier.sender, recipients)
        with suppress(OSError):  # the message is accepted, however the goodbye goes
            server.quit()
        return refused


def _refusal(replies: Mapping[str, tuple[int, bytes]], reached: Sequence[str]) -> NotSentError:
    codes = {what: code for what, (code, _) in replies.items()}
    is_final = all(code >= 500 and code != _LOGIN_NEEDED for code in codes.values())
    reason = ", ".join(f"SMTP {code} for {what}" for what, code in codes.items())
    reason += "; the other recipients have it" if reached else ""
    return NotSentError(reason, "refused" if is_final else "passing", reached=reached)


def _letter(notifier: Notifier, message: Message | ReportMessage) -> EmailMessage:
    domain = notifier.sender.rpartition("@")[2]
    letter = EmailMessage(policy.SMTP.clone(cte_type="7bit", refold_source="none"))
    # The library decodes =?...?= in a header, which would let a label spell a line break.
    subject = "".join(c if c.isprintable() else " " for c in message.headline).replace("=?", "= ?")
    letter["Subject"] = shortened(subject, _LONGEST_SUBJECT)
    letter["From"] = notifier.sender
    letter["To"] = ", ".join(notifier.recipients)
    letter["Date"] = message.queued_at
    letter["Auto-Submitted"] = "auto-generated"
    if isinstance(message, Message):
        _add_notice(letter, message, domain)
    else:
        # Every project and notifier has this key, and a mailbox drops what has a known id.
        own = digest(notifier.name, message.queued_at.timestamp())[:12]
        letter.set_raw("Message-ID", f"<{message.key}-{own}@{domain}>")
        letter.set_content(message.text)
        letter.add_alternative(message.html, "html")
        for name, content in message.files.items():
            letter.add_attachment(content, "html", filename=name)
    return letter


def _add_notice(letter: EmailMessage, message: Message, domain: str) -> None:
    notice = message.notice
    # Raw, since the library would encode a long id, which would then match nothing.
    letter.set_raw("Message-ID", f"<{notice.key}@{domain}>")
    if notice.event in ("worse", "resolved"):
        for header in ("References", "In-Reply-To"):
            letter.set_raw(header, f"<{notice.incident_key}-opened@{domain}>")
    letter.set_content("\n\n".join([*message.paragraphs, *message.all_links, message.footer]))
