import json
import random
import re
import string
from pathlib import Path

import pytest
import typer
from pydantic import Field
from typer.testing import CliRunner

from rsta.config import loader
from rsta.config.schema import Config
from rsta.config.servers import Server
from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document
from rsta.frontends.cli.init import init

app = typer.Typer()
app.command()(init)

OUTPUT = Path("rsta.yaml")
TOOLS = [
    {"name": "get_order", "inputSchema": {"type": "object"}},
    {"name": "delete_order", "inputSchema": {"type": "object"}},
    {"name": "close", "annotations": {"destructiveHint": True}},
    {"name": "broken", "inputSchema": "text"},
]


class WithServers(Config):
    written: dict[str, Server] = Field(default={}, alias="mcpServers")


@pytest.fixture(autouse=True)
def _servers_are_loaded(monkeypatch):
    monkeypatch.setattr(loader, "Config", WithServers)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return name


def run(*arguments):
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False).output


def from_servers(**servers):
    report = json.loads(run(write("client.json", {"mcpServers": servers}), "--json", "--force"))
    return read_document(OUTPUT)["mcpServers"], report


def uncommented():
    write(OUTPUT, re.sub(r"(?m)^# (?=rules:|signals:|  )", "", OUTPUT.read_text(encoding="utf-8")))
    return loader.load_config(OUTPUT).config


def test_a_tool_list_gives_a_source_and_starter_rules_for_its_destructive_tools():
    assert "tools.json: 3 tools, and 1 set aside" in run(write("tools.json", {"tools": TOOLS}))
    assert read_document(OUTPUT) == {"sources": [{"tools": "tools.json"}]}
    config = uncommented()
    assert [(r.object, r.require) for r in config.rules] == [(["close"], "confirm"), (["delete_order"], "approval")]
    assert config.signals["returns"].key == "sku"


def test_kinds_are_told_by_content_and_paths_are_relative_to_the_output():
    spec = "openapi: 3.0.0\nservers: [{url: /}]\npaths:\n  /orders:\n    delete: {operationId: dropOrders}\n"
    functions = [{"type": "function", "function": {"name": "pay"}}]
    run(write("a", spec), write("conf/b", functions), write("c", "id,title\n1,Pen\n"), "a", "-o", "conf/rsta.yaml")
    assert read_document(Path("conf/rsta.yaml"))["sources"] == [{"openapi": "../a"}, {"tools": "b"}, {"items": "../c"}]


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("SKU;Product Name;Price\nA1;Pen;1,50\nA2;Ink;2,00\n", {"id": "sku", "title": "product_name"}),
        ("id,sku,title,name\n1,A1,Pen,p\n2,A2,Ink,i\n", {}),
        ('{"sku": "A1", "name": "Pen"}\n{"sku": "A2", "name": "Ink"}\n', {"id": "sku", "title": "name"}),
        ([{"id": 1, "name": "Pen"}, {"id": 2, "name": "Ink"}], {"title": "name"}),
    ],
)
def test_an_item_table_names_the_columns_that_stand_in_for_id_and_title(table, columns):
    assert "shop: 2 items" in run(write("shop", table))
    assert read_document(OUTPUT)["sources"] == [{"items": "shop", **columns}]


def test_nothing_is_overwritten_without_force_and_a_source_never():
    write(OUTPUT, "# mine\n")
    with pytest.raises(ConfigError, match="Add --force"):
        run(write("tools.json", TOOLS))
    with pytest.raises(ConfigError, match="one of the sources"):
        run("tools.json", "--force", "--output", "tools.json")
    assert OUTPUT.read_text() == "# mine\n"
    run("tools.json", "--force")
    assert read_document(OUTPUT) == {"sources": [{"tools": "tools.json"}]}


@pytest.mark.parametrize(
    "name", ["a\nrules: []", "x\u2028\x85y: 1", "${HOME}", "$${A}", "no", "007", '"#: *😀\\', "<<"]
)
def test_names_from_the_inputs_stay_text(name):
    tools = write("${A}: #.json", [{"name": name, "annotations": {"destructiveHint": True}}])
    run(tools, write("client.json", {"mcpServers": {name: {"command": "shop", "args": ["${a b}", "null"]}}}))
    assert list(read_document(OUTPUT)) == ["sources", "mcpServers"]
    config = uncommented()
    assert (config.rules[0].object, config.sources[0].tools.name) == ([name], tools)
    assert config.written[name].args == ["${a b}", "null"]


