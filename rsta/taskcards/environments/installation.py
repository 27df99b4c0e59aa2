"""Python environments of their own, in the user's cache folder, for worlds whose packages clash with rsta's."""

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from rsta.config.folders import cache_folder
from rsta.core.errors import ConfigError
from rsta.core.values import digest

_FINISHED = "finished"


def install(world: str, packages: Sequence[str]) -> Path:
    """Builds the environment unless it is there, and gives its folder.

    It holds exactly these packages, so they must be pinned and include whatever they import.
    """
    folder = _folder(world, packages)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_built(folder):
                _build(folder, packages)
    except OSError as error:
        raise ConfigError(f"{folder} cannot be made ({error}). Set RSTA_CACHE_DIR to another folder.") from None
    except subprocess.CalledProcessError as error:
        said = "\n".join((error.stderr.strip() or error.stdout.strip()).splitlines()[-8:])
        raise ConfigError(f"Installing {world} failed. It needs venv, and PyPI or a mirror of it.\n{said}") from None
    return folder


def installed_python(world: str, packages: Sequence[str]) -> Path:
    """The environment's interpreter, beside which lie its programs. Raises ConfigError if it is not built."""
    if not _is_built(folder := _folder(world, packages)):
        raise ConfigError(f"The world {world} is not installed in {folder.parent}. Run: rsta worlds install {world}")
    return _python(folder)


def _build(folder: Path, packages: Sequence[str]) -> None:
    python, wanted = _python(folder), ("--no-deps", *packages)
    _run(sys.executable, "-m", "venv", "--clear", "--without-pip", folder)
    # uv is much faster, but does not read pip's settings, such as a mirror.
    uv = shutil.which("uv", path=sysconfig.get_path("scripts")) or shutil.which("uv")
    if not uv or _run(uv, "pip", "install", "--compile-bytecode", "--python", python, *wanted, check=False):
        _run(python, "-I", "-m", "ensurepip")
        _run(python, "-I", "-m", "pip", "install", "--disable-pip-version-check", *wanted)
    (folder / _FINISHED).touch()


def _run(*command: str | Path, check: bool = True) -> int:
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=check
    ).returncode


def _folder(world: str, packages: Sequence[str]) -> Path:
    """Other pins get another folder, so that an upgrade of rsta never plays on old ones."""
    return cache_folder().absolute() / "worlds" / f"{world}-{digest(' '.join(packages))[:8]}"


def _python(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _is_built(folder: Path) -> bool:
    return (folder / _FINISHED).is_file() and _python(folder).is_file()
