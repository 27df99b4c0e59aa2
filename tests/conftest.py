"""Keeps every test away from the user's state, settings, collector and model hub."""

import os

import pytest

_SETTINGS = ("RSTA_", "OTEL_")


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Fixtures that several tests share are built before any one test's own, so they need this too."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
            patch.delenv(name)
        patch.setenv("RSTA_DATA_DIR", str(tmp_path_factory.mktemp("state")))
        patch.setenv("RSTA_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("RSTA_ENCODER", "off")
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield


@pytest.fixture(autouse=True)
def _isolated_test(_isolated_session, monkeypatch, tmp_path, tmp_path_factory):
    """The working directory is `tmp_path`, which starts empty: state is kept beside it."""
    monkeypatch.setenv("RSTA_DATA_DIR", str(tmp_path_factory.mktemp("state")))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def _downloaded_encoder():
    from rsta.text.encoder import DEFAULT_ENCODER, find_encoder

    try:
        find_encoder(DEFAULT_ENCODER)
    except Exception as error:  # the hub client's errors share no base class
        give_up = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        give_up(f"The encoder {DEFAULT_ENCODER} cannot be downloaded: {error}")
    return DEFAULT_ENCODER


@pytest.fixture
def with_encoder(_isolated_test, _downloaded_encoder, monkeypatch):
    """Turns the real encoder on, and gives its name. Without a model hub the test is skipped; in CI it fails."""
    monkeypatch.setenv("RSTA_ENCODER", _downloaded_encoder)
    return _downloaded_encoder
