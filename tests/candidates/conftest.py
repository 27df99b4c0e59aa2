import pytest

import rsta


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A service without tools of its own."""
    with rsta.load(data_dir=tmp_path_factory.mktemp("bare")) as service:
        yield service
