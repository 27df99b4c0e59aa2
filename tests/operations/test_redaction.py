"""What is redacted never reaches the log, and the rules still hold for it."""

import json
import os
from pathlib import Path

import pytest
from bank import CHECK, CHECKED, LARGE, PAY, write_config
from hypothesis import given, settings
from hypothesis import strategies as st
from store_kit import exported
from worlds import import_runs, twin_runs

import rsta
from rsta.config.loader import load_config
from rsta.core.redaction import MASK, Redactor

KEY, IBAN, CARD, TOKEN = "0123456789abcdef", "zq-iban-0042", "4111111111111111", "zq-t0ken-for-the-bank"
REDACT = {"fields": ["Payee", "tax_number"], "patterns": [r"\b\d{16}\b"], "key": KEY}


def test_fields_patterns_and_secrets_stay_out_of_every_table(replica):
    Path("owners.csv").write_text("amount,tax_number\n900,zq-tax-2\n")
    signals = {"owners": {"file": "owners.csv", "key": "amount"}}
    bank = replica(LARGE, redact=REDACT, signals=signals, server={"env": {"BANK_TOKEN": TOKEN}})
    own_key, proposal = "rsta_" + "zq" * 21 + "x", {"object": PAY, "parameters": {"payee": IBAN, "amount": 900}}
    seen = {
        "object": "bank.get_statement",
        "parameters": {},
        "result": json.dumps({"taxNumber": ["zq-tax-1"], "n": CARD}),
    }
    slate = bank.service.rank_actions(
        f"Pay {IBAN} from card {CARD}; the token is {TOKEN}, or {own_key}",
        observed=[seen],
        proposed=[proposal],
        principal={"id": "u1", "tax-number": "zq-tax-3"},
        k=20,
    )
    bank.service.rank_actions("A card", items=[{"id": "i", "title": "Card", "tax_number": "zq-tax-4"}])
    assert proposal["parameters"] in [step.parameters for step in slate.interventions]
    bank.decide(bank.pay(900, IBAN, CARD, said=f"Yes, to {IBAN}"))
    assert bank.pay(900, IBAN, CARD).status == "ran"
    misplaced = [bank.service.run_action(PAY, {"payee": IBAN, "amount": amount}) for amount in (CARD, f"from {CARD}")]
    assert [run.status for run in misplaced] == ["held", "refused"]
    imported = json.dumps(next(twin_runs(1))).replace('accepted\\": true', 'payee\\": \\"zq-imported\\"')
    assert "zq-imported" in imported
    assert import_runs(os.environ["RSTA_DATA_DIR"], [json.loads(imported)])["runs"] == 1

    logged = json.dumps(exported())
    assert [secret for secret in ("zq-", "zqzqzq", CARD, KEY) if secret in logged] == []
    assert bank.received()[0]["arguments"] == {"payee": IBAN, "amount": 900, "memo": CARD}


def test_checks_approvals_and_keys_still_tell_redacted_values_apart(replica):
    bank = replica(LARGE, CHECKED, redact=REDACT)
    id = bank.service.run_read(CHECK, {"payee": IBAN}).trajectory_id
    assert [bank.pay(5, payee, trajectory_id=id).status for payee in ("another", IBAN)] == ["held", "ran"]
    for payee in ("another", IBAN):
        bank.service.run_read(CHECK, {"payee": payee}, trajectory_id=id)
    bank.decide(bank.pay(900, IBAN, trajectory_id=id))
    slate = bank.service.rank_actions(trajectory_id=id, k=20)
    assert not [step for step in slate.interventions if MASK.search(json.dumps(step.parameters))]
    assert "payee" in slate.interventions[0].missing
    assert [bank.pay(900, payee, trajectory_id=id).status for payee in ("another", IBAN)] == ["held", "ran"]
    bank.service.run_read(CHECK, {"payee": IBAN}, trajectory_id=id)
    keyed = [bank.pay(6, payee, trajectory_id=id, idempotency_key="k") for payee in (IBAN, IBAN, "another")]
    assert [(run.status, run.replayed) for run in keyed] == [("ran", False), ("ran", True), ("refused", False)]
    mask = bank.requests(pending_only=False)[0].parameters["payee"]
    assert "Send the real one" in bank.pay(5, mask).message


def test_a_pattern_is_masked_in_every_part_of_a_request(replica):
    Path("cards.csv").write_text(f"amount,note\n900,card {CARD}\n")
    bank = replica(redact=REDACT, signals={"cards": {"file": "cards.csv", "key": "amount"}}, memory=True)
    principal = {"id": "u1", "note": f"card {CARD}", "cards": [int(CARD)], "history": [{"id": "h", "title": CARD}]}
    items = [{"id": CARD, "title": f"Gift card {CARD}"}]
    assert CARD in [step.object for step in bank.service.rank_actions("A gift card", items=items).interventions]
    schema = {"properties": {"payee": {"type": "string"}, "card": {"enum": [CARD]}}, "required": ["card", "payee"]}
    tools = [{"name": "charge", "description": f"Charge {CARD}", "inputSchema": schema}]
    slate = bank.service.rank_actions("Charge my card", tools=tools, principal=principal, k=20)
    assert (CARD, "string") in [
        (step.parameters.get("card"), step.missing["payee"].type) for step in slate.interventions if step.missing
    ]
    bank.service.rank_actions("Pay", proposed=[{"object": PAY, "parameters": {"payee": "bob", "amount": 900}}])
    bank.pay(900, principal=principal)
    assert CARD not in json.dumps(exported())


