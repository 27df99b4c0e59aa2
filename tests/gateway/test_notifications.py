"""Notices through Apprise, to receivers on loopback."""

import email
import email.policy
import json
import re
import sys
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest
from bank import CONFIRMED, LARGE, command, open_bank, write_config
from harness import eventually, mock_server
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rsta.config.loader import load_config
from rsta.core.errors import ConfigError
from rsta.core.values import visible_json
from rsta.gateway.announcing.announcer import routes_of
from rsta.gateway.announcing.apprise_url import defanged
from rsta.wiring import rebuild_pipeline

MANAGED = LARGE | {"when": "args.amount == 900", "delegate": "manager-eu"}
ODD = LARGE | {"name": "odd", "when": "args.amount == 777", "delegate": "legal"}
HTTP = {"url": "https://rsta.example"}
REDACT = {"patterns": [r"DE\d{20}"], "key": "0123456789abcdef"}
MEMO = f"@here <!channel> <b>x</b> [pay](https://x.example/a) **now** www.x.example DE{'1' * 20}"
SLACK = {
    "token": "xoxb-made-up",
    "signing_secret": "made-up-secret",
    "channels": "C01",
    "approvers": {"U01": "alex"},
    "api_url": "http://127.0.0.1/never-called/",
}


def json_url(host, path):
    return f"json://{host}/{path}?format=text"


@contextmanager
def receiver(status=lambda path: 200):
    """Gives its host and port, and by path the bodies that it has taken."""
    taken = {}

    def answer(path, body):
        if (code := status(path)) == 200:
            taken.setdefault(path, []).append(json.loads(body))
        return code

    with mock_server(answer) as url:
        yield url.removeprefix("http://"), taken


@contextmanager
def mail_server():
    mails = []

    class Smtp(StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper() == b"DATA\r\n":
                    self.wfile.write(b"354 go on\r\n")
                    text = b"".join(iter(self.rfile.readline, b".\r\n"))
                    mails.append(email.message_from_bytes(text, policy=email.policy.default))
                self.wfile.write(b"250 ok\r\n")

    with ThreadingTCPServer(("127.0.0.1", 0), Smtp) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1], mails
        finally:
            server.shutdown()


@pytest.mark.drill
def test_each_delegate_hears_of_their_own_requests_with_a_link_and_of_no_confirmation(serve):
    with receiver() as (host, taken):
        notify = {"manager-*": json_url(host, "managers"), "legal": [json_url(host, "lawyers"), json_url(host, "desk")]}
        approvals = {"notify": notify | {"*": json_url(host, "desk")}, "webhook": f"http://{host}/hook"}
        bank = serve(MANAGED, ODD, CONFIRMED, approvals=approvals, http=HTTP)
        bank.service.run_action("bank.close_account", {"account_id": "A-7"}, k=0)
        managed, _, odd = (bank.pay(amount, k=0).approval_id for amount in (900, 900, 777))
        eventually(lambda: sum(map(len, list(taken.values()))) >= 7)
        bank.service.close()
    assert [(event["type"], "link" in event) for event in taken.pop("/hook")] == [
        ("confirm.requested", True),
        *[("approval.requested", False)] * 2,
    ]
    links = {path: [body["message"].split("\n")[0] for body in bodies] for path, bodies in taken.items()}
    managed, odd = (f"https://rsta.example/console/approvals/{id}" for id in (managed, odd))
    assert links == {"/managers": [managed], "/lawyers": [odd], "/desk": [managed, odd]}
    (notice,) = taken["/managers"]
    assert notice["title"] == "Approval needed: bank.pay"
    assert re.search(
        r'\nIt is large.*\nAsked by local\. For manager-eu .*\npayee: "bob"\namount: 900$', notice["message"]
    )


@pytest.mark.drill
def test_in_chat_and_mail_the_only_link_is_the_requests_and_redaction_holds(serve):
    with receiver() as (host, taken), mail_server() as (port, mails):
        mail = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&mode=insecure&from=rsta@example.com&to=boss@example.com"
        bank = serve(LARGE, approvals={"notify": [f"mmost://{host}/abc123", mail]}, http=HTTP, redact=REDACT)
        id = bank.pay(900, memo=MEMO, k=0).approval_id
        eventually(lambda: mails)
        bank.service.close()
    chat = MarkdownIt().render(taken["/hooks/abc123"][0]["text"])
    for shown in (chat, mails[0].get_body(("html",)).get_content()):
        assert set(re.findall(r"https?://[^\s<\"]+", shown)) == {f"https://rsta.example/console/approvals/{id}"}
        call = shown[shown.index("memo") :]
        assert "(at)here" in call and "redacted_" in call
        assert not re.search(r"@|<(?!br|/p)|x\.example|DE1111", call)


