"""An operator's pages in a real browser, on a log that holds hostile text."""

import re
import time
from datetime import UTC, datetime

import httpx2
import pytest
from bank import CHECK, PAY, command, fresh
from console_kit import HOSTILE, OVERRIDE, PHONE, change_log, follow, hold, press, text_of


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
    private += ["models/compare?first=1&second=bundled", "models/change", f"approvals/review?id={held.approval_id}"]
    for path in (f"approvals/{held.approval_id}", *private):
        assert page.goto(f"{site.url}/{path}").status == 403
        assert httpx2.get(f"{site.url}/{path}", trust_env=False).status_code == 303
    command(site.state, "keys", "revoke", "auditor")
    page.goto(f"{site.url}/approvals")
    assert page.title().startswith("Sign in")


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


def test_a_timeline_shows_a_hand_off_and_gives_each_outcome_its_own_day(site, signed_in):
    service, card = site.bank.service, {"object": "bank.order_card", "parameters": {"sku": "GOLD-1"}}
    slate = service.rank_actions("Order the card GOLD-1", proposed=[card], k=20)
    step = next(one for one in slate.interventions if one.delegate and one.parameters == card["parameters"])
    handed = service.hand_off(step.id, note="By Friday")
    page = signed_in("operator", f"/trajectories/{slate.trajectory_id}")
    assert "Handed to teller bank.order_card(sku=GOLD-1) open By Friday" in text_of(page, ".handed-off")
    service.run_action(**card, hand_off_id=handed.hand_off_id, k=0)
    service.hand_off(hand_off_id=handed.hand_off_id, answer="It is in the post")
    for id, success in (("first", True), ("correction", False)):
        service.report_outcome(slate.trajectory_id, success, outcome_id=id)
    change_log(site, "UPDATE outcomes SET created_at = created_at + 90000 WHERE id = 'correction'")
    first, correction = (
        datetime.fromtimestamp(one.created_at, UTC) for one in site.bank.log.outcomes(slate.trajectory_id)
    )
    page.reload()
    story = [
        "Handed to teller",
        "Call at the gateway, by teller",
        "Back from teller bank.order_card done teller answers It is in the post",
        f"{first:%H:%M:%S} Outcome, from the agent success",
        rf"{correction:%Y-%m-%d} \(UTC\) {correction:%H:%M:%S} Outcome, from the agent failed",
    ]
    assert re.search(".*".join(story), text_of(page))


def listed(page):
    page.wait_for_url("**/trajectories*")
    return set(page.locator(".whole-row").evaluate_all("links => links.map(link => link.pathname.split('/').pop())"))


def test_each_figure_of_the_overview_leads_to_its_trajectories(site, signed_in):
    recently, site.bank.skipped = time.time() - 100 * 86_400, -200 * 86_400
    change_log(site, "UPDATE trajectories SET created_at = max(created_at, ?)", recently)  # so these come first
    good, bad, held = (site.bank.pay(amount, fresh(), k=0).trajectory_id for amount in (1, 2, 900))
    site.bank.service.report_outcome(good, True)
    site.bank.service.report_outcome(bad, False)
    page = signed_in("operator", "/?span=1y")
    page.wait_for_selector(".tiles")
    utility, interruptions, modes, stages = (page.locator(".chart").nth(n) for n in range(4))
    marks = [utility.locator("circle"), *(chart.locator("rect") for chart in (interruptions, modes, stages))]
    for mark, behind in zip(marks, ({good, bad}, {held}, {bad}, {bad}), strict=True):
        mark.first.click()
        assert listed(page) == behind
        page.go_back()
    page.get_by_text("As a table").click()
    page.locator(".periods .whole-row").first.click()
    assert (listed(page), text_of(page, "[role=status]")) == ({good, bad, held}, "3 trajectories, newest first.")
    page.get_by_label("Outcome").select_option("succeeded")
    press(page, "Find")
    assert listed(page) == {good}
    page.goto(f"{site.url}/?span=24h")
    stages.locator(".legend").get_by_role("link", name="inspection").click()
    assert site.failed.trajectory_id in listed(page)
    assert page.goto(f"{site.url}/trajectories?since=yesterday").status == 422
    assert "Write it as in" in text_of(page)


