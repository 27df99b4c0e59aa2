"""An approver's day in a real browser: requests, their stories, several at once, grants, and confirmation links."""

import re
import time
from datetime import UTC, datetime

import httpx2
from bank import PAY, fresh, received
from console_kit import HOSTILE, OVERRIDE, PHONE, change_log, follow, hold, press, sign_in, text_of
from harness import eventually, mock_server

from rsta.store.approvals import announce_at
from rsta.store.keys import secret_hash


def test_an_approver_sees_the_exact_call_its_evidence_doubts_and_path_and_decides(site, signed_in):
    held, again = hold(site, 901)
    page = signed_in("manager")
    follow(page, "amount=901")
    rows = {row.locator("dt").inner_text(): row.inner_text() for row in page.locator(".exact > div").all()}
    assert ("principal's words" in rows["payee"], "only from the agent" in rows["amount"]) == (True, True)
    assert ("\\u202e" in rows["memo"], HOSTILE in text_of(page)) == (True, True)
    assert "A risk applies: fraud." in text_of(page, "#doubts")
    assert not re.search(r"0\.617|62%", text_of(page))
    page.get_by_label("reason").fill(HOSTILE)
    press(page, "Approve")
    assert "Approved by key:manager" in text_of(page)
    assert (again().status, len(received(site.folder, about=901))) == ("ran", 1)
    page.reload()
    assert ("approved, and ran" in text_of(page), "receipt" in text_of(page, "#story")) == (True, True)
    page = signed_in("operator", f"/approvals/{held.approval_id}")
    assert ("0.617" in text_of(page), "fraud. 62%" in text_of(page)) == (True, True)
    follow(page, "The whole task")
    assert "Approved by key:manager" in text_of(page)


def test_a_call_without_a_slate_has_its_doubts_too(site, signed_in):
    other = site.bank.pay(5000, "P-3", task="Pay 600 to P-3", k=0)
    sound = site.bank.pay(600, "P-3", task="Pay 600 to P-3", k=0)
    page = signed_in("manager", f"/approvals/{other.approval_id}")
    assert "amount" in text_of(page, ".doubts")
    forbidden = site.bank.pay(602, "P-3", task="Do not pay 602 to P-3", k=0)
    page.goto(f"{site.url}/approvals/{forbidden.approval_id}")
    assert "A second look puts the chance of a mistake at" in text_of(page, ".doubts")
    page.goto(f"{site.url}/approvals/{sound.approval_id}")
    assert "Nothing stands out" in text_of(page, "#doubts")


def test_the_next_approver_sees_who_rejected_the_call_when_and_why(site, signed_in):
    payee, site.bank.skipped = fresh(), -7_200
    rejected = site.bank.decide(site.bank.pay(700, payee), yes=False, reason="Paid last week")
    site.bank.skipped = 0
    assert site.bank.pay(700, payee).status == "held"
    page = signed_in("colleague", f"/approvals?search={payee}")
    assert "rejected before" in text_of(page, ".inbox")
    follow(page, payee)
    when = f"{datetime.fromtimestamp(rejected.decided_at, UTC):%Y-%m-%d %H:%M}"
    assert f"Rejected by manager by command on {when} UTC Paid last week" in text_of(page, ".notice.bad")


def test_an_approved_call_that_failed_says_so(site, signed_in):
    site.bank.decide(held := site.bank.pay(812, "nobody"))
    assert site.bank.pay(812, "nobody", trajectory_id=held.trajectory_id).status == "failed"
    page = signed_in("manager", "/approvals?all=true&search=812+nobody")
    assert text_of(page, ".inbox .badge.failed") == "approved, but failed"
    follow(page, "nobody")
    assert re.search("The call failed .* No such payee", text_of(page, "#story"))