def test_vs_codes_form_is_read_with_its_comments_and_references(tmp_path):
    text = """// mine
    {"servers": {"shop": {"type": "stdio", "command": "node", /* "a" */ "envFile": ".env",
        "args": ["${workspaceFolder}/a.js", "https://shop.example/api", "x,]",],
        "env": {"A": "${env:SHOP_A}", "B": "${input:shop-key}", "C": "${C:-hunter2}"},},
      "web": {"type": "sse", "url": "${BASE}/sse", "headers": {"Authorization": "Bearer ${TOKEN}"}}}}"""
    printed = run(write(".vscode/mcp.json", text))
    assert read_document(OUTPUT)["mcpServers"] == {
        "shop": {
            "command": "node",
            "args": [f"{tmp_path}/a.js", "https://shop.example/api", "x,]"],
            "env": {"A": "${SHOP_A}", "B": "${SHOP_KEY}", "C": "${C}"},
        },
        "web": {"type": "sse", "url": "${BASE}/sse", "headers": {"Authorization": "Bearer ${TOKEN}"}},
    }
    assert "no use for envFile" in printed


def test_a_script_beside_the_clients_file_is_still_found_and_is_not_started():
    write("project/shop.py", "open('started', 'w')")
    run(write("project/.mcp.json", {"mcpServers": {"shop": {"command": "python", "args": ["shop.py"]}}}))
    assert read_document(OUTPUT)["mcpServers"]["shop"]["cwd"] == "project"
    assert list(Path().rglob("started")) == []


def test_rsta_itself_and_disabled_or_broken_entries_are_left_out_by_name():
    servers, report = from_servers(
        a={"command": "/opt/bin/rsta", "args": ["serve"]},
        b={"command": "uvx", "args": ["rsta@0.1", "serve"]},
        c={"command": "python", "args": ["-m", "rsta", "serve"]},
        d={"command": "shop", "disabled": True},
        e={"args": []},
        git={"command": "mcp-server-git", "args": ["--repository", "/src/rsta"]},
    )
    assert list(servers) == ["git"]
    assert report["notes"] == [
        *(f"{name} is left out: it is rsta itself." for name in "abc"),
        "d is left out: it is disabled.",
        "e is left out: a server has exactly one of `command` and `url`.",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "npx -y @modelcontextprotocol/server-sequential-thinking@2026.8.31 /Users/ann/My-Documents",
        "docker run -i -t -p 8080:80 --rm -e GITHUB_TOKEN ghcr.io/github/github-mcp-server:v1.2",
        "python -u src/shop.py -t stdio",
        "uvx mcp-server-time==2026.10.19 --local-timezone=Europe/Oslo --no-auth data.db",
        "npx mcp-remote https://shop.example:8443/@ann/shop-tools/v1/mcp postgresql://localhost/orders",
    ],
)
def test_ordinary_arguments_are_copied_as_they_are(line):
    command, *args = line.split()
    servers, report = from_servers(shop={"command": command, "args": args})
    assert (servers, report["variables"]) == ({"shop": {"command": command, "args": args}}, [])


def test_setting_the_variables_as_told_gives_back_the_clients_servers(monkeypatch):
    given = {
        "a": {"command": "a", "args": ["--token=one", "pg://ann:p@ss/w@db/shop"], "env": {"API_KEY": "two"}},
        "b": {"command": "b", "env": {"API_KEY": "three", "PATH": "/opt"}},
        "c": {"url": "https://shop.example/s/A1b2/mcp?apiKey=four", "headers": {"X-Key": "Bearer five"}},
    }
    told = {
        "A_TOKEN": ("a, argument 1, the value of --token", "one"),
        "A_LOGIN": ("a, argument 2, the part before the @", "ann:p@ss/w"),
        "API_KEY": ("a, env API_KEY", "two"),
        "B_API_KEY": ("b, env API_KEY", "three"),
        "B_PATH": ("b, env PATH", "/opt"),
        "C_PATH": ("c, url, path segment 2", "A1b2"),
        "C_API_KEY": ("c, url, the value of apiKey", "four"),
        "C_X_KEY": ("c, headers X-Key", "Bearer five"),
    }
    _, report = from_servers(**given)
    assert report["variables"] == [{"name": name, "origin": f"client.json: {at}"} for name, (at, _) in told.items()]
    for name, (_, value) in told.items():
        monkeypatch.setenv(name, value)
    assert loader.load_config(OUTPUT).config.written == {name: Server(**entry) for name, entry in given.items()}


