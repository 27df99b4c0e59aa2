"""A served console, a service beside it on the same log, and signed-in pages."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from bank import CHECK, LARGE, PAY, command, open_bank
from harness import PATIENCE, HttpServer
from store_kit import released_log

import rsta

HOSTILE = '</pre></code></textarea><img src=x onerror="document.title=1"><script>document.title=1</script>{{ 7*7 }}'
OVERRIDE, PHONE = "\N{RIGHT-TO-LEFT OVERRIDE}", 390
RISK = {"name": "fraud", "object": PAY, "probability": "signals.payees.fraud", "check": {"verify": CHECK}}
RULES = [
    LARGE,
    {"name": "unworded", "object": "bank.close_account", "require": "confirm"},
    {"name": "frozen", "object": "bank.freeze_account", "require": "approval"},
]
KEYS = {
    "operator": ["--role", "operator"],
    "manager": ["--role", "approver"],
    "colleague": ["--role", "approver"],
    "auditor": ["--role", "approver", "--delegate", "audit"],
    "agent": [],
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its log starts from a released one, which has a learned model. `bank` has a clock that can be moved."""
    folder = tmp_path_factory.mktemp("console")
    (state := folder / "state").mkdir()
    released_log("0003", state / "rsta.sqlite")
    (folder / "payees.csv").write_text("payee,fraud\nP-17,0.6173\n")
    settings = {"signals": {"payees": {"file": "payees.csv", "key": "payee"}}, "risks": [RISK]}
    with open_bank(folder, *RULES, **settings, delegates={"teller": {"skills": "bank.order_card"}}) as bank:
        proposed = [{"object": PAY, "parameters": {"payee": "P-17", "amount": 90}}]
        failed = bank.service.rank_actions(f"Pay 90 to P-17 {HOSTILE}", proposed=proposed, principal={"id": HOSTILE})
        bank.pay(90, "P-17", trajectory_id=failed.trajectory_id)
        bank.service.report_outcome(failed.trajectory_id, False, outcome_id=HOSTILE)
        keys = {name: command(state, "keys", "create", name, *options)["key"] for name, options in KEYS.items()}
        with (
            HttpServer("--config", folder / "rsta.yaml", RSTA_DATA_DIR=state) as server,
            rsta.Client(server.url, token=keys["agent"]) as agent,
        ):
            addresses = {"root": server.url, "url": f"{server.url}/console"}
            yield SimpleNamespace(
                **addresses, keys=keys, agent=agent, bank=bank, failed=failed, folder=folder, state=state
            )


@pytest.fixture
def new_page(browser, site):
    """Afterwards no page may have broken its policy or asked another site for anything."""
    contexts, complaints = [], []

    def open_page(width=1200):
        contexts.append(context := browser.new_context(viewport={"width": width, "height": 844}))
        context.set_default_timeout(1_000 * PATIENCE)
        page = context.new_page()
        page.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), refuse)
        return page

    def refuse(route):
        complaints.append(route.request.url)
        route.abort()

    yield open_page
    site.bank.skipped = 0.0
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def signed_in(new_page, site):
    def page_of(name, path="", width=1200):
        (page := new_page(width)).goto(site.url + path)
        sign_in(page, site.keys.get(name, name))
        return page

    return page_of


def sign_in(page, key):
    page.get_by_label("key").fill(key)
    press(page, "Sign in")


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def follow(page, link):
    page.locator("a", has_text=link).first.click()


def text_of(page, part="main"):
    page.wait_for_load_state()
    assert page.locator("img, script").count() == 0
    return " ".join(page.locator(part).inner_text().split())


def hold(site, amount, **more):
    parameters = {"payee": "P-17", "amount": amount, "memo": HOSTILE + OVERRIDE}
    held = site.agent.run_action(PAY, parameters, task=f"Pay P-17 what I owe. {HOSTILE}", **more)
    return held, lambda: site.agent.run_action(PAY, parameters, trajectory_id=held.trajectory_id)


def change_log(site, statement, *values):
    with closing(sqlite3.connect(site.state / "rsta.sqlite")) as connection, connection:
        connection.execute(statement, values)