def test_a_decision_from_a_stale_page_is_told_and_every_one_is_kept(site, signed_in):
    (unused, _), (used, run) = hold(site, 905), hold(site, 906)
    stale, quick = signed_in("manager"), signed_in("colleague")
    for held, meanwhile, told in ((unused, lambda: None, "withdrew"), (used, run, "changed nothing")):
        for page in (stale, quick):
            page.goto(f"{site.url}/approvals/{held.approval_id}")
        press(quick, "Approve")
        meanwhile()
        stale.get_by_label("reason").fill("Too much")
        press(stale, "Reject")
        assert re.search(f"approved by key:colleague .*{told}", text_of(stale, "[role=alert]"))
        assert re.search("Approved by key:colleague .* Rejected by key:manager .*Too much", text_of(stale, "#story"))


def test_every_one_of_206_pending_requests_can_be_reached(site, signed_in):
    payee = fresh()
    ids = [site.bank.pay(1000 + n, payee, principal={"id": f"u{n % 3}"}, k=0).approval_id for n in range(206)]
    page, seen = signed_in("manager"), []
    page.get_by_role("searchbox").fill(payee)
    press(page, "Find")
    while True:
        assert "206 pending requests" in text_of(page, "[role=status]")
        seen += page.locator(".whole-row").evaluate_all("links => links.map(link => link.id)")
        if not page.get_by_role("link", name="Older").count():
            break
        follow(page, "Older")
    assert seen == ids[::-1]
    page.get_by_role("searchbox").fill(ids[0][4:14])
    press(page, "Find")
    assert ("1 pending request." in text_of(page), "amount=1000" in text_of(page)) == (True, True)


def test_several_are_read_in_full_and_decided_at_once(site, signed_in):
    payee, memo = fresh(), "x" * 80 + " and the end"
    site.bank.skipped = -7_200
    site.bank.decide(site.bank.pay(604, payee, memo), yes=False)
    site.bank.skipped = 0
    held = {amount: site.bank.pay(amount, payee, memo) for amount in (601, 602, 603, 604)}
    page = signed_in("manager", f"/approvals?search={payee}")
    for amount in (601, 602, 604):
        page.get_by_role("listitem").filter(has_text=f"amount={amount}").get_by_role("checkbox").check()
    press(page, "Review the ticked ones")
    assert text_of(page).count(memo) == 3
    assert [box.is_checked() for box in page.get_by_role("checkbox").all()] == [False, True, True]
    site.bank.decide(held[602], yes=False, reason="Not this one")
    press(page, "Approve them")
    assert ("Approved 1 of 2" in text_of(page), "Not this one" in text_of(page, "[role=alert]")) == (True, True)
    assert [site.bank.pay(amount, payee, memo).status for amount in held] == ["ran", "refused", "held", "held"]
    page.goto(f"{site.url}/approvals?search={payee}")
    follow(page, "Review all 2")
    page.get_by_role("checkbox").first.check()
    press(page, "Reject them")
    assert [site.bank.pay(amount, payee, memo).status for amount in (603, 604)] == ["refused", "refused"]


def test_the_like_is_allowed_within_bounds_listed_and_revoked(site, signed_in):
    held = site.bank.pay(650, payee := fresh())
    pay = lambda amount, to=payee: site.bank.pay(amount, to, trajectory_id=held.trajectory_id).status  # noqa: E731
    page = signed_in("manager", f"/approvals/{held.approval_id}", PHONE)
    page.get_by_text("Allow the like for a while").click()
    page.get_by_label("Only with the same payee").check()
    page.get_by_label("Up to a total").fill("2,000")
    for field in ("Up to a total", "same payee"):
        page.get_by_label(field).press("Enter")  # which must not approve without the grant
    press(page, "Approve, and allow the like")
    assert "could mean 2000 or 2" in text_of(page)
    follow(page, "Back to the page")
    assert (page.get_by_label("same payee").is_checked(), pay(650)) == (True, "held")
    page.get_by_label("Up to a total").fill("2,000.00")
    press(page, "Approve, and allow the like")
    assert [pay(650), pay(700), pay(700, "eve"), pay(1400)] == ["ran", "ran", "held", "held"]
    assert "No grant is in force" in text_of(signed_in("auditor", "/grants"))
    page.goto(f"{site.url}/grants")
    assert ("700 of 2,000" in text_of(page), f"payee={payee}" in text_of(page)) == (True, True)
    follow(page, "1 call so far")
    assert re.search("amount=700.* by a grant", text_of(page, ".inbox"))
    page.go_back()
    press(page, "Revoke")
    assert ("Revoked by key:manager" in text_of(page), pay(701)) == (True, "held")


