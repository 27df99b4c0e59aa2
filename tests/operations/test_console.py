"""The console in a real browser, on a log that holds hostile text."""

import re
from types import SimpleNamespace

import httpx2
import pytest
from bank import CHECK, LARGE, PAY, command, open_bank, received
from harness import HttpServer, mock_server
from store_kit import released_log

import rsta
from rsta.core.state import Utterance
from rsta.frontends.http.console.timeline import TimelineEntry, sources_of

HOSTILE = '</pre></code></textarea><img src=x onerror="document.title=1"><script>document.title=1</script>{{ 7*7 }}'
RISK = {"name": "fraud", "object": PAY, "probability": "signals.payees.fraud", "check": {"verify": CHECK}}
KEYS = {
    "operator": ["--role", "operator"],
    "manager": ["--role", "approver"],
    "auditor": ["--role", "approver", "--delegate", "audit"],
    "agent": [],
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its log starts from a released one, which has a learned model."""
    folder = tmp_path_factory.mktemp("console")
    (state := folder / "state").mkdir()
    released_log("0003", state / "rsta.sqlite")
    (folder / "payees.csv").write_text("payee,fraud\nP-17,0.6173\n")
    signals = {"payees": {"file": "payees.csv", "key": "payee"}}
    with open_bank(folder, LARGE, signals=signals, risks=[RISK]) as bank:
        proposed = [{"object": PAY, "parameters": {"payee": "P-17", "amount": 90}}]
        failed = bank.service.rank_actions(f"Pay 90 to P-17 {HOSTILE}", proposed=proposed, principal={"id": HOSTILE})
        bank.pay(90, "P-17", trajectory_id=failed.trajectory_id)
        bank.service.report_outcome(failed.trajectory_id, False, outcome_id=HOSTILE)
    keys = {name: command(state, "keys", "create", name, *options)["key"] for name, options in KEYS.items()}
    with (
        HttpServer("--config", folder / "rsta.yaml", RSTA_DATA_DIR=state) as server,
        rsta.Client(server.url, token=keys["agent"]) as agent,
    ):
        yield SimpleNamespace(
            url=f"{server.url}/console", keys=keys, agent=agent, failed=failed, folder=folder, state=state
        )


@pytest.fixture
def signed_in(browser, site):
    """Afterwards no page may have run a script, broken its policy or asked another site for anything."""
    contexts, complaints = [], []

    def page_of(name, path=""):
        contexts.append(context := browser.new_context())
        page = context.new_page()
        page.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or complaints.append(sent.url))
        page.goto(site.url + path)
        page.get_by_label("key").fill(site.keys.get(name, name))
        page.get_by_role("button", name="Sign in").click()
        return page

    yield page_of
    for context in contexts:
        context.close()
    assert complaints == []


def text_of(page):
    assert page.locator("img, script").count() == 0
    return page.locator("main").inner_text()


def hold(site, amount, **more):
    parameters = {"payee": "P-17", "amount": amount, "memo": HOSTILE + "\N{RIGHT-TO-LEFT OVERRIDE}"}
    held = site.agent.run_action(PAY, parameters, task=f"Pay P-17 what I owe. {HOSTILE}", **more)
    return held, lambda: site.agent.run_action(PAY, parameters, trajectory_id=held.trajectory_id)


def test_an_approver_sees_the_exact_call_its_evidence_and_path_and_decides(site, signed_in):
    held, again = hold(site, 901)
    page = signed_in("manager")
    page.get_by_role("row").filter(has_text="901").get_by_role("link", name="Review").click()
    rows = {row.locator("th").inner_text(): row.inner_text() for row in page.locator(".exact tbody tr").all()}
    assert ("principal's words" in rows["payee"], "only from the agent" in rows["amount"]) == (True, True)
    assert ("\\u202e" in rows["memo"], HOSTILE in text_of(page), "0.617" in text_of(page)) == (True, True, False)
    page.get_by_label("reason").fill(HOSTILE)
    page.get_by_role("button", name="Approve").click()
    assert "Approved by key:manager" in text_of(page)
    assert (again().status, len(received(site.folder, about=901))) == ("ran", 1)
    assert "0.617" in text_of(signed_in("operator", f"/approvals/{held.approval_id}"))
    assert "decided by key:manager" in text_of(signed_in("operator", f"/trajectories/{held.trajectory_id}"))


def test_each_role_sees_only_its_own(site, signed_in):
    held, _ = hold(site, 902)
    assert "agent's token" in text_of(signed_in("agent"))
    assert "unknown, revoked or expired" in text_of(signed_in("rsta_wrong"))
    page = signed_in("auditor")
    assert "Nothing waits" in text_of(page)
    private = [
        "trajectories",
        f"trajectories/{held.trajectory_id}",
        f"slates/{site.failed.slate_id}",
        "models",
        "playground",
    ]
    for path in (f"approvals/{held.approval_id}", "models/compare?first=1&second=bundled", *private):
        assert page.goto(f"{site.url}/{path}").status == 403
        assert httpx2.get(f"{site.url}/{path}", trust_env=False).status_code == 303
    command(site.state, "keys", "revoke", "auditor")
    page.goto(f"{site.url}/approvals")
    assert page.title().startswith("Sign in")


def test_a_form_from_elsewhere_decides_nothing_and_signing_out_ends_the_cookie(site, signed_in):
    held, again = hold(site, 903)
    page = signed_in("operator", f"/approvals/{held.approval_id}")
    target, token = page.url, page.locator("[name=form_token]").first.input_value()
    cookie = {"cookie": "rsta_console=" + page.context.cookies()[0]["value"]}
    assert httpx2.post(target, data={"answer": "approve"}, headers=cookie, trust_env=False).status_code == 403
    with mock_server(lambda *_: 200) as elsewhere:  # another port is the same site, so the browser sends the cookie
        page.goto(elsewhere)
        fields = f'<input name="form_token" value="{token}"><button name="answer" value="approve">'
        page.set_content(f'<form method="post" action="{target}">{fields}')
        page.get_by_role("button").click()
    assert ("did not come from the console" in text_of(page), again().status) == (True, "held")
    page.get_by_role("button", name="Sign out").click()
    assert httpx2.get(target, headers=cookie, trust_env=False).status_code == 303
    away = {"token": site.keys["operator"], "then": "//elsewhere.example"}
    assert httpx2.post(f"{site.url}/sign-in", data=away, trust_env=False).headers["location"] == "/console/"


def test_a_timeline_shows_the_cut_the_step_taken_and_the_attribution(site, signed_in):
    page = signed_in("operator", "/trajectories")
    page.get_by_role("searchbox").fill(HOSTILE)
    page.get_by_role("button", name="Find").click()
    page.get_by_role("link", name="Pay 90").click()
    page.get_by_label("inspects").fill("1")
    page.get_by_role("button", name="Set").click()
    slate = page.locator(".decisive")
    first, cut = (slate.locator("tbody tr").nth(n).inner_text() for n in range(2))
    assert (CHECK in first, "fraud 62%" in first, cut.strip()) == (True, True, "cut at K = 1")
    assert f"{PAY}(payee=P-17, amount=90)" in slate.locator("tr.taken").inner_text()
    assert ("Where it went wrong: inspection" in text_of(page), HOSTILE in text_of(page)) == (True, True)
    slate.get_by_role("link", name="Whole inventory").click()
    assert "replays to the same order" in text_of(page)


def test_the_overview_draws_what_the_log_holds(site, signed_in):
    hold(site, 904)
    page = signed_in("operator")
    page.get_by_role("link", name="24h").click()
    page.wait_for_selector(".tiles")
    utility, interruptions, _, stages = page.locator(".chart").all()
    assert utility.locator("circle").count() > 0
    assert "requests for approval" in interruptions.locator(".legend").inner_text()
    assert "inspection" in stages.locator(".legend").inner_text()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator("main").bounding_box()["width"] <= 390


def test_a_changed_signal_moves_the_slate_and_nothing_is_logged(site, signed_in):
    page, before = signed_in("operator", "/playground"), command(site.state, "db", "status")["rows"]["slates"]
    page.get_by_label("Task").fill(f"Pay 90 to P-17 {HOSTILE}")
    page.get_by_text("Other arguments").click()
    page.get_by_label("as JSON").fill(
        '{"proposed": [{"object": "bank.pay", "parameters": {"payee": "P-17", "amount": 90}}]}'
    )

    def leader():
        page.get_by_role("button", name="Rank").click()
        return re.sub(r"\s+", " ", page.locator(".steps tbody tr").first.inner_text())

    assert leader().startswith(f"1 verify {CHECK}")
    page.get_by_label("P-17 payees.fraud").fill("0,001")
    assert re.match(rf"1 ▲ \d+ act {PAY}", leader())
    page.get_by_label("P-17 payees.fraud").fill("much")
    assert (leader().startswith("1 verify"), "takes a number" in text_of(page)) == (True, True)
    assert command(site.state, "db", "status")["rows"]["slates"] == before


def test_models_are_compared_rolled_back_once_and_promoted(site, signed_in):
    page, stale = signed_in("operator", "/models"), signed_in("operator", "/models")
    page.get_by_role("button", name="Compare").click()
    page.get_by_text("held-out trajectories").wait_for()
    assert "Model 1 against the bundled model" in text_of(page)
    page.goto(f"{site.url}/models")
    for one in (page, stale):
        one.get_by_role("button", name="Roll back").click()
    assert ("Bundled serving" in text_of(page), "Another model has come to serve" in text_of(stale)) == (True, True)
    page.get_by_role("button", name="Promote").click()
    assert command(site.state, "models")[0]["role"] == "serving"


@pytest.mark.parametrize(
    ("value", "said", "found"),
    [
        (1200, "Refund $1,200.00.", True),
        (12.5, "It was 12.50", True),
        (90, "Pay 900", False),
        (90, "Pay 90.5 or 1.90", False),
        ("A-1", "Order A-17", False),
        (["a-17", 3], "3 of A-17", True),
        (["A-17", 4], "3 of A-17", False),
    ],
)
def test_evidence_is_the_whole_value_and_no_part_of_another(value, said, found):
    assert bool(sources_of(value, [TimelineEntry(0, "said", Utterance("principal", said))])) == found
