"""Notifies approvers through Apprise, which reaches Teams, mail, Slack and many more. Needs the extra `notify`."""

import re
from fnmatch import fnmatchcase
from html import escape

import apprise
from apprise.logger import quiet_logs

from rsta.core.approvals import Approval
from rsta.core.errors import ConfigError
from rsta.core.values import shorten, visible
from rsta.gateway.announcing.notices import TIMEOUT, DeliveryError, Notice

_MARKUP = re.compile(r"[<>&*~`\[\]|\\#!$^]|(?<![^\W_])_|_(?![^\W_])|(?<!\d):(?! |$)|:(?![\d ]|$)")
_DOT_IN_A_HOST = re.compile(r"(?<=\S)(?:\.(?=[^\W\d])|[。．｡](?=[A-Za-z]))|(?<=\d)\.(?=\d+\.\d+\.\d)")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*")
_TO_FULL_WIDTH = 0xFEE0


def defanged(text: str) -> str:
    """Text in which no chat or mail program finds a mention, a link or markup.

    Each service has its own markup and many have no escapes, so such characters become their full-width look-alikes.
    """
    text = _DOT_IN_A_HOST.sub(r"(\g<0>)", text).replace("@", "(at)")
    return _MARKUP.sub(lambda found: chr(ord(found[0]) + _TO_FULL_WIDTH), text)


class AppriseUrl:
    """Gets the requests for approval of some delegates, each with a link to its page in the console."""

    def __init__(self, delegate: str, url: str) -> None:
        asset = apprise.AppriseAsset(app_id="rsta", app_desc="rsta", app_url="", image_url_mask="", image_url_logo="")
        self._apprise, self._delegate, self.target = apprise.Apprise(asset=asset), delegate, url
        with quiet_logs():  # it logs a URL that it cannot read, and hides only the parts that look secret
            service = self._apprise.instantiate(url, asset=asset)
        if service is None:
            raise ConfigError(f"Apprise cannot use a URL of {delegate!r}. Try it with: apprise --dry-run -vv URL")
        self._apprise.add(service)
        self.name = f"{service.service_name}, for {delegate},"

    def takes(self, request: Approval) -> bool:
        return request.kind == "approval" and fnmatchcase(request.delegate, self._delegate)

    def send(self, notice: Notice) -> None:
        tool = shorten(visible(notice.request.object), 100)
        lines = map(escape, [*notice.about(defanged), *notice.arguments(defanged)[0]])
        # The link comes first, since some services cut a message short. Only from HTML does Apprise keep it a link.
        link = escape(notice.link or "")
        lead = f'<a href="{link}">{link}</a>' if link else notice.how_to_decide
        result = self._apprise.notify(
            "<br>".join([lead, *lines]),
            f"Approval needed: {tool if _PLAIN_NAME.fullmatch(tool) else defanged(tool)}",
            body_format=apprise.NotifyFormat.HTML,
            timeout=TIMEOUT,
        )
        if not result:
            raise DeliveryError(result.status.name.lower())