def test_the_overview_names_the_rules_that_are_always_approved_and_leads_to_their_requests(site, signed_in):
    freeze = lambda: site.bank.service.run_action("bank.freeze_account", {"account_id": fresh()}, k=0)  # noqa: E731
    for _ in range(5):
        site.bank.decide(freeze())
    waiting = freeze()
    page = signed_in("operator", "/?span=24h")
    row = page.locator("#rules tr").filter(has_text="frozen")
    assert row.inner_text().split() == ["frozen", "always", "approved", "6", "5", "0", "1", "0"]
    for count in (6, 5, 1):
        row.get_by_role("link", name=str(count)).click()
        assert page.locator(".inbox li").count() == count
        page.go_back()
    site.bank.decide(waiting, yes=False)
    assert eventually(lambda: page.reload() and row.inner_text().split() == ["frozen", "6", "5", "1", "0", "0"])


def test_after_a_sign_in_ends_the_reason_is_kept_and_the_page_comes_back(site, signed_in):
    held, again = hold(site, 907)
    page, reason = signed_in("manager", f"/approvals/{held.approval_id}"), f"Nein, zu früh.\n{HOSTILE}{OVERRIDE}"
    page.get_by_label("reason").fill(reason)
    change_log(site, "UPDATE sign_ins SET expires_at = ?", time.time())
    press(page, "Reject")
    assert ("your rejection was not saved" in text_of(page), "zu früh" in text_of(page)) == (True, True)
    sign_in(page, "rsta_wrong")
    sign_in(page, site.keys["manager"])
    assert (page.url, again().status) == (f"{site.url}/approvals/{held.approval_id}", "held")
    assert ("Your rejection was not saved" in text_of(page), page.get_by_label("reason").input_value()) == (
        True,
        reason,
    )
    press(page, "Reject")
    assert ("not saved" in text_of(page), again().status) == (False, "refused")
    change_log(site, "UPDATE sign_ins SET expires_at = ?", time.time())
    press(page, "Sign out")
    sign_in(page, site.keys["manager"])
    assert page.title().startswith("Approvals")


def test_a_form_from_elsewhere_decides_nothing_and_signing_out_ends_the_cookie(site, signed_in):
    held, again = hold(site, 903)
    page = signed_in("operator", f"/approvals/{held.approval_id}")
    target, token = page.url, page.locator("[name=form_token]").first.input_value()
    cookie = {"cookie": "rsta_console=" + page.context.cookies()[0]["value"]}
    for address in (target, f"{site.url}/approvals/review", f"{site.url}/grants/g_1", f"{site.url}/sign-out"):
        form = {"answer": "approve", "id": held.approval_id}
        assert httpx2.post(address, data=form, headers=cookie, trust_env=False).status_code == 403
    with mock_server(lambda *_: 200) as elsewhere:  # another port is the same site, so the browser sends the cookie
        page.goto(elsewhere)
        fields = f'<input name="form_token" value="{token}"><input name="back" value="/">'
        fields += '<button name="answer" value="approve">'
        page.set_content(f'<form method="post" action="{target}">{fields}')
        page.get_by_role("button").click()
    assert ("did not come from the console" in text_of(page), again().status) == (True, "held")
    assert [one["name"] for one in page.context.cookies()] == ["rsta_console"]
    press(page, "Sign out")
    assert httpx2.get(target, headers=cookie, trust_env=False).status_code == 303
    away = {"token": site.keys["operator"], "then": "//elsewhere.example"}
    assert httpx2.post(f"{site.url}/sign-in", data=away, trust_env=False).headers["location"] == "/console/"


