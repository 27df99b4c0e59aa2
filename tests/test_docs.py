"""Runs the examples in the README and the docs."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from rsta.config.file import ConfigFile
from rsta.config.loader import load_config
from rsta.config.rubrics import load_rubric
from rsta.frontends.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = [(page, block) for page in PAGES for block in pattern.findall(page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("block", [block for _, block in found], ids=[page.name for page, _ in found])


@pytest.fixture(autouse=True)
def _examples(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")


@blocks("yaml")
def test_each_configuration_loads(block, monkeypatch):
    monkeypatch.setenv("RSTA_REDACT_KEY", "0123456789abcdef")
    Path("rsta.yaml").write_text(block)
    if "domains:" in block:
        assert load_rubric("rsta.yaml", ConfigFile()).rubric.domains
    else:
        assert load_config(None).config.model_fields_set


@blocks("python")
def test_each_program_runs(block):
    names = {}
    exec(block, names)
    if "service" in names:
        names["service"].close()
    assert names.keys() & {"slate", "run", "reranked", "Levels", "ChecksFirst"}


@blocks("json")
def test_each_client_entry_names_a_real_command(block):
    entry = json.loads(block)["mcpServers"]["rsta"]
    assert CliRunner().invoke(app, [*entry["args"], "--help"]).exit_code == 0


@blocks("console")
def test_each_command_runs_and_leads_with_the_step_shown(block, request):
    for command, shown in re.findall(r"^\$ rsta (.*)\n((?:[^$].*\n|\n)*)", block, re.MULTILINE):
        if shown:
            request.getfixturevalue("with_encoder")
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0
        assert not shown or result.stdout.splitlines()[2].split() == shown.splitlines()[2].split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_has_a_target(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / path if path else page).read_text(encoding="utf-8", errors="replace")
        headings = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in re.findall(r"^#+ (.*)", text, re.M)]
        assert not anchor or anchor in headings
