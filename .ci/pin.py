"""Writes constraints.txt: what a fresh install of rsta with its development tools resolves to."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = "# The versions that `make` and CI install. Written by `make constraints`, on the oldest supported Python.\n"


def main() -> None:
    """Arguments go to pip: `-c FILE` keeps the versions in that file."""
    resolve = ["install", "--quiet", "--dry-run", "--ignore-installed", "--report", "-", f"{ROOT}[dev]", *sys.argv[1:]]
    report = json.loads(subprocess.check_output([sys.executable, "-m", "pip", *resolve]))
    packages = (entry["metadata"] for entry in report["install"])
    versions = {re.sub(r"[-_.]+", "-", package["name"]).lower(): package["version"] for package in packages}
    pins = [f"{name}=={versions[name]}\n" for name in sorted(versions) if name != "rsta"]
    (ROOT / "constraints.txt").write_text(HEADER + "".join(pins), encoding="utf-8")


if __name__ == "__main__":
    main()