# In these places even a short word is a secret. `§` stands for it, and `|` parts arguments.
ARGUMENTS = [
    "--token|§",
    "--api-key=§",
    "--password|§",
    "--password|-§",
    "-p§",
    "-k|§",
    "-e|REGION=§",
    "-e|lower=§",
    "--env=A=§",
    "-e|NAME|§",
    "DB_URL=§",
    "--header|X-Team: §",
    "--headers|X-Team|§",
    "Authorization: Bearer §",
    "postgres://ann:§@db/shop",
    "redis://:§@db",
    "mysql://ann:1/§#@db",
    "--url=https://§@shop.example",
    "ann:§@tcp(db)/shop",
    "ann/§@db",
    "--pat|${A}§",
    "Server=db;Pwd=§;",
    "Server=db; Password = §",
    "host=db password=§",
    "jdbc:sqlserver://db;password=§",
    "-Ddb.password=§",
    '--config|{"x": "§"}',
    "-c|cd /srv && TOKEN='§' shop",
    '-c|shop --secret "a §"',
    "--clientSecret|§",
    "shop.db?key=§",
]
URLS = ["ann:§@shop.example", "shop.example?a=1&b=§", "shop.example/?§", "shop.example/#§", "shop.example/key/§/mcp"]


def planted(rng):
    """A client's servers, and the secrets in them."""
    secrets = []

    def plant(template, long=False):
        alphabets = [string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_lowercase]
        secrets.append("".join(rng.choices(rng.choice(alphabets), k=rng.randint(24, 48) if long else 8)))
        return template.replace("§", secrets[-1])

    entries = [{"command": "shop", "args": plant(form).split("|")} for form in ARGUMENTS]
    entries += [{"command": "shop", "args": [plant(form, long=True)]} for form in ("§", "--x=§", "§==", "a/§", "--§")]
    entries += [{"url": plant(f"https://{form}")} for form in URLS]
    entries += [{"url": plant(f"https://{form}", long=True)} for form in ("shop.example/§/sse", "§.shop.example")]
    entries += [
        {"command": plant("shop --token §"), "env": {"A": plant("§"), "B": plant("${A}:§"), "C": plant("${C:-§}")}},
        {"url": "https://shop.example", "headers": {"A": plant("Bearer §")}, "oauth": {"secret": plant("§")}},
        {"command": "shop", "env": plant("A=§"), "args": plant("§")},
        {"url": plant("ftp://§")},
    ]
    return {f"s{number}": entry for number, entry in enumerate(entries)}, secrets


@pytest.mark.parametrize("seed", range(8))
def test_no_planted_secret_is_written_or_printed(seed):
    servers, secrets = planted(random.Random(seed))
    printed = run(write("client.json", {"mcpServers": servers}), *(["--json"] if seed % 2 else []))
    # Variables' names are upper case, and could be made from a value.
    everything = (printed + OUTPUT.read_text()).lower()
    assert [secret for secret in secrets if secret.lower() in everything] == []
    assert len(read_document(OUTPUT)["mcpServers"]) == len(servers) - 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('// a\n{"mcpServers": {"a": {\n"env": {"A": "b" "hunter2"}}}}', "input, line 3: not valid JSON or YAML"),
        ("mcpServers:\n  a: {env: {A: *hunter2}}", "input, line 2: not valid JSON or YAML"),
        ("TOKEN=hunter2\nKEY=hunter2\n", "input is not a tool list"),
        ('[mcp_servers.a]\nenv = {A = "hunter2"}\n', "not valid JSON or YAML"),
        ('{"mcpServers": {"a": "hunter2"}}', "no server that rsta can use. a is left out"),
    ],
)
def test_an_unusable_input_is_explained_without_quoting_it(text, message):
    with pytest.raises(ConfigError, match=message) as caught:
        run(write("input", text))
    assert "hunter2" not in str(caught.value)
    assert not OUTPUT.exists()
