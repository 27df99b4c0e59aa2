from contextlib import ExitStack

import pytest
from bank import open_bank


@pytest.fixture
def serve(tmp_path):
    """Gives a bank under these rules and settings. A second one shares the log of the first."""
    with ExitStack() as stack:
        yield lambda *rules, **settings: stack.enter_context(open_bank(tmp_path, *rules, **settings))
