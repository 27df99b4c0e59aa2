"""Slack on loopback, written from its documentation: three methods of the Web API, and the callback for a click.

See docs.slack.dev: the methods chat.postMessage, chat.update and chat.postEphemeral, "Block Kit", "block_actions
payload" and "Verifying requests from Slack".
"""

import hmac
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

TOKEN, SIGNING_SECRET = "xoxb-made-up-for-tests", "made-up-signing-secret"
CHANNELS = ("C0MANAGERS", "C0LAWYERS")


class Slack:
    def __init__(self):
        self.url, self.messages, self.ephemeral = None, {}, []
        self.rate_limited = []
        """The `Retry-After` of each of the next calls that is to be refused."""

    def answer(self, method, token, arguments):
        """The status, headers and body of the response. As in Slack, most errors come with a 200."""
        if self.rate_limited:
            return 429, {"Retry-After": str(self.rate_limited.pop())}, {"ok": False, "error": "ratelimited"}
        if error := self._error(method, token, arguments):
            return 200, {}, {"ok": False, "error": error}
        ts = arguments.get("ts") or f"{time.time():.6f}"
        if method == "chat.postEphemeral":
            self.ephemeral.append(arguments)
        else:
            self.messages[ts] = arguments | {"ts": ts}
        return 200, {}, {"ok": True, "channel": arguments["channel"], "ts": ts}

    def _error(self, method, token, arguments):
        blocks = arguments.get("blocks", [])
        faults = {
            "unknown_method": method not in ("chat.postMessage", "chat.update", "chat.postEphemeral"),
            "invalid_auth": token != f"Bearer {TOKEN}",
            "channel_not_found": arguments.get("channel") not in CHANNELS,
            "no_text": not (arguments.get("text") or blocks),
            "invalid_blocks": len(blocks) > 50 or not all(map(_is_valid, blocks)),
            "message_not_found": method == "chat.update" and arguments.get("ts") not in self.messages,
            "user_not_in_channel": method == "chat.postEphemeral" and not arguments.get("user"),
        }
        return next((error for error, applies in faults.items() if applies), None)

    def settings(self, **more):
        return {"token": TOKEN, "signing_secret": SIGNING_SECRET, "api_url": self.url} | more

    def about(self, text):
        return [message for message in list(self.messages.values()) if text in json.dumps(message)]


def _is_valid(block):
    if block["type"] == "section":
        return 1 <= len(block["text"]["text"]) <= 3_000
    elements = block["elements"]
    return 1 <= len(elements) <= 25 and all(len(one["text"]["text"]) <= 75 for one in elements)


def texts(message):
    return [block["text"]["text"] for block in message["blocks"] if block["type"] == "section"]


def buttons(message):
    return {one["text"]["text"]: one for block in message["blocks"] for one in block.get("elements", ())}


def click(message, label, user):
    """The form that Slack posts when a user clicks a message's button."""
    button = buttons(message)[label]
    action = {name: button[name] for name in ("type", "action_id", "text", "value") if name in button}
    payload = {
        "type": "block_actions",
        "team": {"id": "T0TEAM", "domain": "example"},
        "user": {"id": user, "username": "someone", "team_id": "T0TEAM"},
        "api_app_id": "A0APP",
        "container": {"type": "message", "message_ts": message["ts"], "channel_id": message["channel"]},
        "channel": {"id": message["channel"], "name": "approvals"},
        "message": {"type": "message", "ts": message["ts"], "blocks": message["blocks"]},
        "actions": [action | {"block_id": "Xy1", "action_ts": f"{time.time():.6f}"}],
    }
    return urlencode({"payload": json.dumps(payload)}).encode()


def signed(body, secret=SIGNING_SECRET, age=0):
    timestamp = str(int(time.time() - age))
    signature = hmac.digest(secret.encode(), b"v0:" + timestamp.encode() + b":" + body, "sha256").hex()
    return {
        "Content-Type": "application/x-www-form-urlencoded",
        "X-Slack-Request-Timestamp": timestamp,
        "X-Slack-Signature": f"v0={signature}",
    }


@contextmanager
def mock_slack():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            text = self.rfile.read(int(self.headers["content-length"])).decode()
            arguments = json.loads(text) if "json" in self.headers["content-type"] else dict(parse_qsl(text))
            status, headers, answer = slack.answer(self.path[len("/api/") :], self.headers["authorization"], arguments)
            self.send_response(status)
            for name, value in (headers | {"Content-Type": "application/json; charset=utf-8"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    slack = Slack()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        slack.url = f"http://127.0.0.1:{server.server_port}/api/"
        try:
            yield slack
        finally:
            server.shutdown()
