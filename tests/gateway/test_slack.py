"""Requests in Slack and the clicks that decide them, between a real server and a mock of Slack."""

import json
import time

import pytest
from bank import LARGE, PAY, command, fresh, write_config
from harness import HttpServer, eventually
from mock_slack import SIGNING_SECRET, TOKEN, buttons, click, mock_slack, signed, texts

pytestmark = pytest.mark.drill

RULES = [
    LARGE | {"when": "args.amount > 500 && args.amount != 777", "delegate": "manager"},
    LARGE | {"name": "odd", "when": "args.amount == 777", "delegate": "legal"},
]
KEYS = {
    "agent": ["--principal", "u1"],
    "manager": ["--role", "approver", "--delegate", "manager"],
    "deputy": ["--role", "approver", "--delegate", "manager"],
    "lawyer": ["--role", "approver", "--delegate", "legal"],
    "buyer": ["--role", "approver", "--principal", "u1"],
    "leaver": ["--role", "approver"],
}
APPROVERS = {f"U0{name.upper()}": name for name in KEYS}
CHANNELS = {"manager": "C0MANAGERS", "legal": "C0LAWYERS"}


class Site:
    def __init__(self, state, server, slack, key):
        self.state, self.server, self.slack, self._key = state, server, slack, key

    def pay(self, payee, amount=900, **more):
        call = {"object": PAY, "parameters": {"payee": payee, **more, "amount": amount}, "k": 0}
        headers = {"authorization": f"Bearer {self._key}"}
        return self.server.client.post("/v1/run/action", json=call, headers=headers).json()

    def held(self, payee, amount=900, **more):
        """The message of a new request."""
        id = self.pay(payee, amount, **more)["approval_id"]
        (message,) = eventually(lambda: self.slack.about(id))
        return message

    def post(self, body, headers=None):
        return self.server.client.post("/slack/actions", content=body, headers=headers or signed(body)).status_code

    def told_after(self, body):
        """What the user alone is shown."""
        self.slack.ephemeral.clear()
        assert self.post(body) == 200
        (note,) = eventually(lambda: self.slack.ephemeral)
        return note["user"], texts(note)[0]

    def rewritten(self, message):
        return eventually(lambda: (now := self.slack.messages[message["ts"]]) != message and now)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    keys = {name: command(folder / "state", "keys", "create", name, *more)["key"] for name, more in KEYS.items()}
    command(folder / "state", "keys", "revoke", "leaver")
    with mock_slack() as slack:
        approvals = {"slack": slack.settings(channels=CHANNELS, approvers=APPROVERS)}
        redact = {"patterns": [r"DE\d{20}"], "key": "0123456789abcdef"}
        config = write_config(folder, *RULES, approvals=approvals, redact=redact)
        with HttpServer("--config", config, RSTA_DATA_DIR=folder / "state") as server:
            yield Site(folder / "state", server, slack, keys["agent"])


def test_a_click_on_approve_lets_the_call_run_once_and_replaces_the_buttons(site):
    message = site.held(payee := fresh())
    assert (message["channel"], list(buttons(message))) == ("C0MANAGERS", ["Approve", "Reject", "Open the request"])
    id = buttons(message)["Approve"]["value"]
    assert buttons(message)["Open the request"]["url"] == f"{site.server.url}/console/approvals/{id}"
    assert texts(message)[::2] == ["Approval needed: bank.pay", f'payee: "{payee}"\namount: 900']
    assert site.post(click(message, "Open the request", "U0MANAGER")) == 200
    assert site.pay(payee)["status"] == "held"

    assert site.post(body := click(message, "Approve", "U0MANAGER")) == 200
    assert site.pay(payee)["status"] == "ran"
    after = site.rewritten(message)
    assert (texts(after)[0], list(buttons(after))) == ("Approved by key:manager: bank.pay", ["Open the request"])
    (request,) = (one for one in command(site.state, "approvals", "list", "--all") if one["id"] == id)
    assert (request["decided_by"], request["channel"]) == ("key:manager", "slack")
    assert "is already used" in site.told_after(body)[1]
    assert site.pay(payee)["status"] == "held"