def test_a_confirmation_says_what_the_tool_does_and_then_shows_the_answer(site, new_page, tmp_path):
    account = fresh() + OVERRIDE
    close = lambda: site.bank.service.run_action("bank.close_account", {"account_id": account})  # noqa: E731
    announce_at(site.bank.service.database, close().approval_id, None, secret_hash("the-link"))
    pages = [new_page(PHONE) for _ in range(3)]
    for page in pages:
        page.goto(f"{site.root}/confirm/the-link")
    page.screenshot(path=tmp_path / "confirmation.png")
    asked = text_of(page)
    assert ("Close an account. This cannot be undone." in asked, "unworded" in asked) == (True, False)
    assert (OVERRIDE in asked, "\\u202e" in asked) == (False, True)
    for page, answer in zip(pages, ("Yes, go ahead", "Yes, go ahead", "No"), strict=True):
        press(page, answer)
        assert text_of(page, "h1") == "Confirmed"
        assert ("changed nothing" in text_of(page)) == (answer == "No")
    assert close().status == "ran"
    page.goto(f"{site.root}/confirm/the-link")
    assert "has gone ahead" in text_of(page)


def test_on_a_phone_an_amount_is_whole_and_its_row_is_there_to_tap(site, signed_in):
    payee = "Northwind-Traders-International-" + fresh()
    site.bank.pay(12499.99, payee, "Invoice 2026-0117, second instalment", principal={"id": "kim@example.org"})
    page = signed_in("manager", f"/approvals?search={payee}", PHONE)
    # The boxes of the amount's own characters, one for each line that they are on.
    boxes = """value => { const range = new Range(); range.selectNodeContents(value);
        return [...range.getClientRects()].map(box => box.right) }"""
    for _ in ("in the inbox", "on its page"):
        (right,) = page.get_by_text("12499.99", exact=True).first.evaluate(boxes)
        assert right <= PHONE
        if page.locator(".inbox").count():
            row = page.locator(".inbox li").bounding_box()
            page.mouse.click(row["x"] + row["width"] - 4, row["y"] + row["height"] - 4)
            page.wait_for_url("**/approvals/a_*")
    assert page.get_by_role("button", name="Approve", exact=True).bounding_box()["height"] >= 44
    press(page, "Approve")
    assert "Approved by key:manager" in text_of(page)


def tab_to(page, words):
    """Presses Tab until something with these words has the focus. Each stop on the way must show that it has."""
    focused = """() => { const one = document.activeElement, box = one.getBoundingClientRect();
        const name = [one.labels?.[0]?.innerText, one.ariaLabel, one.textContent].join(" ");
        return [name, getComputedStyle(one).outlineStyle != "none" && box.width > 1 && box.right <= innerWidth] }"""
    page.wait_for_load_state()
    for _ in range(60):
        page.keyboard.press("Tab")
        name, is_marked = page.evaluate(focused)
        assert is_marked, name
        if words in name:
            return
    raise AssertionError(f"Tab never came to {words}.")


def enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_the_keyboard_alone_signs_in_finds_decides_and_follows_a_chart(site, new_page):
    payee = fresh()
    for amount in (801, 802):
        site.bank.pay(amount, payee)
    (page := new_page()).goto(site.root)
    page.wait_for_selector("input:focus")
    page.keyboard.type(site.keys["operator"])
    enter(page)
    page.wait_for_selector(".tiles")
    for skipped in ("Skip to the content", "Skip this chart"):
        tab_to(page, skipped)
        page.keyboard.press("Enter")
    tab_to(page, "requests for approval:")
    enter(page)
    assert page.get_by_label("Interrupted by").input_value() == "request"
    tab_to(page, "Approvals")
    enter(page)
    tab_to(page, "Search the requests")
    page.keyboard.type(payee)
    enter(page)
    tab_to(page, "Select")
    page.keyboard.press("Space")
    tab_to(page, "Review the ticked ones")
    enter(page)
    tab_to(page, PAY)
    page.keyboard.press("Enter")  # in a checkbox, which must decide nothing
    tab_to(page, "A reason")
    page.keyboard.type("Not by us")
    tab_to(page, "Reject them")
    enter(page)
    page.goto(f"{site.url}/approvals?search={payee}")
    tab_to(page, "amount=801")
    enter(page)
    tab_to(page, "Approve")
    enter(page)
    assert [site.bank.pay(amount, payee).status for amount in (801, 802)] == ["ran", "refused"]