def test_the_overview_is_current_or_says_at_its_top_that_it_is_not(site, signed_in):
    page = signed_in("operator", "/?span=7d")
    total = lambda: int(page.locator(".tiles b").first.inner_text().replace(",", ""))  # noqa: E731
    before = total()
    hold(site, 904)
    page.reload()
    assert total() == before + 1 or "leave out what has come since" in text_of(page, ".head + .notice")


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


def test_models_are_compared_and_a_change_names_its_target(site, signed_in):
    page, stale = signed_in("operator", "/models"), signed_in("operator", "/models")
    press(page, "Compare")
    page.get_by_text("held-out trajectories").wait_for()
    assert "Model 1 against the bundled model" in text_of(page)
    page.goto(f"{site.url}/models")
    for one in (page, stale):
        follow(one, "Roll back to the bundled model")
        assert "the bundled model will serve in place of model 1" in text_of(one)
    assert command(site.state, "models")[0]["role"] == "serving"
    for one in (page, stale):
        press(one, "Roll back to the bundled model")
    assert ("Bundled serving" in text_of(page), "Another model has come to serve" in text_of(stale)) == (True, True)
    follow(page, "Promote")
    press(page, "Promote model 1")
    assert command(site.state, "models")[0]["role"] == "serving"


def test_the_root_leads_to_the_console_and_the_docs_need_no_other_site(site, new_page):
    (page := new_page()).goto(site.root)
    assert page.title().startswith("Sign in")
    page.goto(f"{site.root}/docs")
    page.get_by_text("/v1/rank", exact=True).wait_for()


@pytest.mark.parametrize("width", [PHONE, 1200])
def test_every_page_fits_the_screen_and_hides_no_character(site, signed_in, width, tmp_path):
    """It leaves a screenshot of each page in `tmp_path`."""
    who, payee = {"id": f"kim{OVERRIDE}@example.org"}, fresh()
    slate = site.bank.service.rank_actions(
        f"Pay {OVERRIDE}001 to P-17, see https://example.org/{'a' * 150}", principal=who
    )
    site.bank.skipped = -7_200
    site.bank.decide(site.bank.pay(12499.99, payee, principal=who), yes=False, reason=f"Paid {OVERRIDE}last week")
    site.bank.skipped = 0
    held = site.bank.pay(12499.99, payee, trajectory_id=slate.trajectory_id)
    long = site.bank.pay(7000, "P-17", "b" * 300, trajectory_id=slate.trajectory_id)
    site.bank.grant(site.bank.pay(600, payee), amount="amount", up_to=12499.99, same=["payee"])
    paths = {
        "overview": "/",
        "inbox": "/approvals?all=true",
        "request": f"/approvals/{held.approval_id}",
        "review": f"/approvals/review?id={held.approval_id}&id={long.approval_id}",
        "grants": "/grants",
        "trajectories": f"/trajectories?since={time.strftime('%Y-%m-%d', time.gmtime(time.time() - 86_400))}",
        "trajectory": f"/trajectories/{slate.trajectory_id}",
        "failed": f"/trajectories/{site.failed.trajectory_id}",
        "slate": f"/slates/{slate.slate_id}",
        "models": "/models",
        "rollback": "/models/change",
        "playground": "/playground",
    }
    page, faults = signed_in("operator", width=width), {}
    for name, path in paths.items():
        assert page.goto(site.url + path).status == 200, name
        if name == "overview":
            page.wait_for_selector(".tiles")
        if name == "playground":
            page.get_by_label("Task").fill(f"Pay 90 to P-17 {OVERRIDE}")
            press(page, "Rank")
            assert page.get_by_label("Task").input_value().endswith(OVERRIDE)
        page.locator("details").evaluate_all("all => all.forEach(one => { one.open = true })")
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
        if page.evaluate("document.documentElement.scrollWidth") > width or OVERRIDE in text_of(page, "body"):
            faults[name] = page.evaluate("document.documentElement.scrollWidth")
    assert faults == {}
