"""Where state and caches live."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """Where state is kept: `RSTA_DATA_DIR`, or the user's data folder."""
    return Path(os.environ.get("RSTA_DATA_DIR") or platformdirs.user_data_dir("rsta", appauthor=False)).expanduser()


def cache_folder() -> Path:
    """Where downloads and vectors are kept: `RSTA_CACHE_DIR`, or the user's cache folder."""
    return Path(os.environ.get("RSTA_CACHE_DIR") or platformdirs.user_cache_dir("rsta", appauthor=False)).expanduser()
