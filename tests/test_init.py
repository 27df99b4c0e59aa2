import json
import random
import re
import string
from pathlib import Path

import pytest
import typer
from mock_api import api
from typer.testing import CliRunner

from rsta.config import loader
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
    assert [rule.object for rule in config.rules if not rule.when] == [["delete_order"], ["close"]]
    assert config.signals["returns"].key == "sku"


def test_a_clients_servers_get_notes_and_the_entry_that_replaces_them():
    _, report = from_servers(clock={"command": "clock"})
    assert loader.load_config(Path(report["client_entry"]["args"][-1])).config.expose == "notes"
    for more in (["--expose", "slate"], [write("tools.json", {"tools": TOOLS})]):
        run("client.json", "--force", *more)
        assert loader.load_config(OUTPUT).config.expose == "slate"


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
    assert config.servers[name].args == ["${a b}", "null"]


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
    assert loader.load_config(OUTPUT).config.servers == {name: Server(**entry) for name, entry in given.items()}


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
        ("[mcp_servers.a]\nenv = {A = hunter2}\n", "input, line 2: not valid TOML"),
        ('{"mcpServers": {"a": "hunter2"}}', "no server that rsta can use. a is left out"),
    ],
)
def test_an_unusable_input_is_explained_without_quoting_it(text, message):
    with pytest.raises(ConfigError, match=message) as caught:
        run(write("input", text))
    assert "hunter2" not in str(caught.value)
    assert not OUTPUT.exists()


SHOP = {"command": "node", "args": ["shop.js"]}
WEB = "https://shop.example/mcp"
CODEX = f"""model = "some-model"
[mcp_servers.shop]
command = "node"
args = ["shop.js"]
env_vars = ["SHOP_KEY"]
startup_timeout_sec = 20
tool_timeout_sec = 90
disabled_tools = ["wipe"]
[mcp_servers."web site"]
url = "{WEB}"
bearer_token_env_var = "WEB_TOKEN"
env_http_headers = {{X-Team = "TEAM"}}
enabled_tools = ["search"]
[mcp_servers.old]
command = "old"
enabled = false
"""


def test_codexs_toml_is_read_with_its_variables_timeouts_and_switches():
    run(write("config.toml", CODEX))
    assert read_document(OUTPUT)["mcpServers"] == {
        "shop": SHOP | {"env": {"SHOP_KEY": "${SHOP_KEY}"}, "timeout": 20, "call_timeout": 90, "exclude": ["wipe"]},
        "web site": {
            "url": WEB,
            "headers": {"X-Team": "${TEAM}", "Authorization": "Bearer ${WEB_TOKEN}"},
            "include": ["search"],
        },
    }


CLIENTS = {
    "zed": {"context_servers": {"shop": {"command": {"path": "node", "args": ["shop.js"]}}, "web": {"url": WEB}}},
    "opencode": {
        "mcp": {"shop": {"type": "local", "command": ["node", "shop.js"]}, "web": {"type": "remote", "url": WEB}}
    },
    "goose": f"""extensions:
      developer: {{type: builtin, enabled: true}}
      shop: {{type: stdio, cmd: node, args: [shop.js], envs: {{}}, env_keys: [], available_tools: [], enabled: true}}
      web: {{type: streamable_http, uri: "{WEB}", envs: {{}}, headers: {{}}}}""",
    "continue": {"name": "mine", "mcpServers": [SHOP | {"name": "shop"}, {"name": "web", "url": WEB}]},
    "copilot": {"mcpServers": {"shop": SHOP | {"type": "local", "tools": ["*"]}, "web": {"type": "http", "url": WEB}}},
    "claude code": {"mcpServers": {"shop": SHOP}, "projects": {"/srv": {"mcpServers": {"web": {"url": WEB}}}}},
    "container": {"customizations": {"vscode": {"mcp": {"servers": {"shop": SHOP, "web": {"serverUrl": WEB}}}}}},
}


@pytest.mark.parametrize("client", CLIENTS)
def test_every_server_of_a_common_client_is_found(client):
    run(write("settings", CLIENTS[client]))
    assert loader.load_config(OUTPUT).config.servers == {"shop": Server(**SHOP), "web": Server(url=WEB)}


