import os
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from command_line import Unbraid


def pytest_configure():
    # A background job ignores Ctrl-C, and the tests that send it would then never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real recordings, which are not part of the repository."""
    folder = os.environ.get("UNBRAID_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real recordings: set UNBRAID_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def mixture():
    """Four mixed Laplace sources off centre, and their mixing matrix. Read-only."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(4, 4))
    x = rng.laplace(size=(6000, 4)) @ mixing.T + [3, -2, 0, 1]
    x.flags.writeable = False
    return x, mixing


@pytest.fixture
def file_size_limit():
    """A context in which writes past a size fail, as on a full disk."""

    @contextmanager
    def limited(n_bytes):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited


@pytest.fixture
def short_blocks(monkeypatch):
    """Even a small file crosses many block borders."""
    monkeypatch.setattr("unbraid.io.rows.BLOCK_BYTES", 5000)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """The command, run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Unbraid(capsys)
