"""Accepts any login and any mail, and delivers nothing."""

import os
import signal

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
from aiosmtpd.smtp import AuthResult

Controller(
    Sink(),
    hostname="127.0.0.1",
    port=int(os.environ["PORT2"]),
    ready_timeout=60,
    auth_require_tls=False,
    authenticator=lambda *_: AuthResult(success=True),
).start()
signal.pause()