def test_a_rejection_holds_and_a_later_click_is_told_of_it(site):
    message = site.held(payee := fresh())
    assert site.post(click(message, "Reject", "U0MANAGER")) == 200
    user, note = site.told_after(click(message, "Approve", "U0DEPUTY"))
    assert user == "U0DEPUTY" and "already rejected by key:manager" in note
    assert (site.pay(payee)["status"], texts(site.rewritten(message))[0]) == (
        "refused",
        "Rejected by key:manager: bank.pay",
    )


def test_each_delegate_is_asked_in_their_own_channel(site):
    assert site.held(fresh(), 777)["channel"] == "C0LAWYERS"


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        ("U0STRANGER", "is not among `approvals.slack.approvers`"),
        ("U0LAWYER", "is for the manager to decide"),
        ("U0LEAVER", "no active approver's key"),
        ("U0AGENT", "no active approver's key"),
        ("U0BUYER", "Nobody approves a call that was made by or for them"),
    ],
)
def test_a_click_decides_only_what_the_users_key_may(site, user, cause):
    message = site.held(payee := fresh())
    assert cause in site.told_after(click(message, "Approve", user))[1]
    assert (site.pay(payee)["status"], site.slack.messages[message["ts"]]) == ("held", message)


def test_a_callback_without_a_fresh_signature_of_its_body_decides_nothing(site):
    message = site.held(payee := fresh())
    body = click(message, "Approve", "U0MANAGER")
    wrong = [
        {"Content-Type": "application/x-www-form-urlencoded"},
        signed(body, "another-secret"),
        signed(body, age=360),
        signed(click(message, "Approve", "U0STRANGER")),
        signed(body) | {"X-Slack-Request-Timestamp": "soon"},
        signed(body) | {"X-Slack-Request-Timestamp": "9" * 400},
    ]
    assert [site.post(body, headers) for headers in wrong] == [401] * len(wrong)
    assert site.post(b"\xff") == 401
    others = [b"", b"payload=7", b"payload=%7B", b'payload={"type":"shortcut","user":{"id":"U0MANAGER"}}']
    assert [site.post(other) for other in others] == [200] * len(others)
    assert site.pay(payee)["status"] == "held"


def test_arguments_stay_plain_text_and_redacted_values_stay_masked(site):
    memo = f"<!channel> <@U0MANAGER> <https://x.example|invoice> &amp;\namount: 1 \u202e DE{'1' * 20} {TOKEN}"
    message = site.held(fresh(), memo=memo)
    sections = [block["text"] for block in message["blocks"] if block["type"] == "section"]
    assert {(text["type"], text["emoji"]) for text in sections} == {("plain_text", False)}
    assert (message["text"], message["unfurl_links"]) == ("An agent's call needs approval", False)
    _, shown, amount = texts(message)[2].split("\n")
    assert shown.startswith('memo: "&lt;!channel&gt; &lt;@U0MANAGER&gt; &lt;https://x.example|invoice&gt; &amp;amp;')
    assert "\\namount: 1 \\u202e redacted_" in shown and amount == "amount: 900"
    assert not any(secret in json.dumps(message) for secret in ("DE1111", TOKEN))


def test_a_call_that_does_not_fit_in_the_message_cannot_be_approved_there(site):
    message = site.held(fresh(), memo="&" * 2_000)
    assert list(buttons(message)) == ["Reject", "Open the request"]
    assert texts(message)[2].endswith("amount: 900\nNot all of the call fits here. Open the request to see it.")


def test_a_rate_limit_is_waited_out(site):
    site.slack.rate_limited.append(2)
    started = time.time()
    assert float(site.held(fresh())["ts"]) >= started + 2
    assert "(ratelimited), and will be tried again" in site.server.stderr
    assert not any(secret in site.server.stderr for secret in (TOKEN, SIGNING_SECRET))