def test_a_projects_server_starts_in_the_projects_folder():
    projects = {f"/srv/{name}": {"mcpServers": {"shop": SHOP}} for name in "ab"}
    run(write("claude.json", {"projects": projects}))
    assert read_document(OUTPUT)["mcpServers"] == {"shop": SHOP | {"cwd": "/srv/a"}, "shop-2": SHOP | {"cwd": "/srv/b"}}


@pytest.mark.parametrize(
    ("own", "around", "offered"),
    [
        ({"enabled": False}, {}, []),
        ({"enabled": "false"}, {}, []),
        ({"includeTools": []}, {}, []),
        ({}, {"mcp": {"excluded": ["shop"]}}, []),
        ({}, {"mcp": {"allowed": ["other"]}}, []),
        ({}, {"tools": {"shop*": False}}, []),
        ({}, {"permissions": {"deny": ["mcp__shop"]}}, []),
        ({"disabledTools": ["wipe"]}, {}, ["read", "get[0]"]),
        ({"excludeTools": ["get[0]", "wipe(all)"], "exclude": "read"}, {}, []),
        ({"includeTools": ["read", "wipe"], "excludeTools": ["wipe"]}, {}, ["read"]),
        ({"tools": ["get[0]"]}, {}, ["get[0]"]),
        ({"tools": {"wipe": {"enabled": False}}}, {}, ["read", "get[0]"]),
        ({}, {"excludeTools": ["shop__wipe"]}, ["read", "get[0]"]),
        ({}, {"tools": {"shop_w*": False}}, ["read", "get[0]"]),
        ({"enabled": True, "disabledTools": []}, {}, ["read", "wipe", "get[0]"]),
    ],
)
def test_what_a_client_has_switched_off_stays_off(own, around, offered):
    run(write("client.json", {"mcpServers": {"shop": SHOP | own, "other": {"url": WEB}}} | around))
    shop = loader.load_config(OUTPUT).config.servers.get("shop")
    assert [tool for tool in ("read", "wipe", "get[0]") if shop and shop.offers(tool, "shop")] == offered


def test_a_document_at_a_url_is_saved_beside_the_configuration(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    document = {"openapi": "3.1.0", "servers": [{"url": "/v1"}], "paths": {"/orders": {"get": {}}}}
    answer = 200, "application/json", json.dumps(document).encode(), {}
    with api() as server:
        server.answers += [answer, answer, (200, "text/html", b"<html>", {}), (404, "text/plain", b"", {})]
        address = f"{server.url}/spec?key=hunter2"
        printed = run(address, "-o", "conf/rsta.yaml")
        assert "1 operation" in printed
        for problem in ("openapi.json exists", "gives no OpenAPI document", "HTTP 404"):
            with pytest.raises(ConfigError, match=problem) as caught:
                run(address, "-o", "conf/other.yaml")
            printed += str(caught.value)
    (source,) = loader.load_config(Path("conf/rsta.yaml")).config.sources
    assert (read_document(source.openapi), source.base_url) == (document, None)
    assert f'# base_url: "{server.url}/v1"' in (text := Path("conf/rsta.yaml").read_text())
    assert "hunter2" not in printed + text
    assert not Path("conf/other.yaml").exists()


def test_starter_rules_cover_every_tool_that_changes_a_thing_and_protect_names_one():
    def writing(name, parameter, destructive=False):
        schema = {"type": "object", "properties": {parameter: {"type": "string"}}, "required": [parameter]}
        return {
            "name": name,
            "inputSchema": schema,
            "annotations": {"readOnlyHint": False, "destructiveHint": destructive},
        }

    tools = [writing("cancel_order", "id", True), writing("refund", "order_id"), writing("add_note", "text")]
    run(write("tools.json", {"tools": tools}), "--protect", 'books/"2030": ${A}.csv')
    [active] = loader.load_config(OUTPUT).config.rules
    assert (active.object, active.when.source) == (["*"], 'changes("books/\\"2030\\": ${A}.csv")')
    _, by_thing, doubted = uncommented().rules
    assert (by_thing.object, doubted.reads_doubt) == (["cancel_order", "refund"], True)
