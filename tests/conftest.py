import signal

import pytest
from hypothesis import settings

from workflow import Toy

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def _drawn_toy(tmp_path_factory):
    project = Toy(tmp_path_factory.mktemp("toy"))
    project.run("toy_scores")
    return project


@pytest.fixture
def toy(_drawn_toy, tmp_path):
    """A user's folder in which toy_scores has been made."""
    return Toy(tmp_path / "toy", _drawn_toy.folder)


@pytest.fixture
def ctrl_c():
    """SIGINT raises KeyboardInterrupt, even in a background job, which starts by ignoring it."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)