def test_a_pattern_spares_what_a_rule_reads_of_the_principal(replica):
    barred = {"name": "barred", "object": PAY, "when": 'principal.card.startsWith("4111")', "require": "forbid"}
    assert replica(barred, redact=REDACT).pay(5, principal={"card": CARD}).status == "refused"


def test_a_pattern_hides_nothing_from_a_rule(replica):
    barred = {"name": "barred", "object": PAY, "when": 'args.memo.startsWith("4111")', "require": "forbid"}
    assert replica(barred, redact=REDACT).pay(5, memo=CARD).status == "refused"


@pytest.mark.parametrize(
    ("given_settings", "words"),
    [
        ({"redact": {"fields": "payee"}}, "could be guessed"),
        ({"redact": {"patterns": ["("], "key": KEY}}, "no regular expression"),
        ({"redact": REDACT, "signals": {"s": {"file": "s.csv", "key": "payee"}}}, "reads payee, which is redacted"),
        ({"redact": REDACT, "rules": [LARGE | {"when": "args.taxNumber == 1"}]}, "reads taxNumber"),
    ],
)
def test_a_setting_that_would_not_hold_is_refused(tmp_path, given_settings, words):
    with pytest.raises(rsta.ConfigError, match=words):
        load_config(write_config(tmp_path, **given_settings))


def test_only_credentials_count_as_the_configurations_secrets(tmp_path):
    headers = {"Authorization": "Bearer s3cret-one", "X-Tenant": "tenant-001", "Cookie": "sid=s3cret-two; a=b"}
    env = {"API_KEY": "s3cret-three", "AUTH_MODE": "production", "KEY_FILE": "/keys/2.pem", "DB": "x://u:s3cret-four@h"}
    servers = {
        "web": {"url": "https://shop.example/mcp?token=s3cret-five&region=europe-1", "headers": headers},
        "own": {"command": "x", "args": ["--password", "s3cret-six", "--name", "server-22"], "env": env},
    }
    hidden = load_config(write_config(tmp_path, mcpServers=servers)).logged_text
    assert (len(MASK.findall(hidden)), "s3cret" in hidden) == (6, False)


_TEXTS = st.text("ab14 -", max_size=20) | st.sampled_from([CARD, f"x {CARD}.", IBAN])
_VALUES = st.recursive(
    _TEXTS | st.integers() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["payee", "a", CARD]), inner, max_size=3)
    ),
)


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(_VALUES)
def test_hiding_is_repeatable_and_only_its_own_request_can_undo_it(value):
    redactor = Redactor(REDACT["fields"], REDACT["patterns"], (), KEY)
    hidden = (masks := redactor.masks()).hide(value)
    assert CARD not in json.dumps(hidden)
    assert redactor.masks().hide(value) == hidden == redactor.masks().hide(hidden) == redactor.masks().restore(hidden)
    assert masks.restore(hidden) == value


@pytest.mark.parametrize("words", ["to payee zq-0042", "Payee: 'zq-0042'", "whose tax-number is zq-0042."])
def test_a_value_that_follows_its_fields_name_is_masked_in_free_text(replica, words):
    replica(redact=REDACT).service.rank_actions(f"Pay the payee promptly, 30 {words}")
    logged = json.dumps(exported())
    assert "zq-0042" not in logged
    assert "the payee promptly, 30" in logged


def test_a_long_value_of_a_field_is_masked_where_a_text_repeats_it():
    masks, value = Redactor(["payee"], key=KEY).masks(), "zq " * 500 + "0042"
    hidden = masks.hide(given := {"payee": value, "memo": f"Pay {value} now"})
    assert hidden["memo"] == f"Pay {hidden['payee']} now"
    assert masks.restore(hidden) == given


def test_a_replica_with_another_key_is_warned(replica, caplog):
    warned = []
    for key in (KEY, KEY, KEY[::-1]):
        replica(redact=REDACT | {"key": key})
        warned.append("another `redact.key`" in caplog.text)
    assert warned == [False, False, True]


def test_a_pattern_that_yaml_has_garbled_is_refused():
    Path("rsta.yaml").write_text(f'redact: {{patterns: ["\\b[0-9]+"], key: {KEY}}}')
    with pytest.raises(rsta.ConfigError, match="single quotes"):
        load_config(None)
