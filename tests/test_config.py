from datetime import UTC, datetime
from pathlib import Path

import pytest

from rsta.config.expressions import CALL_VARIABLES, EvaluationError, Expression
from rsta.config.loader import load_config
from rsta.core.errors import ConfigError
from rsta.sources.signals.build import build_signals

GOOD = """\
signals:
  returns:
    file: returns.csv
    key: sku
    default: {rate: 0.05}
rules:
  - name: large-refund
    object: shop.refund
    when: args.amount > 500
    require: approval
  - name: often-returned
    when: signals.returns.rate > 0.3
    require:
      verify: check_fit
      passes: result.fits
      within: 10m
risks:
  - name: wrong-item
    probability: signals.returns.rate
    check:
      verify: check_size
weights:
  risk: 2
"""


def start(text):
    Path("returns.csv").write_text("SKU,Rate\nA1,0.4\n")
    Path("rsta.yaml").write_text(text)
    file = load_config(Path("rsta.yaml"))
    build_signals(file).close()
    return file


@pytest.mark.parametrize(
    ("right", "wrong", "line", "advice"),
    [
        ("rules:", "rule:", 6, "Did you mean 'rules'?"),
        ("key: sku", "keys: sku", 4, "Did you mean 'key'?"),
        ("object:", "objet:", 8, "Did you mean 'object'?"),
        ("require: approval", "requires: approval", 10, "Did you mean 'require'?"),
        ("passes:", "pases:", 15, "Did you mean 'passes'?"),
        ("verify: check_size", "verfy: check_size", 21, "Did you mean 'verify'?"),
        ("risk: 2", "rsik: 2", 23, "Did you mean 'risk'?"),
        ("risk: 2", "risk: -2", 23, "greater than or equal to 0"),
        ("risk: 2", "risk: .nan", 23, "not a finite number"),
        ("{rate: 0.05}", "{rat: 0.05}", 5, "Did you mean 'rate'?"),
        ("require: approval", "require: aproval", 10, "Did you mean 'approval'?"),
        ("require: approval", "require: verify", 10, "{verify: TOOL}"),
        ("require: approval", "require: [approval, confirm]", 10, "one rule for each"),
        ("    require: approval\n", "", 7, "`require` is missing"),
        ("within: 10m", "within: soon", 16, "like 30s, 10m"),
        ("within: 10m", "within: true", 16, "like 30s, 10m"),
        ("within: 10m", "with: {sku: arg.sku}", 16, "Write args.NAME"),
        ("args.amount > 500", "args.amount = 500", 9, "and =="),
        ("args.amount > 500", "args.amount > 5 and true", 9, "&&"),
        ("args.amount > 500", "arg.amount > 500", 9, "Did you mean 'args'?"),
        ("args.amount > 500", "result.fits", 9, "does not know `result`"),
        ("args.amount > 500", "args.amount + 500", 9, "must give true or false"),
        ("args.amount > 500", "!args.small", 9, "in quotes"),
        ("args.amount > 500", "", 9, "write a CEL expression"),
        ("args.amount > 500", "args.amount > ${LIMIT}", 9, "LIMIT is not set"),
        ("result.fits", "result.fits ==", 15, "not valid CEL"),
        ("probability: signals.returns.rate", "probability: signals.returns.rate > 0", 19, "must give a number"),
        ("probability: signals.returns.rate", "probability: 40", 19, "from 0 to 1"),
        ("signals.returns.rate > 0.3", "signals.retuns.rate > 0.3", 12, "Did you mean 'returns'?"),
        ("signals.returns.rate > 0.3", "signals.returns.rates > 0.3", 12, "Did you mean 'rate'?"),
        ("returns.csv", "return.csv", 3, "Did you mean 'returns.csv'?"),
        ("key: sku", "key: skus", 3, "Did you mean 'sku'?"),
        ("key: sku", "key: sku\n    by: arg.sku", 5, "Did you mean 'args'?"),
        ("    key: sku\n", "", 2, "`key` is missing"),
        ("key: sku", "key: sku\n    sql: select 1", 2, "exactly one of"),
        ("key: sku", "key: sku\n    cache: 1m", 2, "`cache` does not go with `file`"),
        ("file: returns.csv", "sql: select 1", 2, "`url` is missing"),
        ("file: returns.csv", "http: http://127.0.0.1/items", 3, "{key} in its path or query"),
        ("file: returns.csv", "http: http://{key}.invalid/{key}", 3, "{key} in its path or query"),
        ("file: returns.csv", "provider: stock.py", 3, "stock:Levels"),
        ("    object:", "\tobject:", 8, "spaces, not tabs"),
        ("object: shop.refund", "object: *.refund", 8, "quotes"),
        ("object: shop.refund", "when: true", 9, "'when' appears twice"),
        ("risks:", "rules:", 17, "'rules' appears twice"),
        ("often-returned", "large-refund", 11, "Rename one"),
    ],
)
def test_a_mistake_stops_start_up_with_its_line_and_a_remedy(right, wrong, line, advice, monkeypatch):
    monkeypatch.delenv("LIMIT", raising=False)
    assert right in GOOD
    with pytest.raises(ConfigError) as raised:
        start(GOOD.replace(right, wrong, 1))
    assert str(raised.value).startswith(f"rsta.yaml, line {line}: ")
    assert advice in str(raised.value)


