"""A world's own Python environment."""

import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from rsta.core.errors import ConfigError
from rsta.taskcards.environments.installation import install, installed_python


@pytest.fixture(autouse=True)
def _empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("RSTA_CACHE_DIR", str(tmp_path / "cache"))


@pytest.mark.drill
def test_a_failed_installation_counts_as_none_and_can_be_repeated():
    wheel = Path("pond-1-py3-none-any.whl").absolute()
    packages = [str(wheel)]
    with pytest.raises(ConfigError, match=r"(?s)Installing pond failed.*pond-1"):
        install("pond", packages)
    with pytest.raises(ConfigError, match="Run: rsta worlds install pond"):
        installed_python("pond", packages)

    with ZipFile(wheel, "w") as archive:
        archive.writestr("pond.py", "print('here')")
        archive.writestr("pond-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: pond\nVersion: 1\n")
        archive.writestr("pond-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("pond-1.dist-info/RECORD", "")
    folder = install("pond", packages)
    wheel.unlink()
    assert install("pond", packages) == folder
    assert subprocess.check_output([installed_python("pond", packages), "-c", "import pond"], text=True) == "here\n"
    with pytest.raises(ConfigError, match="not installed"):
        installed_python("pond", ["pond==2"])


def test_a_cache_that_cannot_be_written_names_the_setting():
    Path("cache").touch()
    with pytest.raises(ConfigError, match="RSTA_CACHE_DIR"):
        install("pond", [])
