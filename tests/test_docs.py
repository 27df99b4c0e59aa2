"""Follows the README and the manual as a reader would. docs/development.md says how each kind of block is tried."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from typer.testing import CliRunner

from docs.generate import FOLDER, pages
from rsta.config.file import ConfigFile
from rsta.config.loader import load_config
from rsta.config.rubrics import load_rubric
from rsta.frontends.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_BLOCK = re.compile(
    r"(?:(Save|Add)\s(?:this|it)\s(?:as|to)\s`([\w.]+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL
)
_ID = re.compile(r"\b[a-z]{1,2}_[0-9a-f]{8,}\b")


class Block(NamedTuple):
    verb: str
    file: str
    language: str
    text: str


def blocks_of(page):
    return [Block(*found) for found in _BLOCK.findall(page.read_text(encoding="utf-8"))]


def each_block(language):
    found = [(page.name, block.text) for page in PAGES for block in blocks_of(page) if block.language == language]
    return pytest.mark.parametrize("text", [text for _, text in found], ids=[name for name, _ in found])


class Terminal:
    """Runs a page's commands. `rsta` runs in this process, which saves a second or two each time."""

    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self._real_ids = {}

    def follow(self, session):
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", session, re.MULTILINE):
            printed = self._run(_ID.sub(lambda found: self._real_ids[found[0]], command))
            self._real_ids.update(zip(_ID.findall(shown), _ID.findall(printed), strict=False))
            if shown:
                lines = shown.splitlines()
                claim = lines[2] if lines[0].startswith("#") else lines[0]
                assert gist(claim) in map(gist, printed.splitlines()), f"$ {command}\n{printed}"

    def _run(self, command):
        program, *arguments = shlex.split(command)
        if program == "cd":
            self._monkeypatch.chdir(*arguments)
            return ""
        if program == "export":
            self._monkeypatch.setenv(*arguments[0].split("="))
            return ""
        if program == "rsta" and ">" not in arguments:
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"$ {command}\n{result.output}"
            return result.stdout
        return subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True, check=True).stdout


def gist(line):
    """Without ids, and without the parameters and reasons of a step, which another model may give otherwise."""
    return _ID.sub("ID", line.partition("(")[0]).split()


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"python", "console"} & {b.language for b in blocks_of(page)}],
    ids=lambda p: p.name,
)
@pytest.mark.drill
def test_a_reader_can_follow_each_page(page, request, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks, terminal = blocks_of(page), Terminal(monkeypatch)
    if any(block.language == "console" and "\n#  mode" in block.text for block in blocks):
        request.getfixturevalue("with_encoder")
    for block in blocks:
        if block.file:
            with Path(block.file).open("a" if block.verb == "Add" else "w", encoding="utf-8") as file:
                file.write(block.text)
        elif block.language == "console":
            terminal.follow(block.text)
        elif block.language == "python":
            names = {}
            exec(block.text, names)
            if "service" in names:
                names["service"].close()


@each_block("yaml")
def test_each_configuration_loads(text, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "0123456789abcdef")
    Path("rsta.yaml").write_text(text, encoding="utf-8")
    if "domains:" in text:
        assert load_rubric("rsta.yaml", ConfigFile()).rubric.domains
    else:
        assert load_config(None).config.model_fields_set


@each_block("json")
def test_each_client_entry_names_a_real_command(text):
    entry = json.loads(text)["mcpServers"]["rsta"]
    assert CliRunner().invoke(app, [*entry["args"], "--help"]).exit_code == 0


def test_each_command_that_is_not_run_exists_with_its_flags():
    scripts = (block.text for page in PAGES for block in blocks_of(page) if block.language == "sh")
    commands = re.findall(r"^(?:\w+=\S+ |docker compose run --rm )?rsta (.*)", "".join(scripts), re.MULTILINE)
    assert commands
    for command in commands:
        assert CliRunner().invoke(app, [*shlex.split(command, comments=True), "--help"]).exit_code == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_has_a_target(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / path if path else page).read_text(encoding="utf-8", errors="replace")
        headings = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in re.findall(r"^#+ (.*)", text, re.M)]
        assert not anchor or anchor in headings, f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if f"]({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_generated_references_are_current():
    stale = [page.name for page, text in pages().items() if page.read_text(encoding="utf-8") != text]
    assert not stale, "Run `make docs`."


def test_every_key_of_the_configuration_is_explained():
    rows = re.findall(r"^\| `(\w+)` \| .+? \| (.*?) \|", (FOLDER / "configuration.md").read_text("utf-8"), re.MULTILINE)
    assert rows
    assert [key for key, meaning in rows if not meaning] == [], "Give each a docstring, and run `make docs`."