def test_a_good_file_gives_its_values():
    config = start(GOOD).config
    assert (config.rules[1].check.within, config.weights.risk, config.weights.completion) == (600, 2, 1)
    assert config.signals["returns"].file == Path("returns.csv").absolute()


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "rules:\nsignals:\n"])
def test_an_empty_file_or_section_means_the_defaults(text):
    assert start(text).config.rules == []


def test_paths_start_at_the_file_and_not_at_the_working_folder():
    Path("shop").mkdir()
    Path("shop/rsta.yaml").write_text(GOOD)
    assert load_config(Path("shop/rsta.yaml")).config.signals["returns"].file == Path("shop/returns.csv").absolute()


def test_a_variable_is_text_that_changes_the_hash_and_stays_out_of_the_logged_file(monkeypatch):
    text = "rules: [{name: r, require: wait, say: '${SAY} ${UNSET_HERE:-soon} $${SAY}'}]"
    monkeypatch.setenv("SAY", "a: [b")
    file = start(text)
    assert (file.config.rules[0].say, file.text) == ("a: [b soon ${SAY}", text)
    monkeypatch.setenv("SAY", "other")
    assert start(text).hash != file.hash


@pytest.mark.parametrize("headers", ["'Bearer ${TOKEN}'", "{Authorization: 'Bearer ${TOKEN}é'}"])
def test_a_mistake_does_not_quote_a_secret(headers, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    with pytest.raises(ConfigError, match="headers") as raised:
        start(f"signals: {{stock: {{http: 'http://127.0.0.1/{{key}}', key: sku, headers: {headers}}}}}")
    assert "hunter2" not in str(raised.value)


ARGS = {"count": 7, "price": 2.5, "skus": ["A1", "B2"], "id": 2**53 + 1, "text": "500", "none": None}


def holds(source):
    variables = {"args": ARGS, "steps": [], "now": datetime(2030, 1, 2, 9, tzinfo=UTC)}
    return Expression(source, CALL_VARIABLES, bool).evaluate(variables)


@pytest.mark.parametrize(
    "source",
    [
        "args.count * 1.1 > 7",
        "args.price + 100 == 102.5",
        "args.count * args.price == 17.5",
        "args.count / 2 == 3.5",
        "size(args.skus) * args.price == 5",
        "args.count % 2 == 1 && args.price * 2 == 5",
        "args.count in [6, 7] && args.skus[1] == 'B2'",
        "args.text.substring(0, 2) == '50' && args.price * 2 == 5",
        "args.id == 9007199254740993 && args.id != 9007199254740992",
        "double(args.text) > 499 && string(args.count) == '7'",
        "now.getHours('UTC') + 0.5 > 9 && size(steps) + 1 == 1",
        "math.abs(0 - args.price) == 2.5",
    ],
)
def test_whole_and_decimal_numbers_mix(source):
    assert holds(source) is True
    assert holds(f"!({source})") is False


@pytest.mark.parametrize("source", ["args.absent > 1", "args.text > 1", "args.none > 1", "args.text", "args.count"])
def test_an_error_is_never_taken_for_an_answer(source):
    with pytest.raises(EvaluationError):
        holds(source)