@pytest.mark.drill
def test_a_receiver_that_is_down_is_tried_again_and_the_others_hear_once(serve, caplog):
    statuses = [503]
    with receiver(lambda path: statuses.pop() if statuses and "down" in path else 200) as (host, taken):
        bank = serve(LARGE, approvals={"notify": [json_url(host, "down-token"), json_url(host, "up")]})
        id = bank.pay(900, k=0).approval_id
        eventually(lambda: "/down-token" in taken)
        bank.service.close()
    assert [len(bodies) for bodies in taken.values()] == [1, 1]
    assert taken["/up"][0]["message"].startswith(f"Decide with: rsta approvals approve {id}")
    assert f"did not take {id}" in caplog.text and "down-token" not in caplog.text


def test_after_a_restart_only_the_receiver_that_was_down_is_tried(serve, caplog):
    down = {"/down"}
    with receiver(lambda path: 503 if path in down else 200) as (host, taken):
        settings = {"notify": [json_url(host, "up"), json_url(host, "down")]}
        bank = serve(LARGE, approvals=settings)
        bank.pay(900, k=0)
        eventually(lambda: "did not take" in caplog.text)
        bank.service.close()
        down.clear()
        restarted = serve(LARGE, approvals=settings)
        restarted.skipped += 600
        restarted.service.announcer.wake()
        eventually(lambda: "/down" in taken)
        restarted.service.close()
    assert [len(bodies) for bodies in taken.values()] == [1, 1]


@pytest.mark.drill
def test_routes_follow_an_edit_and_one_that_apprise_cannot_use_is_refused(tmp_path, caplog):
    with receiver() as (host, taken), open_bank(tmp_path, LARGE, rebuild=rebuild_pipeline) as bank:
        write_config(tmp_path, LARGE, approvals={"notify": json_url(host, "new")})
        eventually(lambda: bank.service.announcer.routes.destinations)
        write_config(tmp_path, approvals={"notify": "nosuch://plainword"})
        eventually(lambda: bank.service.config_watch.status == "invalid")
        id = bank.pay(900, k=0).approval_id
        assert id in eventually(lambda: taken.get("/new"))[0]["message"]
    assert "Apprise cannot use a URL of '*'" in caplog.text and "plainword" not in caplog.text


_PIECES = [*"<>&*_~`[]()|\\#!@:./ a1é\n", "http://", "www.", "example", ".com", "10.0.0.1", "<!here>", ":smile:", "。"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_no_value_becomes_markup_a_mention_or_an_address(value):
    shown = defanged(visible_json(value))
    (paragraph,) = MarkdownIt().enable("strikethrough").parseInline(shown)
    assert [(token.type, token.content) for token in paragraph.children] == [("text", shown)]
    assert not re.search(r"[@<>&#|]|:/|\w[.。][A-Za-z]|\d+\.\d+\.\d+\.\d|:\w*[a-z]\w*:", shown)


def test_ordinary_values_stay_as_they_are():
    text = 'order_id "A-17" 1,200.50 (2030-01-31 10:30) Müller? Yes. 50%'
    assert defanged(text) == text


@pytest.mark.parametrize("notify", ["tgram://plainword/x", {"legal": ["tgram://plainword/x"]}])
def test_addresses_and_tokens_stay_out_of_the_logged_configuration(tmp_path, notify):
    file = load_config(write_config(tmp_path, LARGE, approvals={"notify": notify, "slack": SLACK}))
    assert not re.search("plainword|made-up", file.logged_text + repr(file.config))


@pytest.mark.parametrize(
    ("changed", "advice"),
    [
        ({"approvers": {"alex": "alex"}}, "write a Slack member ID"),
        ({"signing_secret": " "}, "`signing_secret`"),
        ({"token": "xoxb-made-up twice"}, "`token`"),
        ({"channel": "C01"}, "Did you mean 'channels'"),
    ],
)
def test_a_mistake_in_the_slack_app_is_named_without_its_secrets(tmp_path, changed, advice):
    with pytest.raises(ConfigError, match=advice) as raised:
        load_config(write_config(tmp_path, approvals={"slack": SLACK | changed}))
    assert "made-up" not in str(raised.value)


def test_without_the_extra_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "rsta.gateway.announcing.apprise_url")
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(ConfigError, match="need apprise. Install rsta with its extra `notify`"):  # noqa: RUF043
        routes_of(load_config(write_config(tmp_path, approvals={"notify": "json://127.0.0.1"})))


@pytest.mark.drill
def test_the_doctor_finds_approvers_who_would_not_be_told_or_could_not_answer(tmp_path):
    write_config(tmp_path, ODD, approvals={"slack": SLACK | {"channels": {"legl": "C01"}}})
    command(tmp_path / "state", "keys", "create", "alex")
    assert command(tmp_path / "state", "doctor")["findings"] == [
        "Requests for legl are to be announced, but no rule has that `delegate`. Did you mean 'legal'?",
        "Nobody is told of the requests of rule odd: no route under `approvals` matches legal.",
        "Slack's buttons need `http.url`, an address at which Slack can reach this service.",
        "The Slack user U01 decides as alex, who has no active approver's key. "
        "`rsta keys create alex --role approver` makes one.",
    ]
